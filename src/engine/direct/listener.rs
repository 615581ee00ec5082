//! What a caller hears of a delegation while it runs.

use std::fmt;
use std::time::Duration;

use crate::address::Address;
use crate::engine::split::WHOLE;
use crate::text::figure;

pub trait Listener: Sync {
    /// Must not block. The `Text` after the last `Restart` adds up to the answer.
    fn hear(&self, event: Event<'_>);

    /// For a reader who cannot take text back: how long the first of it is held. From a model that has been seen to
    /// restart, all of it is. `None` holds nothing.
    fn hold(&self) -> Option<Duration> {
        None
    }
}

pub enum Event<'a> {
    News(News<'a>),
    Text(&'a str),
    /// The text so far is not part of the answer.
    Restart,
}

/// Shown as a sentence for people.
pub enum News<'a> {
    Launched(&'a Address),
    Asking { model: &'a str, label: &'a str, size: usize, limit: Option<usize> },
    Queued,
    Reasoning,
}

impl fmt::Display for News<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Launched(address) => write!(f, "Launched the gateway at {address}."),
            Self::Asking { model, label, size, limit } => {
                let part = if label == WHOLE { String::new() } else { format!(" for {label}") };
                let limit = limit.map(|limit| format!(" of {}", figure(limit))).unwrap_or_default();
                write!(f, "Asking {model}{part}: {}{limit} characters.", figure(size))
            }
            Self::Queued => f.write_str("Queued behind other requests."),
            Self::Reasoning => f.write_str("The model is reasoning."),
        }
    }
}
