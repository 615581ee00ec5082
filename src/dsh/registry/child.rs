//! One live child: the messages in its inbox, and the one that it is answering.

use std::collections::HashSet;
use std::time::Instant;

use super::{Command, Delegation, Recipient, Registry, State};
use crate::dsh::history::{ChildMessage, Ending, is_from_caller};
use crate::engine::TaskNotes;
use crate::engine::answer::{Answer, Receipt};
use crate::engine::spec::ChildSpec;
use crate::engine::turn::Turn;
use crate::failure::{Failure, Kind, Result};
use crate::secrets::Filter;
use crate::words::say;

pub struct Child {
    parent: String,
    label: String,
    spec: ChildSpec,
    is_continuable: bool,
    /// With DSH's id of each message, oldest first.
    queue: Vec<(String, Delegation)>,
    turn: Option<ActiveTurn>,
    /// Messages that have left the queue. Some hosts put one back in the inbox, and it must not be sent again.
    spent: HashSet<String>,
    /// Why DSH last failed to give a message its turn.
    obstacle: Option<Failure>,
    /// Whether it was woken and has taken no message since. Waking it again would loop.
    is_stuck: bool,
}

struct ActiveTurn {
    delegation: Delegation,
    started: Instant,
    receipt: Receipt,
    /// Until the gateway has been sent its request.
    is_queued: bool,
    /// Until the model adapter takes it.
    request: Option<Result<Turn>>,
    /// Our own result. DSH's log keeps only a failure's words.
    reply: Option<Result<Answer>>,
}

/// What becomes of the messages that DSH has claimed for a step. Any not named here are dropped.
#[derive(Default)]
pub struct Admission {
    /// The one that this turn answers, masked; or why it must not reach one of DSH's own models.
    pub taken: Option<Result<ChildMessage>>,
    /// Those that go back to the inbox, since each answer needs a turn of its own.
    pub deferred: Vec<String>,
}

impl Registry {
    /// DSH has created an agent while sending this delegation. Returns its spec if it is the child that was due.
    pub fn created(&self, id: &str, parent: &str, delegation: &str) -> Option<ChildSpec> {
        let mut state = self.0.lock();
        let (to, delegation) =
            state.sending.get_mut(delegation).filter(|(_, sent)| sent.row.session == parent)?;
        let Recipient::NewChild { spec, is_continuable } = to.clone() else { return None };
        *to = Recipient::Child(id.into());
        let child = Child::new(parent, &delegation.label, spec.clone(), is_continuable);
        state.children.insert(id.into(), child);
        Some(spec)
    }

    pub fn resumed(&self, id: &str, parent: &str, label: &str, spec: ChildSpec) {
        self.0.lock().children.insert(id.into(), Child::new(parent, label, spec, true));
    }

    /// Whether the child has a message that it has not yet answered.
    pub fn is_busy(&self, id: &str) -> bool {
        self.0.lock().children.get(id).is_some_and(|child| child.turn.is_some() || !child.queue.is_empty())
    }

    /// A message has entered a child's inbox, perhaps while `delegation` was being sent. Returns whether it
    /// is that one.
    pub fn queued(&self, child: &str, message: &str, source: &str, delegation: Option<&str>) -> bool {
        let mut state = self.0.lock();
        let before = state.sending.len();
        state.enqueue(child, message, source, delegation);
        state.sending.len() < before
    }

    /// Starts a turn on the oldest of the claimed messages. `prepare` makes its request.
    /// `new_filter` is for a message that has been through none.
    pub fn admit(
        &self,
        id: &str,
        mut claimed: Vec<ChildMessage>,
        new_filter: impl FnOnce() -> Filter,
        prepare: impl FnOnce(&ChildSpec, &ChildMessage, &Filter) -> Result<Turn>,
    ) -> Admission {
        let mut state = self.0.lock();
        // An inbox that DSH restored from its log has not been announced.
        for message in &claimed {
            state.enqueue(id, &message.id, &message.source, None);
        }
        let Some(child) = state.children.get_mut(id) else { return Admission::default() };
        let place = |message: &ChildMessage| child.queue.iter().position(|(queued, _)| *queued == message.id);
        claimed.retain(|message| place(message).is_some());
        claimed.sort_by_key(place);
        let first = claimed.first().and_then(place).filter(|_| child.turn.is_none());
        let taken = first.map(|at| child.begin(at, claimed.remove(0), new_filter, prepare));
        Admission { taken, deferred: claimed.into_iter().map(|message| message.id).collect() }
    }

