//! Expected failures as data: what happened, what to do next, and any text that had already arrived.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Serialized as the error code that DSH logs. DSH retries only its own codes, so none of these is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A setting or the preset is wrong.
    #[serde(rename = "TABBIT_SETTINGS")]
    Settings,
    /// The call cannot be carried out as written.
    #[serde(rename = "TABBIT_USAGE")]
    Usage,
    /// Over our limit, or refused by the gateway for its size. Sending it again cannot help.
    #[serde(rename = "TABBIT_TOO_LARGE")]
    TooLarge,
    /// The gateway is down and was not started.
    #[serde(rename = "TABBIT_UNREACHABLE")]
    Unreachable,
    /// The model gave no whole, usable answer.
    #[serde(rename = "TABBIT_NO_ANSWER")]
    NoAnswer,
    /// DSH or the operating system refused.
    #[serde(rename = "TABBIT_HOST")]
    Host,
    #[serde(rename = "TABBIT_CANCELLED")]
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: Kind,
    /// The cause, in whole sentences.
    pub message: String,
    /// The next step, naming the setting or parameter to change.
    pub help: String,
    /// What the model had written by then.
    pub partial: String,
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: String::new(), partial: String::new() }
    }

    pub fn cancelled() -> Self {
        Self::new(Kind::Cancelled, "The delegation was cancelled.")
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn partial(self, partial: impl Into<String>) -> Self {
        Self { partial: partial.into(), ..self }
    }

    /// Names the piece of a larger job that failed.
    pub fn within(self, piece: impl fmt::Display) -> Self {
        Self { message: format!("{piece} failed. {}", self.message), ..self }
    }

    /// Cause and next step, for a reader who has already seen the partial text.
    pub fn summary(&self) -> String {
        format!("{} {}", self.message, self.help).trim_end().to_owned()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())?;
        if !self.partial.is_empty() {
            write!(f, "\n\nPartial text, not a whole answer:\n{}", self.partial)?;
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}
