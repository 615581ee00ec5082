//! One delegation, from the request to the receipt.

pub mod answer;
pub mod brain;
pub mod brief;
pub mod budget;
pub mod child;
pub mod conversation;
pub mod lifecycle;
pub mod provider;
pub mod roster;
pub mod route;
mod structured;
pub mod thread;
