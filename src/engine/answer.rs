//! What comes back from a child, and the one-line receipt that goes with it.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, io};

use async_trait::async_trait;
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use crate::failure::Result;
use crate::text::{cut_quoted, figure, one_line};

/// DSH's own cap on a tool's result.
const MAX_BYTES: usize = 50_000;
/// Room for the heading, and for saying where the rest is.
const MARGIN: usize = 1_000;

/// Puts one self-contained question to a mind with no memory: a fresh DSH child, or the gateway itself.
#[async_trait]
pub trait ModelClient: Send + Sync {
    /// `label` names the question for people. A cancelled question has stopped by the time this returns.
    async fn ask(&self, label: &str, message: String, cancel: &CancellationToken) -> Result<Answer>;
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub text: String,
    pub receipt: Receipt,
    /// The id of the conversation that it belongs to: in DSH, the child's session.
    pub child: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Receipt {
    /// The model that was asked for.
    pub asked: String,
    /// The model that the gateway named in its reply, if it named one.
    pub answered: Option<String>,
    /// How many requests were sent.
    pub requests: usize,
    /// Their sizes, added up.
    pub total: usize,
    /// The size of the largest.
    pub sent: usize,
    pub limit: Option<usize>,
    pub elapsed: Duration,
    /// Anything else that the caller should know, a few words each.
    pub notes: Vec<String>,
}

impl Answer {
    /// As `ask --json` prints it, and `ask()` returns it.
    pub fn to_json(&self) -> Map<String, Value> {
        let Receipt { asked, answered, requests, total, sent, limit, elapsed, notes } = &self.receipt;
        let receipt = json!({
            "asked": asked, "answered": answered, "sent": sent, "limit": limit,
            "requests": requests, "total": total, "ms": elapsed.as_millis(), "notes": notes,
        });
        Map::from_iter([("answer".into(), self.text.as_str().into()), ("receipt".into(), receipt)])
    }
}

impl Receipt {
    /// Accounts for an earlier request of the same job.
    pub fn absorb(&mut self, earlier: Self) {
        self.requests += earlier.requests;
        self.total += earlier.total;
        self.sent = self.sent.max(earlier.sent);
        for note in earlier.notes {
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }

    /// The model that answered, with the one asked for if they differ.
    pub fn model(&self) -> String {
        match &self.answered {
            Some(answered) if *answered != self.asked => {
                format!("{} (asked for {})", one_line(answered, 100), self.asked)
            }
            _ => self.asked.clone(),
        }
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = self.limit.map(|limit| format!(" of {}", figure(limit))).unwrap_or_default();
        let (requests, total, largest) = (figure(self.requests), figure(self.total), figure(self.sent));
        write!(f, "[tabbit: {} · ", self.model())?;
        if self.requests > 1 {
            write!(f, "{requests} requests, {total} chars in all · at most ")?;
        }
        write!(f, "{largest}{limit} chars sent · {:.1} s", self.elapsed.as_secs_f64())?;
        self.notes.iter().try_for_each(|note| write!(f, " · {note}"))?;
        f.write_str("]")
    }
}

/// The start and the end of a text that is too long, once `save` has kept all of it.
pub fn capped(text: &str, save: impl FnOnce() -> io::Result<PathBuf>) -> Cow<'_, str> {
    if text.len() <= MAX_BYTES - MARGIN {
        return text.into();
    }
    let Ok(file) = save() else { return text.into() };
    let half = MAX_BYTES / 2 - MARGIN;
    let (end, resume) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    let (left_out, file) = (figure(resume - end), file.display());
    let gap = format!("[tabbit: {left_out} bytes are left out here. The whole text is saved as {file}]");
    cut_quoted(text, end..resume, &gap).into()
}
