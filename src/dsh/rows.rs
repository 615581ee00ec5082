//! What the user sees of each delegation in the conversation: a row with its label, and its progress or outcome.
//!
//! DSH's log has no place for this that the parent model does not read and that later releases accept, except on a
//! call that succeeds at once. So rows are kept in the state folder, one file for each conversation, and the page
//! asks for them. A file only grows: each line is a row, and replaces any earlier line with its id.

use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::activity::{Activity, Entry, Standing};
use crate::engine::draft::Change;
use crate::engine::progress::{Progress, Step};
use crate::failure::{Failure, Kind};
use crate::fingerprint::{fingerprint, random_id};
use crate::store::{self, Store};
use crate::text::one_line;
use crate::words::{Phrase, Reader};

const MAX_LABEL_CHARS: usize = 120;

#[derive(Clone)]
pub struct Rows {
    held: Arc<Mutex<Vec<Weak<Row>>>>,
    activity: Arc<Mutex<Activity>>,
    pub(super) store: Store,
}

/// It runs until it is ended or dropped.
pub struct Row {
    pub progress: Progress,
    pub session: String,
    store: Store,
    activity: Arc<Mutex<Activity>>,
    /// `None` once it has ended.
    heading: Mutex<Option<Heading>>,
}

/// What a row is, and by which of DSH's ids the page knows it.
#[derive(Clone, Serialize)]
struct Heading {
    id: String,
    label: String,
    /// In milliseconds since 1970, like the times in DSH's log.
    started: u64,
    /// `None` for a message that did not come through our tool.
    call: Option<String>,
    notice: Option<String>,
    job: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    heading: &'a Heading,
    #[serde(flatten)]
    state: State,
    /// When it was in that state.
    time: u64,
    change: Option<Change>,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
enum State {
    Running {
        step: Step,
    },
    /// What background work is stored as until it ends, since that is true if it never does.
    Interrupted,
    Answered,
    Landed,
    Stopped,
    Failed {
        cause: Phrase,
        help: Phrase,
        /// As the parent reads it, but for any partial text.
        error: String,
    },
}

impl Rows {
    pub fn open(&self, session: &str, label: &str, call: Option<&str>) -> Arc<Row> {
        let (label, call) = (one_line(label, MAX_LABEL_CHARS), call.map(Into::into));
        let row = Arc::new(Row {
            progress: Progress::default(),
            session: session.into(),
            store: self.store.clone(),
            activity: Arc::clone(&self.activity),
            heading: Mutex::new(Some(Heading {
                id: random_id(),
                label,
                started: now(),
                call,
                notice: None,
                job: None,
            })),
        });
        let mut held = self.held.lock();
        held.retain(|row| row.strong_count() > 0);
        held.push(Arc::downgrade(&row));
        row
    }

    /// `is_queued` tells of a row that has not ended.
    pub fn activity(&self, is_queued: impl Fn(&Arc<Row>) -> bool) -> Activity {
        let held: Vec<_> = self.held.lock().iter().filter_map(Weak::upgrade).collect();
        let open = held.iter().filter_map(|row| {
            let standing = if is_queued(row) { Standing::Queued } else { Standing::Running };
            Some(row.entry(row.heading.lock().as_ref()?, standing))
        });
        Activity { open: open.collect(), ..self.activity.lock().clone() }
    }

    /// The running rows, and the stored lines after the first `known`. Blocks on the disk.
    pub fn read(&self, session: &str, known: usize) -> Value {
        // Work that is missing from `running` would pass for interrupted. So none may begin until the file is read,
        // and in this order, work that ends meanwhile is in both lists rather than in neither.
        let held = self.held.lock();
        let ours = held.iter().filter_map(Weak::upgrade).filter(|row| row.session == session);
        let running: Vec<_> = ours.filter_map(|row| row.running()).collect();
        let text = self.store.get(&file_name(session)).unwrap_or_default();
        drop(held);
        let whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        // A damaged line is null, so that it still counts.
        let stored: Vec<Value> =
            whole_lines.skip(known).map(|line| serde_json::from_str(line).unwrap_or_default()).collect();
        json!({ "running": running, "stored": stored })
    }
}

impl Default for Rows {
    fn default() -> Self {
        Self { held: Arc::default(), activity: Arc::default(), store: store::rows() }
    }
}

impl Row {
    /// The work goes on in the background, and this notice will report it.
    pub fn expect_notice(&self, notice: &str, job: Option<&str>) {
        if let Some(heading) = &mut *self.heading.lock() {
            (heading.notice, heading.job) = (Some(notice.into()), job.map(Into::into));
        }
    }

