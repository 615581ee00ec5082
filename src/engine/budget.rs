//! How much fits in one request, and the refusal when something does not.

use std::cmp::Reverse;

use crate::failure::{Failure, Kind, Result};
use crate::gateway::{Message, Role, request_size};
use crate::material::Share;
use crate::text::{figure, units};
use crate::words::{Words, say};

/// The room that a persona leaves for a child's first message.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    limit: Option<usize>,
    /// The persona and the gateway's own framing.
    overhead: usize,
}

impl Budget {
    pub fn new(limit: Option<usize>, persona: &str) -> Self {
        let overhead = request_size(&[Message::new(Role::System, persona), Message::new(Role::User, "")]);
        Self { limit, overhead }
    }

    pub fn limit(self) -> Option<usize> {
        self.limit
    }

    /// The longest message that fits, in UTF-16 units.
    pub fn room(self) -> usize {
        self.limit.map_or(usize::MAX, |limit| limit.saturating_sub(self.overhead))
    }

    /// The size of the request that would carry `message`.
    pub fn size(self, message: &str) -> usize {
        self.overhead + units(message)
    }

    /// Refuses a message that does not fit. `shares` names what it is made of, and `advice` what to do.
    pub fn admit(
        self,
        message: &str,
        shares: impl FnOnce() -> Vec<Share>,
        advice: impl Into<Words>,
    ) -> Result<()> {
        let size = self.size(message);
        match self.limit {
            Some(limit) if size > limit => {
                let shares = shares().into_iter().chain([("the persona".into(), self.overhead)]).collect();
                Err(too_large(size, limit, shares, advice))
            }
            _ => Ok(()),
        }
    }
}

pub fn too_large(size: usize, limit: usize, mut shares: Vec<Share>, advice: impl Into<Words>) -> Failure {
    shares.sort_by_key(|(_, size)| Reverse(*size));
    let largest: Vec<_> =
        shares.iter().take(5).map(|(name, size)| format!("{name} ({})", figure(*size))).collect();
    Failure::new(Kind::TooLarge, say!("too-large", size, limit))
        .and(format!("Largest parts: {}.", largest.join(", ")))
        .help(advice)
        .and_help(say!("more-room"))
}