    /// The admitted request or its refusal, once, with the id to give the reply under.
    pub fn take_request(&self, child: &str) -> Option<(String, Result<Turn>)> {
        let mut state = self.0.lock();
        let turn = state.turn_of(child)?;
        Some((turn.delegation.id.clone(), turn.request.take()?))
    }

    pub fn request_queued(&self, child: &str) {
        if let Some(turn) = self.0.lock().turn_of(child) {
            turn.is_queued = true;
        }
    }

    pub fn request_sent(&self, child: &str) {
        if let Some(turn) = self.0.lock().turn_of(child) {
            turn.is_queued = false;
            turn.delegation.row.progress.count(|tally| {
                tally.requests += 1;
                tally.sent += turn.receipt.sent;
            });
        }
    }

    pub fn replied(&self, child: &str, delegation: &str, reply: Result<Answer>) {
        let mut state = self.0.lock();
        if let Some(turn) = state.turn_of(child).filter(|turn| turn.delegation.id == delegation) {
            turn.reply = Some(reply);
        }
    }

    /// DSH reports an error in the child. If that keeps it from logging the turn's end, this is all we learn.
    pub fn failed(&self, child: &str, error: &str) {
        if let Some(child) = self.0.lock().children.get_mut(child) {
            let message = say!("turn-unfinished", error = error.trim_end_matches('.'));
            child.obstacle = Some(Failure::new(Kind::Host, message));
        }
    }

    pub fn turn_ended(&self, id: &str, ending: Ending) {
        let mut state = self.0.lock();
        let Some(child) = state.children.get_mut(id) else { return };
        child.obstacle = ending.failure();
        let Some(mut turn) = child.turn.take() else { return };
        let outcome = match turn.reply.take() {
            Some(Ok(answer)) if ending.is_completed() => Ok(answer),
            Some(Err(failure)) if failure.kind != Kind::Cancelled => Err(failure),
            _ => ending.into_text().map(|text| Answer { text, receipt: turn.receipt(), child: id.into() }),
        };
        state.conclude(id, turn, outcome);
    }

    /// The child has stopped, with these messages in its inbox. Whatever it has lost fails, and the rest go on.
    pub fn child_idle(&self, id: &str, inbox: &[String]) {
        let mut state = self.0.lock();
        let Some(child) = state.children.get_mut(id) else { return };
        let dropped = || Failure::new(Kind::Host, say!("message-dropped"));
        let cause = child.obstacle.take().unwrap_or_else(dropped);
        let goes_on: &[String] = if child.is_stuck { &[] } else { inbox };
        state.fail_all_but(id, goes_on, &cause);

        let State { children, commands, .. } = &mut *state;
        let child = children.get_mut(id).expect("it was there a moment ago");
        // DSH lets go of a child only when its inbox is empty.
        for message in inbox.iter().filter(|message| !child.awaits(message)) {
            commands.push(Command::Withdraw { agent: id.into(), message: message.clone() });
        }
        // After a turn that failed or was stopped, DSH would leave them waiting for ever.
        child.is_stuck = !child.queue.is_empty();
        commands.extend(child.is_stuck.then(|| Command::Wake { agent: id.into() }));
    }

    /// DSH refused to wake an agent. A child will then not go idle again, which is when its messages would fail.
    pub fn wake_failed(&self, id: &str, error: &str, inbox: &[String]) {
        self.failed(id, error);
        self.child_idle(id, inbox);
    }
}

impl State {
    fn turn_of(&mut self, child: &str) -> Option<&mut ActiveTurn> {
        self.children.get_mut(child)?.turn.as_mut()
    }

    fn enqueue(&mut self, id: &str, message: &str, source: &str, delegation: Option<&str>) {
        let Some(child) = self.children.get_mut(id) else { return };
        if child.spent.contains(message) || child.awaits(message) || !is_from_caller(source) {
            return;
        }
        let is_for_child =
            |sent: &&str| matches!(self.sending.get(*sent), Some((Recipient::Child(to), _)) if to == id);
        let delegation = match delegation.filter(is_for_child).and_then(|sent| self.sending.remove(sent)) {
            Some((_, delegation)) => delegation,
            None => Delegation::new(self.reports.rows.open(&child.parent, &child.label, None), &child.label),
        };
        if delegation.callers.is_empty() {
            self.reports.open_turn(&delegation, id);
        }
        if child.is_continuable {
            self.reports.speak_for(id, &child.parent);
        }
        child.queue.push((message.into(), delegation));
    }

