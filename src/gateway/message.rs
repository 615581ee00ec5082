//! Chat messages, and their size as the gateway measures it.

use serde::{Deserialize, Serialize};

use crate::text::units;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

/// Tabbit gateways join the messages as `[Role]\ntext` with a blank line between, and count UTF-16 units.
pub fn request_size(messages: &[Message]) -> usize {
    messages.iter().map(Message::size).sum::<usize>().saturating_sub(SEPARATOR.len())
}

const SEPARATOR: &str = "\n\n";

impl Message {
    pub fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into() }
    }

    /// What this message adds to a request that already holds another.
    pub fn size(&self) -> usize {
        SEPARATOR.len() + self.label().len() + units(&self.content)
    }

    pub(super) fn labelled(&self) -> String {
        format!("{}{}", self.label(), self.content)
    }

    fn label(&self) -> &'static str {
        match self.role {
            Role::System => "[System]\n",
            Role::User => "[User]\n",
            Role::Assistant => "[Assistant]\n",
        }
    }
}
