//! What each parent is still owed by its background work, so that no answer is lost.
//!
//! DSH tells a parent when a background child settles, but that notice holds only the last turn's text: no
//! error, no receipt. So each turn's report is held here until the child either settles, when the report
//! replaces the notice's text, or goes on, when it is forwarded at once.

mod work;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;

pub use self::work::Errand;
use self::work::{State, Work};
use super::child::Child;
use crate::engine::answer::Answer;
use crate::failure::Result;
use crate::text::one_line;

/// The context lists this many delegations and counts the rest.
const MAX_LISTED: usize = 6;

#[derive(Default)]
pub struct Threads {
    work: Mutex<Vec<Work>>,
    /// Those that no child has started on yet.
    errands: Mutex<Vec<Errand>>,
    changed: Notify,
}

/// What to do with DSH's notice that a subagent settled.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "action", rename_all = "camelCase")]
pub enum Notice {
    Keep,
    Drop,
    Rewrite { report: String },
}

impl Threads {
    pub fn open(&self, child: &Child) {
        if child.in_background {
            let state = State::Thinking { held: None, errand: None, parked: false };
            self.add(&child.parent, &child.id, &child.label, state);
        }
    }

    pub fn expect(&self, errand: Errand) {
        self.errands.lock().push(errand);
    }

    /// The message did not reach a child after all.
    pub fn abandon(&self, parent: &str, child: Option<&str>, message: &str) {
        self.take_errand(|errand| {
            errand.parent == parent && errand.child.as_deref() == child && errand.message == message
        });
    }

    /// The child has started on `message`, which may be several of the caller's joined together.
    pub fn begin(&self, child: &Child, message: &str) {
        if !child.in_background {
            return;
        }
        let found = self.take_errand(|errand| {
            errand.child.as_ref().map_or(errand.parent == child.parent, |id| *id == child.id)
                && message.contains(&errand.message)
        });
        self.update(&child.id, |work| {
            if let State::Thinking { errand, .. } = &mut work.state {
                *errand = found;
            }
        });
    }

    pub fn hold(&self, child: &Child, mut outcome: Result<Answer>) {
        self.update(&child.id, |work| {
            if let State::Thinking { held, errand, .. } = &mut work.state {
                if let (Ok(answer), Some(errand)) = (&mut outcome, errand) {
                    answer.receipt.notes.extend(errand.note.take());
                }
                *held = Some(outcome);
            }
        });
    }

    /// No notice is due, since the child goes on or is parked with messages queued. Returns what to forward.
    pub fn release(&self, child: &str, is_parked: bool) -> Option<String> {
        self.update(child, |work| {
            if let State::Thinking { parked, .. } = &mut work.state {
                *parked = is_parked;
            }
            Some(format!("Background subagent {child} ended a turn.\n{}", work.take_report()?))
        })?
    }

    pub fn settle(&self, child: &str) {
        self.update(child, |work| {
            let has_outcome = matches!(work.state, State::Thinking { held: Some(_), .. });
            let report =
                if has_outcome { work.take_report() } else { Some("It gave no further answer.".into()) };
            work.state = State::Settled { report };
        });
        self.errands.lock().retain(|errand| errand.child.as_deref() != Some(child));
    }

    pub fn notice(&self, child: &str) -> Notice {
        let mut work = self.work.lock();
        let at = work.iter().position(|work| work.id == child && matches!(work.state, State::Settled { .. }));
        match at.map(|at| work.remove(at).state) {
            Some(State::Settled { report: Some(report) }) => Notice::Rewrite { report },
            Some(_) => Notice::Drop,
            None => Notice::Keep,
        }
    }

    pub fn open_job(&self, parent: &str, job: &str, label: &str) {
        self.add(parent, job, label, State::JobRunning);
    }

    pub fn finish_job(&self, job: &str, report: String) {
        self.update(job, |work| work.state = State::JobUnread { report });
    }

    /// Forgets jobs that were read or killed.
    pub fn drop_jobs(&self, jobs: &[String]) {
        self.work.lock().retain(|work| !jobs.contains(&work.id));
        self.changed.notify_waiters();
    }

    pub fn close(&self, parent: &str) {
        self.work.lock().retain(|work| work.parent != parent);
        self.errands.lock().retain(|errand| errand.parent != parent);
    }

    /// How much is kept here for all parents. It returns to zero, or something leaks.
    pub fn owed(&self) -> usize {
        let errands = self.errands.lock().len();
        errands + self.work.lock().len()
    }

    pub fn has_any(&self, parent: &str) -> bool {
        self.work.lock().iter().any(|work| work.parent == parent)
    }

    /// A few lines for the parent's context, unless `shown` still holds them. Compaction takes them away, and so
    /// brings them back.
    pub fn summary(&self, parent: &str, shown: &str) -> Option<String> {
        let work = self.work.lock();
        let lines: Vec<_> = work.iter().filter(|work| work.parent == parent).filter_map(Work::line).collect();
        let (listed, rest) = lines.split_at(lines.len().min(MAX_LISTED));
        let more = if rest.is_empty() { String::new() } else { format!("\n- and {} more", rest.len()) };
        listed
            .iter()
            .any(|line| !shown.contains(line))
            .then(|| format!("Open delegations:\n{}{more}", listed.join("\n")))
    }

    /// The results of finished jobs that the parent is about to leave unread. Each is given once.
    pub fn take_unread(&self, parent: &str) -> Option<String> {
        let is_unread =
            |work: &mut Work| work.parent == parent && matches!(work.state, State::JobUnread { .. });
        let reports: Vec<_> = (self.work.lock().extract_if(.., is_unread))
            .filter_map(|Work { id, label, state, .. }| match state {
                State::JobUnread { report } => Some(format!("Job {id} ({label}) has finished.\n{report}")),
                _ => None,
            })
            .collect();
        (!reports.is_empty()).then(|| reports.join("\n\n"))
    }

    /// Resolves once nothing is running for `parent`.
    pub async fn quiet(&self, parent: &str) {
        loop {
            let changed = self.changed.notified();
            if !self.work.lock().iter().any(|work| work.parent == parent && work.is_running()) {
                return;
            }
            changed.await;
        }
    }

    fn take_errand(&self, matches: impl Fn(&Errand) -> bool) -> Option<Errand> {
        self.errands.lock().extract_if(.., |errand| matches(errand)).next()
    }

    fn add(&self, parent: &str, id: &str, label: &str, state: State) {
        let label = one_line(label, 60);
        self.work.lock().push(Work { parent: parent.into(), id: id.into(), label, state });
    }

    /// A resumed child can have an earlier, settled entry whose notice is still unread.
    fn update<T>(&self, id: &str, change: impl FnOnce(&mut Work) -> T) -> Option<T> {
        let mut work = self.work.lock();
        let current =
            work.iter_mut().find(|work| work.id == id && !matches!(work.state, State::Settled { .. }))?;
        self.changed.notify_waiters();
        Some(change(current))
    }
}