    pub(super) fn cancel_in_child(&mut self, delegation: &str) {
        for (id, child) in &mut self.children {
            let agent = id.clone();
            if child.turn.as_ref().is_some_and(|turn| turn.delegation.id == delegation) {
                return self.commands.push(Command::Interrupt { agent });
            }
            if let Some(at) = child.queue.iter().position(|(_, queued)| queued.id == delegation) {
                let (message, cancelled) = child.dequeue(at);
                self.commands.push(Command::Withdraw { agent, message });
                return self.finish(cancelled, Err(Failure::cancelled()));
            }
        }
    }

    pub(super) fn remove_child(&mut self, id: &str, cause: &Failure) {
        self.fail_all_but(id, &[], cause);
        self.children.remove(id);
    }

    /// Fails the child's turn, and each queued message that is not `kept`.
    fn fail_all_but(&mut self, id: &str, kept: &[String], cause: &Failure) {
        let Some(child) = self.children.get_mut(id) else { return };
        let lost: Vec<_> = child.queue.extract_if(.., |(message, _)| !kept.contains(message)).collect();
        child.spent.extend(lost.iter().map(|(message, _)| message.clone()));
        if let Some(mut turn) = child.turn.take() {
            let failure = match turn.reply.take() {
                Some(Ok(answer)) => cause.clone().partial(answer.text),
                Some(Err(failure)) if failure.kind != Kind::Cancelled => failure,
                _ => cause.clone(),
            };
            self.conclude(id, turn, Err(failure));
        }
        for (_, delegation) in lost {
            self.finish(delegation, Err(cause.clone().or_help("The child never saw it. Send it again.")));
        }
    }

    fn conclude(&mut self, id: &str, turn: ActiveTurn, outcome: Result<Answer>) {
        tracing::info!(
            child = id,
            sent = turn.receipt.sent,
            ms = turn.started.elapsed().as_millis(),
            outcome = outcome.as_ref().map_or_else(|failure| failure.kind.code(), |_| "answered"),
            children = self.children.len(),
            owed = self.sending.len() + self.reports.len(),
            "turn ended"
        );
        self.finish(turn.delegation, outcome);
    }
}

impl Child {
    fn new(parent: &str, label: &str, spec: ChildSpec, is_continuable: bool) -> Self {
        Self {
            parent: parent.into(),
            label: label.into(),
            spec,
            is_continuable,
            queue: Vec::new(),
            turn: None,
            spent: HashSet::new(),
            obstacle: None,
            is_stuck: false,
        }
    }

    fn awaits(&self, message: &str) -> bool {
        self.queue.iter().any(|(queued, _)| queued == message)
    }

    /// Each with whether it is waiting.
    pub(super) fn delegations(&self) -> impl Iterator<Item = (&Delegation, bool)> {
        let current = self.turn.iter().map(|turn| (&turn.delegation, turn.is_queued));
        current.chain(self.queue.iter().map(|(_, delegation)| (delegation, true)))
    }

    fn dequeue(&mut self, at: usize) -> (String, Delegation) {
        let (message, delegation) = self.queue.remove(at);
        self.spent.insert(message.clone());
        self.is_stuck = false;
        (message, delegation)
    }

    fn begin(
        &mut self,
        at: usize,
        mut message: ChildMessage,
        new_filter: impl FnOnce() -> Filter,
        prepare: impl FnOnce(&ChildSpec, &ChildMessage, &Filter) -> Result<Turn>,
    ) -> Result<ChildMessage> {
        let (_, mut delegation) = self.dequeue(at);
        let notes = delegation.notes.get_or_insert_with(|| TaskNotes::new(new_filter()));
        message.text = notes.secrets.mask(&message.text).into_owned();
        let request = prepare(&self.spec, &message, &notes.secrets);
        if let Some(turn) = request.as_ref().ok().filter(|_| self.is_continuable) {
            // An answer may cite what was attached earlier in its conversation.
            turn.questions().for_each(|text| notes.add_shown(text.into()));
        }
        let refusal = request.as_ref().err().cloned();
        let child = (self.spec.preset_id().into(), self.spec.route.to_string());
        delegation.row.progress.count(|tally| tally.child = Some(child));
        self.turn = Some(ActiveTurn {
            delegation,
            is_queued: self.spec.route.is_gateway(),
            started: Instant::now(),
            receipt: request.as_ref().map(|turn| turn.receipt().clone()).unwrap_or_default(),
            request: Some(request),
            reply: refusal.clone().map(Err),
        });
        // Our adapter gives the refusal, so that the child's page keeps the message and shows our error code.
        refusal.filter(|_| !self.spec.route.is_gateway()).map_or(Ok(message), Err)
    }
}

impl ActiveTurn {
    fn receipt(&self) -> Receipt {
        Receipt { elapsed: self.started.elapsed(), ..self.receipt.clone() }
    }
}
