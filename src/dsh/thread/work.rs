//! One background child or job, from its start until its parent has heard of its end.

use tokio::sync::oneshot;

use crate::engine::answer::Answer;
use crate::failure::Result;

pub struct Work {
    pub parent: String,
    /// A child's id or a job's.
    pub id: String,
    pub label: String,
    pub state: State,
}

#[expect(clippy::large_enum_variant, reason = "few exist at a time, and most are `Thinking`")]
pub enum State {
    Thinking {
        held: Option<Result<Answer>>,
        errand: Option<Errand>,
        parked: bool,
    },
    /// DSH's notice is on its way. Without a report, a waiting call has already taken the answer.
    Settled {
        report: Option<String>,
    },
    JobRunning,
    JobUnread {
        report: String,
    },
}

/// What our tool knows about a message that it gave to a background child, and DSH does not pass on.
pub struct Errand {
    pub parent: String,
    /// `None` for a child that does not exist yet.
    pub child: Option<String>,
    pub message: String,
    /// For the receipt.
    pub note: Option<String>,
    /// A foreground follow-up takes the answer here, in place of the parent's inbox.
    pub waiting: Option<oneshot::Sender<Result<Answer>>>,
}

impl Work {
    pub fn is_running(&self) -> bool {
        matches!(self.state, State::Thinking { parked: false, .. } | State::JobRunning)
    }

    pub fn line(&self) -> Option<String> {
        let status = match self.state {
            State::JobUnread { .. } => "finished, read it with job_output",
            _ if self.is_running() => "running",
            _ => return None,
        };
        Some(format!("- {} ({}): {status}", self.id, self.label))
    }

    /// The held turn in words, unless a waiting call takes it.
    pub fn take_report(&mut self) -> Option<String> {
        let State::Thinking { held, errand, .. } = &mut self.state else { return None };
        let outcome = held.take()?;
        match errand.take().and_then(|errand| errand.waiting) {
            Some(waiting) => waiting.send(outcome).err().as_ref().map(report),
            None => Some(report(&outcome)),
        }
    }
}

fn report(outcome: &Result<Answer>) -> String {
    match outcome {
        Ok(Answer { text, receipt, .. }) => format!("{text}\n\n{receipt}"),
        Err(failure) => format!("Error: {failure}"),
    }
}