    /// Call once DSH has taken the background work.
    pub fn outlive_restart(&self) {
        if let Some(heading) = &*self.heading.lock() {
            self.keep(heading, State::Interrupted, None);
        }
    }

    /// Only the first ending counts.
    pub fn end(&self, failure: Option<&Failure>) {
        let mut held = self.heading.lock();
        let Some(heading) = held.take() else { return };
        let change = self.progress.take_change();
        let standing = match failure {
            Some(failure) => Standing::after(failure, &self.progress.tally()),
            None if change.is_some() => Standing::Landed,
            None => Standing::Answered,
        };
        self.activity.lock().add_ended(self.entry(&heading, standing));
        let state = match failure {
            // The page could not find it.
            _ if heading.call.is_none() && heading.notice.is_none() => return,
            Some(failure) if failure.kind == Kind::Cancelled => State::Stopped,
            Some(failure) => State::Failed {
                cause: failure.message.opening().phrase(Reader::Command),
                help: failure.help.translated().phrase(Reader::Command),
                error: failure.summary().to_string(),
            },
            None if change.is_some() => State::Landed,
            None if heading.notice.is_some() => State::Answered,
            // DSH's log says all that there is to say of an answer that was waited for.
            None => return,
        };
        self.keep(&heading, state, change);
    }

    pub fn hand_over(&self) {
        if let Some(heading) = self.heading.lock().take() {
            self.activity.lock().add_ended(self.entry(&heading, Standing::HandedOver));
        }
    }

    fn entry(&self, heading: &Heading, standing: Standing) -> Entry {
        let elapsed = Duration::from_millis(now().saturating_sub(heading.started));
        Entry { label: heading.label.clone(), standing, tally: self.progress.tally(), elapsed }
    }

    fn running(&self) -> Option<Value> {
        let state = State::Running { step: self.progress.step() };
        Some(json!(Line { heading: self.heading.lock().as_ref()?, state, time: now(), change: None }))
    }

    fn keep(&self, heading: &Heading, state: State, change: Option<Change>) {
        let line = json!(Line { heading, state, time: now(), change });
        // Without it, the page shows what DSH's log holds.
        if let Err(error) = self.store.append(&file_name(&self.session), &format!("{line}\n")) {
            tracing::warn!(%error, "a row could not be stored");
        }
    }
}

fn file_name(session: &str) -> String {
    format!("{}.jsonl", fingerprint(session))
}

fn now() -> u64 {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_millis().try_into().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn rows_in(folder: &TempDir) -> Rows {
        let mut rows = Rows::default();
        rows.store.folder = folder.path().into();
        rows
    }

    fn states(lines: &Value) -> Vec<&str> {
        lines.as_array().unwrap().iter().map(|line| line["state"].as_str().unwrap_or("damaged")).collect()
    }

    #[test]
    fn an_answer_that_was_waited_for_never_touches_the_disk() {
        let folder = TempDir::new().unwrap();
        let rows = rows_in(&folder);
        let row = rows.open("session", "Think", Some("call"));
        assert_eq!(states(&rows.read("session", 0)["running"]), ["running"]);
        assert_eq!(states(&rows.read("another", 0)["running"]), [""; 0]);
        row.end(None);
        assert_eq!((states(&rows.read("session", 0)["running"]).len(), rows.store.names().len()), (0, 0));
    }

    #[test]
    fn a_damaged_or_unfinished_line_costs_no_other() {
        let folder = TempDir::new().unwrap();
        let (rows, file) = (rows_in(&folder), folder.path().join(file_name("session")));
        std::fs::write(file, b"{\"label\":\"\xE4\xB8\n").unwrap();
        rows.open("session", "Think", Some("call")).end(Some(&Failure::cancelled()));
        rows.store.append(&file_name("session"), "{\"state\":").unwrap();
        assert_eq!(states(&rows.read("session", 0)["stored"]), ["damaged", "stopped"]);
        rows.store.append(&file_name("session"), "\"landed\"}\n").unwrap();
        assert_eq!(states(&rows.read("session", 2)["stored"]), ["landed"]);
    }
}
