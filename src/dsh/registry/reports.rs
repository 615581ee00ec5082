//! What each parent is owed by its background work, from the start of that work until its report is in the
//! parent's log. Each report is also kept on disk, so that a restart loses none.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{Command, Delegation, Registry, wording};
use crate::dsh::rows::{Row, Rows};
use crate::engine::answer::{Answer, capped};
use crate::failure::{Failure, Kind, Result};
use crate::fingerprint::{fingerprint, random_id};
use crate::store::{self, Store};
use crate::text::one_line;

pub struct Reports {
    /// Oldest first.
    open: Vec<Report>,
    /// Children whose turns we report, with their parents. DSH's own notice would only repeat the last turn.
    spoken_for: HashMap<String, String>,
    /// Parents that DSH may have woken for a notice that we then withdrew.
    woken_in_vain: HashSet<String>,
    /// The file of each killed job's report, until it is known that the parent killed it.
    killed: HashMap<String, String>,
    /// For each parent whose turn is held open, what tells it that it has news.
    held: HashMap<String, CancellationToken>,
    changed: Arc<Notify>,
    pub(super) journal: Store,
    /// Reports that are too long to post whole.
    pub(super) overflow: Store,
    pub(super) rows: Rows,
}

#[derive(Serialize, Deserialize)]
struct Report {
    /// Also the id of its notice.
    id: String,
    parent: String,
    work: Work,
    label: String,
    stage: Stage,
    /// How it ended, in a line for the user. Reports that release 0.1.0 stored have none.
    summary: Option<String>,
    /// A turn's. A job ends its own.
    #[serde(skip)]
    row: Option<Arc<Row>>,
}

