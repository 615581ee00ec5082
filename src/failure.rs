//! Expected failures as data: what happened, what to do next, and any text that had already arrived.

use std::fmt;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::secrets::Filter;
use crate::text::quote;
use crate::words::{Reader, Words, say};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A setting or the preset is wrong.
    Settings,
    /// The gateway does not take our key, or wants one.
    Key,
    /// The call cannot be carried out as written.
    Usage,
    /// Surely too large: over our limit, or refused or cut by the gateway for its size.
    TooLarge,
    /// The account behind the gateway has no quota left, at least for this model.
    QuotaSpent,
    /// The gateway does not serve this model.
    ModelUnavailable,
    /// Tabbit's 492, which does not say whether quota, size or model is the cause.
    Declined,
    /// The gateway is overloaded, limits our rate, or is still loading its model.
    Busy,
    /// The gateway broke off, fell silent or had an error of its own.
    Interrupted,
    /// The answer was cut at the model's token limit.
    TokenLimit,
    /// The gateway is down and was not started.
    Unreachable,
    /// The model gave no whole, usable answer, for any other reason.
    NoAnswer,
    /// DSH or the operating system refused.
    Host,
    Cancelled,
}

impl Kind {
    /// The error code that DSH logs. It retries only its own codes, so it never multiplies our retries.
    pub fn code(self) -> &'static str {
        match self {
            Self::Settings | Self::ModelUnavailable => "TABBIT_SETTINGS",
            Self::Key => "TABBIT_KEY",
            Self::Usage => "TABBIT_USAGE",
            Self::TooLarge => "TABBIT_REFUSED",
            Self::Unreachable => "TABBIT_UNREACHABLE",
            Self::QuotaSpent
            | Self::Declined
            | Self::Busy
            | Self::Interrupted
            | Self::TokenLimit
            | Self::NoAnswer => "TABBIT_NO_ANSWER",
            Self::Host => "TABBIT_HOST",
            Self::Cancelled => "TABBIT_CANCELLED",
        }
    }

    /// Whether the same request may well succeed if it is sent again.
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Busy | Self::Interrupted)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub kind: Kind,
    /// The cause, in whole sentences.
    pub message: Words,
    /// The next step, naming the setting or parameter to change.
    pub help: Words,
    /// What the model had written by then.
    pub partial: String,
}

impl Failure {
    pub fn new(kind: Kind, message: impl Into<Words>) -> Self {
        Self { kind, message: message.into(), help: Words::default(), partial: String::new() }
    }

    pub fn cancelled() -> Self {
        Self::new(Kind::Cancelled, say!("cancelled"))
    }

    pub fn help(self, help: impl Into<Words>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Adds to the cause.
    pub fn and(self, more: impl Into<Words>) -> Self {
        Self { message: self.message.then(more), ..self }
    }

    /// Adds to the next step.
    pub fn and_help(self, more: impl Into<Words>) -> Self {
        Self { help: self.help.then(more), ..self }
    }

    /// Advice that is known where the failure arose is better than this.
    pub fn or_help(self, help: &str) -> Self {
        if self.help.is_empty() { self.help(help) } else { self }
    }

    pub fn partial(self, partial: impl Into<String>) -> Self {
        Self { partial: partial.into(), ..self }
    }

    pub fn masked(mut self, secrets: &Filter) -> Self {
        let mask = |text: &str| secrets.mask(text).into_owned();
        self.message.edit(&mask);
        self.help.edit(&mask);
        Self { partial: mask(&self.partial), ..self }
    }

    /// Names the piece of a larger job that failed.
    pub fn within(self, piece: impl Into<Words>) -> Self {
        Self { message: say!("failed-within", piece = piece.into(), cause = self.message), ..self }
    }

    /// As the program prints it, and `ask()` rejects with it.
    pub fn to_json(&self, reader: Reader) -> Value {
        let (message, help) = (self.message.to(reader), self.help.to(reader));
        json!({ "code": self.kind.code(), "message": message, "help": help, "partial": self.partial })
    }

    /// Cause and next step, for a reader who has already seen the partial text.
    pub fn summary(&self) -> Words {
        self.message.clone().then(self.help.clone())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary().fmt(f)?;
        if !self.partial.is_empty() {
            write!(f, "\n\nPartial text, not a whole answer:\n{}", quote(&self.partial))?;
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}

/// Drops `work` on cancellation, so it suits only work that needs no cleaning up.
pub async fn until_cancelled<T>(
    cancel: &CancellationToken,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    cancel.run_until_cancelled(work).await.unwrap_or_else(|| Err(Failure::cancelled()))
}

/// Keeps the disk off the threads that stream other children's answers.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    // Boxed, so that the addon holds one copy of the task for each result rather than for each caller.
    let work: Box<dyn FnOnce() -> Result<T> + Send> = Box::new(work);
    tokio::task::spawn_blocking(work).await?
}

/// Starts `work` as a task of its own, so that a panic in it is a failure and leaves nobody waiting.
pub fn spawned<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> {
    let task = tokio::spawn(work);
    async { task.await? }
}

impl From<tokio::task::JoinError> for Failure {
    fn from(panic: tokio::task::JoinError) -> Self {
        Self::new(Kind::Host, format!("dsh-tabbit-brain has a bug: {panic}.")).help("Please report it.")
    }
}
