//! One delegation, from the request to the receipt.

pub mod answer;
pub mod budget;