/// The id that the parent was given.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Work {
    Child(String),
    Job(String),
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stage {
    Running,
    /// A job's, which the parent may yet read for itself.
    Unread(String),
    /// In the parent's inbox, from which DSH can still lose it.
    Posted(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub id: String,
    pub text: String,
    /// What DSH shows until the notice is opened. No model reads it.
    pub summary: Option<String>,
}

/// What decides whether a parent's turn may end while work is running.
#[derive(Clone, Copy)]
pub struct ParentFacts {
    pub is_subagent: bool,
    /// Whether the host has a page on which a later turn would be seen.
    pub has_page: bool,
}

impl Registry {
    pub fn rows(&self) -> Rows {
        self.0.lock().reports.rows.clone()
    }

    /// Returns the id that its notice will have.
    pub fn job_started(&self, parent: &str, job: &str, label: &str) -> String {
        let id = random_id();
        self.0.lock().reports.add(&id, parent, Work::Job(job.into()), label, None);
        id
    }

    /// A job that was killed has no `output`. It stays on disk, since a shutdown kills jobs too.
    pub fn job_ended(&self, job: &str, output: Option<&str>, failure: Option<&Failure>) {
        let reports = &mut self.0.lock().reports;
        let Some(at) = reports.position_of_job(job) else { return };
        match output {
            Some(output) => {
                let text =
                    reports.word(at, if failure.is_some() { "failed" } else { "has finished" }, output);
                reports.open[at].conclude(failure);
                reports.advance(at, Stage::Unread(text));
            }
            None => drop(reports.killed.insert(job.into(), reports.open.remove(at).file_name())),
        }
        reports.changed.notify_waiters();
    }

    /// The parent has read a job's output, or has killed the job.
    pub fn job_read(&self, job: &str) {
        let reports = &mut self.0.lock().reports;
        if let Some(at) = reports.position_of_job(job) {
            reports.close(at);
        } else if let Some(file) = reports.killed.remove(job) {
            reports.journal.remove(&file);
        }
    }

    /// A message has entered an agent's inbox. It is news, unless it is DSH's own notice that a child has `settled`
    /// whose turns we report.
    pub fn inserted(&self, agent: &str, message: &str, settled: Option<&str>) {
        let mut state = self.0.lock();
        if settled.and_then(|child| state.reports.spoken_for.remove(child)).is_some() {
            state.reports.woken_in_vain.insert(agent.into());
            state.commands.push(Command::Withdraw { agent: agent.into(), message: message.into() });
        } else if let Some(news) = state.reports.held.remove(agent) {
            news.cancel();
        }
    }

    /// One of our notices is in a parent's log.
    pub fn logged(&self, notice: &str) {
        let reports = &mut self.0.lock().reports;
        if let Some(at) = reports.open.iter().position(|report| report.id == notice) {
            reports.close(at);
        }
    }

    /// DSH has loaded a stored agent. What it was owed when it last ran is posted for its next turn.
    pub fn parent_resumed(&self, parent: &str, inbox: &[String]) {
        self.0.lock().reports.recover(parent);
        self.parent_idle(parent, inbox, false);
    }

    /// A cancelled turn loses the messages that it had claimed, and one that was woken for a notice that we
    /// withdrew ends without a look at what has come since.
    pub fn parent_idle(&self, parent: &str, inbox: &[String], turn_was_empty: bool) {
        let mut state = self.0.lock();
        let lost = state.reports.of(parent).filter(|report| !inbox.contains(&report.id));
        let posts: Vec<_> = lost.filter_map(|report| report.post(false)).collect();
        state.commands.extend(posts);
        if state.reports.woken_in_vain.remove(parent) && turn_was_empty && !inbox.is_empty() {
            state.commands.push(Command::Wake { agent: parent.into() });
        }
    }

    pub fn is_owed(&self, parent: &str) -> bool {
        self.0.lock().reports.of(parent).any(|report| !matches!(report.stage, Stage::Posted(_)))
    }

    /// A few lines for the parent's context, unless `shown` still holds them. Compaction takes them away, and so
    /// brings them back.
    pub fn summary(&self, parent: &str, shown: &str) -> Option<String> {
        let state = self.0.lock();
        let lines = state.reports.of(parent).filter_map(|report| match report.stage {
            Stage::Running => Some(wording::line(&report.work, &report.label, "running")),
            Stage::Unread(_) => {
                Some(wording::line(&report.work, &report.label, "ended, read it with job_output"))
            }
            Stage::Posted(_) => None,
        });
        wording::summary(lines.collect(), shown)
    }

    /// Resolves when the parent's turn may end, or when news has come since this call.
    pub fn hold(&self, parent: &str, facts: ParentFacts) -> impl Future<Output = ()> + use<> {
        let (registry, parent, news) = (self.clone(), parent.to_owned(), CancellationToken::new());
        self.0.lock().reports.held.insert(parent.clone(), news.clone());
        async move {
            news.run_until_cancelled(registry.may_stop(&parent, facts)).await;
        }
    }

    /// Nothing would wake a subagent again, and a host with no page takes the end of the turn for the end of the
    /// prompt.
    async fn may_stop(&self, parent: &str, facts: ParentFacts) {
        let changed = Arc::clone(&self.0.lock().reports.changed);
        loop {
            let change = changed.notified();
            let is_running = self.0.lock().reports.of(parent).any(|report| report.stage == Stage::Running);
            if !is_running || (facts.has_page && !facts.is_subagent) {
                return;
            }
            change.await;
        }
    }

    /// The parent's turn is about to end. It is given the jobs that it would leave unread.
    pub fn stopping(&self, parent: &str) {
        let mut state = self.0.lock();
        for at in 0..state.reports.open.len() {
            let report = &state.reports.open[at];
            if let (Stage::Unread(text), true) = (&report.stage, report.parent == parent) {
                let posted = Stage::Posted(text.clone());
                state.reports.advance(at, posted);
                let post = state.reports.open[at].post(true);
                state.commands.extend(post);
            }
        }
    }
}

impl Reports {
    pub(super) fn len(&self) -> usize {
        self.open.len()
    }

    pub(super) fn open_turn(&mut self, Delegation { id, label, row, .. }: &Delegation, child: &str) {
        row.expect_notice(id, None);
        row.outlive_restart();
        self.add(id, &row.session, Work::Child(child.into()), label, Some(Arc::clone(row)));
    }

    pub(super) fn speak_for(&mut self, child: &str, parent: &str) {
        self.spoken_for.insert(child.into(), parent.into());
    }

    /// A stopped child wakes nobody: DSH does that itself, unless it is shutting down.
    pub(super) fn finish_turn(&mut self, id: &str, outcome: &Result<Answer>) -> Option<Command> {
        let at = self.open.iter().position(|report| report.id == id)?;
        let (ending, body) = wording::turn(outcome);
        self.open[at].conclude(outcome.as_ref().err());
        self.advance(at, Stage::Posted(self.word(at, ending, &body)));
        self.changed.notify_waiters();
        self.open[at].post(!outcome.as_ref().is_err_and(|failure| failure.kind == Kind::Cancelled))
    }

    /// What it is owed stays on disk for when it is resumed.
    pub(super) fn forget_parent(&mut self, parent: &str) {
        self.open.retain(|report| report.parent != parent || report.stage == Stage::Running);
        self.spoken_for.retain(|_, owner| owner != parent);
        self.woken_in_vain.remove(parent);
        self.held.remove(parent);
    }

    pub(super) fn forget_all(&mut self) {
        self.open.clear();
        self.changed.notify_waiters();
    }

    fn recover(&mut self, parent: &str) {
        let names = self.journal.names();
        let stored = names.iter().filter(|name| name.starts_with(&fingerprint(parent)));
        for mut report in
            stored.filter_map(|name| serde_json::from_str::<Report>(&self.journal.get(name)?).ok())
        {
            report.stage = Stage::Posted(match report.stage {
                Stage::Running => wording::interrupted(&report.work, &report.label),
                Stage::Unread(text) | Stage::Posted(text) => text,
            });
            if !self.open.iter().any(|open| open.id == report.id) {
                self.open.push(report);
            }
        }
    }

    fn of(&self, parent: &str) -> impl Iterator<Item = &Report> {
        self.open.iter().filter(move |report| report.parent == parent)
    }

    /// Job ids start again with each process, so a posted report may be of an earlier job.
    fn position_of_job(&self, job: &str) -> Option<usize> {
        let job = Work::Job(job.into());
        self.open.iter().position(|report| report.work == job && !matches!(report.stage, Stage::Posted(_)))
    }

    fn word(&self, at: usize, ending: &str, body: &str) -> String {
        let Report { id, work, label, .. } = &self.open[at];
        let body = capped(body, || self.overflow.put(&format!("{id}.txt"), body));
        format!("{}\n{body}", wording::heading(work, label, ending))
    }

    fn add(&mut self, id: &str, parent: &str, work: Work, label: &str, row: Option<Arc<Row>>) {
        let (id, parent, label) = (id.into(), parent.into(), one_line(label, 60));
        self.open.push(Report { id, parent, work, label, stage: Stage::Running, summary: None, row });
        self.advance(self.open.len() - 1, Stage::Running);
    }

    fn advance(&mut self, at: usize, stage: Stage) {
        let report = &mut self.open[at];
        report.stage = stage;
        let json = serde_json::to_string(report).expect("a report is plain data");
        // The work is worth doing even if a restart would forget it.
        if let Err(error) = self.journal.put(&report.file_name(), &json) {
            tracing::warn!(%error, "a report could not be stored");
        }
    }

    fn close(&mut self, at: usize) {
        self.journal.remove(&self.open.remove(at).file_name());
        self.changed.notify_waiters();
    }
}

impl Default for Reports {
    fn default() -> Self {
        Self {
            open: Vec::new(),
            spoken_for: HashMap::new(),
            woken_in_vain: HashSet::new(),
            killed: HashMap::new(),
            held: HashMap::new(),
            changed: Arc::default(),
            journal: store::reports(),
            overflow: store::long_answers(),
            rows: Rows::default(),
        }
    }
}

impl Report {
    /// Tells the user how it ended.
    fn conclude(&mut self, failure: Option<&Failure>) {
        self.summary = Some(wording::for_user(&self.label, failure));
        if let Some(row) = self.row.take() {
            row.end(failure);
        }
    }

    fn file_name(&self) -> String {
        format!("{}-{}.json", fingerprint(&self.parent), self.id)
    }

    fn post(&self, wake: bool) -> Option<Command> {
        let Stage::Posted(text) = &self.stage else { return None };
        let notice = Notice { id: self.id.clone(), text: text.clone(), summary: self.summary.clone() };
        Some(Command::Post { agent: self.parent.clone(), notice, wake })
    }
}
