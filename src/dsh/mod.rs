//! One delegation, from the request to the receipt.

pub mod brain;
pub mod brief;
pub mod child;
pub mod lifecycle;
pub mod provider;
pub mod roster;
pub mod route;
mod structured;
pub mod thread;
pub mod tool;
