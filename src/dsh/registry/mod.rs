//! Our children, and every message that awaits an answer. docs/architecture.md has the diagram.
//!
//! A [`Delegation`] is one message on its way to a child. It is moved, never copied, from `sending` to a child's
//! queue to that child's turn, and is consumed by `finish`, so it gets one outcome. That goes to the callers who
//! wait for it or, if there are none, becomes a report for the parent.
//!
//! The host tells the registry what DSH did, and then carries out [`Registry::take_commands`] before anything
//! else can happen. Only methods that the host calls issue commands.

mod child;
mod reports;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

pub use self::child::Admission;
use self::child::Child;
use self::reports::Reports;
pub use self::reports::{Notice, ParentFacts};
use crate::dsh::activity::Activity;
use crate::dsh::rows::Row;
use crate::engine::TaskNotes;
use crate::engine::answer::Answer;
use crate::engine::spec::ChildSpec;
use crate::failure::{Failure, Kind, Result};
use crate::fingerprint::random_id;
use crate::words::{Words, say};

#[derive(Clone, Default)]
pub struct Registry(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// By their own ids, until DSH has put them in a child's inbox.
    sending: HashMap<String, (Recipient, Delegation)>,
    children: HashMap<String, Child>,
    reports: Reports,

    commands: Vec<Command>,
    closed: CancellationToken,
}

/// What the host must do to DSH.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Puts a notice in an inbox. With `wake`, an idle agent starts a turn for it.
    Post { agent: String, notice: Notice, wake: bool },
    /// Takes a message out of an inbox, if it is there.
    Withdraw { agent: String, message: String },
    /// Starts an idle agent on what its inbox holds.
    Wake { agent: String },
    /// Stops a turn, and keeps the inbox.
    Interrupt { agent: String },
}

#[derive(Clone)]
pub enum Recipient {
    /// A continuable child takes follow-ups, and DSH tells its parent whenever it settles.
    NewChild {
        spec: ChildSpec,
        is_continuable: bool,
    },
    Child(String),
}

struct Delegation {
    id: String,
    label: String,
    /// What the user sees of the work that it is a part of. The row's session is the parent.
    row: Arc<Row>,
    /// `None` for a message that did not come through the engine, such as one typed on the child's page.
    notes: Option<TaskNotes>,
    callers: Vec<oneshot::Sender<Result<Answer>>>,
}

/// The sender's hold on a delegation. Dropping it forgets one that DSH has not taken.
pub struct Sending {
    pub id: String,
    registry: Registry,
}

impl Registry {
    /// Call before DSH is given the message: the child may answer before DSH has replied.
    pub fn send(&self, row: &Arc<Row>, label: &str, to: Recipient, notes: Option<TaskNotes>) -> Sending {
        let delegation = Delegation { notes, ..Delegation::new(Arc::clone(row), label) };
        let id = delegation.id.clone();
        self.0.lock().sending.insert(id.clone(), (to, delegation));
        Sending { id, registry: self.clone() }
    }

    /// Where a delegation is going, until DSH has taken it.
    pub fn recipient(&self, delegation: &str) -> Option<Recipient> {
        self.0.lock().sending.get(delegation).map(|(to, _)| to.clone())
    }

    /// The outcome of a delegation that DSH has not yet taken. It then comes here, and not in a report.
    pub fn outcome(&self, delegation: &str) -> impl Future<Output = Result<Answer>> + use<> {
        let (caller, outcome) = oneshot::channel();
        if let Some((_, delegation)) = self.0.lock().sending.get_mut(delegation) {
            delegation.callers.push(caller);
        }
        async { outcome.await.unwrap_or_else(|_| Err(not_isolated())) }
    }

    /// Ends this delegation wherever it has got to, and no other.
    pub fn cancel(&self, delegation: &str) {
        let mut state = self.0.lock();
        match state.sending.remove(delegation) {
            Some((_, unsent)) => state.finish(unsent, Err(Failure::cancelled())),
            None => state.cancel_in_child(delegation),
        }
    }

    /// DSH has disposed of an agent, which may be a child of ours or a parent.
    pub fn disposed(&self, agent: &str) {
        let mut state = self.0.lock();
        state.remove_child(agent, &Failure::cancelled());
        state.reports.forget_parent(agent);
    }

    /// The plugin is being unloaded, and will hear of no more turns. Each caller is failed. What parents are owed
    /// stays on disk as it is, for the next start to report.
    pub fn close(&self) {
        let mut state = self.0.lock();
        state.closed.cancel();
        state.reports.forget_all();
        for (_, (_, unsent)) in std::mem::take(&mut state.sending) {
            state.finish(unsent, Err(unloaded()));
        }
        for agent in state.children.keys().cloned().collect::<Vec<_>>() {
            state.remove_child(&agent, &unloaded());
            state.commands.push(Command::Interrupt { agent });
        }
    }

    /// A new token that [`Self::close`] cancels.
    pub fn until_closed(&self) -> CancellationToken {
        self.0.lock().closed.child_token()
    }

    pub fn take_commands(&self) -> Vec<Command> {
        std::mem::take(&mut self.0.lock().commands)
    }

    /// Work counts as queued while all that it has sent is waiting.
    pub fn activity(&self) -> Activity {
        let state = self.0.lock();
        let unsent = state.sending.values().map(|(_, delegation)| (delegation, true));
        let sent: Vec<_> = state.children.values().flat_map(Child::delegations).chain(unsent).collect();
        state.reports.rows.activity(|row| {
            let mut own = sent.iter().filter(|(delegation, _)| Arc::ptr_eq(&delegation.row, row)).peekable();
            own.peek().is_some() && own.all(|(_, is_waiting)| *is_waiting)
        })
    }
}

impl State {
    fn finish(&mut self, delegation: Delegation, outcome: Result<Answer>) {
        let Delegation { id, notes, callers, .. } = delegation;
        if callers.is_empty() {
            let post = self.reports.finish_turn(&id, &notes.unwrap_or_default().finish(outcome));
            return self.commands.extend(post);
        }
        for caller in callers {
            // A caller that has left was cancelled, and has been told so.
            let _ = caller.send(outcome.clone());
        }
    }
}

impl Delegation {
    fn new(row: Arc<Row>, label: &str) -> Self {
        Self { id: random_id(), label: label.into(), row, notes: None, callers: Vec::new() }
    }
}

impl Sending {
    /// Whether the message has reached the inbox of a child that we isolated.
    pub fn is_taken(&self) -> bool {
        !self.registry.0.lock().sending.contains_key(&self.id)
    }
}

impl Drop for Sending {
    fn drop(&mut self) {
        self.registry.0.lock().sending.remove(&self.id);
    }
}

pub fn cannot_isolate(reason: Words) -> Failure {
    Failure::new(Kind::Host, say!("cannot-isolate", reason)).help(say!("update-or-use-mcp"))
}

pub fn not_isolated() -> Failure {
    cannot_isolate(say!("not-isolated"))
}

pub fn unloaded() -> Failure {
    Failure::new(Kind::Host, say!("unloaded")).help("Call again.")
}
