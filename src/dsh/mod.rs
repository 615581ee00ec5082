//! The engine's front doors in DSH, the tool and the provider, and the registry of the children behind both.

pub mod activity;
pub mod history;
pub mod plugin;
pub mod provider;
pub mod registry;
pub mod retry;
pub mod rows;
mod slots;
pub mod tool;
