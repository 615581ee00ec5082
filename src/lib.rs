//! A second brain for DeepSeek Harness (DSH): a child agent with a clean prompt and no tools.
//!
//! Data goes one way, from the tool or the command line through [`delegation`] to [`gateway`], and the
//! answer streams back.

pub mod checks;
pub mod cli;
pub mod delegation;
pub mod diagnostics;
pub mod diff;
pub mod draft;
pub mod failure;
pub mod fingerprint;
pub mod gateway;
pub mod material;
pub mod node;
pub mod paths;
pub mod preset;
pub mod settings;
pub mod split;
pub mod text;
pub mod tool;
