//! What DSH records of a child's turns, and what that means to us.

use crate::engine::conversation::{Exchange, Reply};
use crate::engine::route::RouteOverride;
use crate::failure::{Failure, Kind, Result};
use crate::words::{Words, say};

/// A message in a child's inbox or log.
#[derive(Clone, Debug, Default)]
pub struct ChildMessage {
    pub id: String,
    pub source: String,
    pub text: String,
    /// How many images or other blocks that are not text came with it.
    pub attachments: u32,
}

pub enum LogEntry {
    /// Whatever one event says of who the child is.
    SetUp {
        provider: Option<String>,
        route: Option<RouteOverride>,
        persona: Option<String>,
    },
    Asked(ChildMessage),
    Answered(String),
    /// With the code of the turn's error, if it had one.
    Ended(Option<String>),
}

/// How DSH says that a turn ended.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    pub reason: String,
    pub error: Option<String>,
    /// The reply, or as much of it as arrived.
    pub text: String,
}

/// Whether a caller writes messages of this source. All others are DSH adding context.
pub fn is_from_caller(source: &str) -> bool {
    matches!(source, "user" | "coordinator" | "agent-message")
}

pub fn exchanges(log: Vec<LogEntry>) -> Vec<Exchange> {
    let (mut exchanges, mut asked) = (Vec::new(), Vec::new());
    for entry in log {
        let reply = match entry {
            LogEntry::SetUp { .. } => continue,
            LogEntry::Asked(message) => {
                asked.extend(is_from_caller(&message.source).then_some(message.text));
                continue;
            }
            LogEntry::Answered(text) if !text.is_empty() => Reply::Answered(text),
            LogEntry::Ended(Some(code)) if code == Kind::TooLarge.code() => Reply::TooLarge,
            LogEntry::Answered(_) | LogEntry::Ended(_) => Reply::Failed,
        };
        if !asked.is_empty() {
            exchanges.push(Exchange { question: std::mem::take(&mut asked).join("\n\n"), reply });
        }
    }
    exchanges
}

impl Ending {
    pub fn is_completed(&self) -> bool {
        self.reason == "completed"
    }

    /// The reply, if it is a whole answer.
    pub fn into_text(self) -> Result<String> {
        match self.failure() {
            None if !self.text.trim().is_empty() => Ok(self.text),
            None => Err(Failure::new(Kind::NoAnswer, say!("empty-answer"))
                .help("Try again, or choose another model.")),
            Some(failure) => Err(failure.partial(self.text)),
        }
    }

    /// Why the turn did not complete.
    pub fn failure(&self) -> Option<Failure> {
        let no_answer = |message: Words| Failure::new(Kind::NoAnswer, message);
        Some(match (self.reason.as_str(), self.error.as_deref()) {
            ("completed", _) => return None,
            ("aborted", _) => Failure::cancelled(),
            ("max-tokens", _) => {
                Failure::new(Kind::TokenLimit, say!("token-limit")).help("Ask for a shorter answer.")
            }
            ("blocked" | "refusal", _) => no_answer(say!("declined-or-blocked")),
            (_, Some(error)) if error.contains("multiple complete prompt sections") => {
                no_answer(say!("preset-forces-prompt", error)).help(
                    "Set that prompt through the preset's persona row, or try run_in_background: false.",
                )
            }
            (reason, error) => no_answer(say!("child-failed", error = error.unwrap_or(reason))),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(source: &str, text: &str) -> LogEntry {
        LogEntry::Asked(ChildMessage { source: source.into(), text: text.into(), ..ChildMessage::default() })
    }

    #[test]
    fn a_log_gives_one_exchange_for_each_turn_and_none_of_dshs_context() {
        let ended = |kind: Kind| LogEntry::Ended(Some(kind.code().into()));
        let log = vec![
            asked("working-directory", "/secret"),
            asked("user", "task"),
            LogEntry::Answered("yes".into()),
            LogEntry::Ended(None),
            asked("coordinator", "huge"),
            ended(Kind::TooLarge),
            asked("agent-message", "again"),
            ended(Kind::QuotaSpent),
        ];
        let read: Vec<_> = exchanges(log).into_iter().map(|one| (one.question, one.reply)).collect();
        let expected =
            [("task", Reply::Answered("yes".into())), ("huge", Reply::TooLarge), ("again", Reply::Failed)];
        assert_eq!(read, expected.map(|(question, reply)| (question.to_owned(), reply)));
    }

    #[test]
    fn a_cut_or_empty_reply_is_a_failure() {
        let ending =
            |reason: &str, text: &str| Ending { reason: reason.into(), error: None, text: text.into() };
        let cut = ending("max-tokens", "half").into_text().unwrap_err();
        assert_eq!((cut.kind, &*cut.partial), (Kind::TokenLimit, "half"));
        assert!(ending("completed", " ").into_text().unwrap_err().message.to_string().contains("empty"));
    }
}
