//! The client of an OpenAI-compatible gateway. It knows nothing of DSH.

mod address;
mod message;

pub use address::Address;
pub use message::{Message, Role, request_size};
