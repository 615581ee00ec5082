//! A second brain for DeepSeek Harness (DSH): a child agent with a clean prompt and no tools.
//!
//! Data goes one way, from a front door through [`engine`] to [`gateway`], and the
//! answer streams back.

pub mod address;
pub mod cli;
pub mod diagnostics;
pub mod diff;
pub mod disk;
pub mod doctor;
pub mod dsh;

pub mod engine;
pub mod failure;
pub mod fingerprint;
pub mod gateway;
pub mod material;
pub mod node;
pub mod paths;
pub mod preset;
pub mod secrets;
pub mod settings;
pub mod store;
pub mod text;
pub mod words;
pub mod yaml;
