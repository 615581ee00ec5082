//! A DSH of one parent and two children, reduced to inboxes and turns. Each method is one thing that can happen.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;

use futures_util::FutureExt;
use tempfile::TempDir;

use crate::dsh::history::{ChildMessage, Ending};
use crate::dsh::registry::{Command, Notice, Recipient, Registry, Sending};
use crate::engine::Engine;
use crate::engine::answer::Answer;
use crate::engine::spec::{ChildSpec, Overrides};
use crate::engine::turn::Turn;
use crate::failure::{Failure, Kind, Result};
use crate::secrets::Filter;

pub const PARENT: &str = "parent";
pub const CHILDREN: [&str; 2] = ["first", "second"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    Foreground,
    Background,
    /// `send_message`, or the child's page.
    Dsh,
}

#[derive(Clone, Copy, Debug)]
pub enum TurnEnd {
    Answer,
    GatewayFails,
    Interrupted,
    /// The reply arrives, and DSH cannot log it.
    DiskFull,
    /// As the newest hosts do after a failure, DSH puts the message back in the inbox.
    Returned,
}

pub struct Sent {
    /// The message's text, its id in DSH, and the label of its delegation.
    pub text: String,
    pub sender: Sender,
    pub delegation: String,
    waiting: Option<Pin<Box<dyn Future<Output = Result<Answer>>>>>,
    /// What a foreground caller was told, unless it died with the process.
    pub outcome: Option<Result<Answer>>,
    pub died: bool,
}

#[derive(Default)]
struct FakeChild {
    exists: bool,
    is_live: bool,
    is_running: bool,
    inbox: VecDeque<String>,
    turn: Option<String>,
}

pub struct FakeHost {
    pub registry: Registry,
    pub sent: Vec<Sent>,
    children: [FakeChild; 2],
    /// Every message that reached the model.
    pub asked: Vec<String>,
    pub inbox: Vec<Notice>,
    pub log: Vec<Notice>,
    /// The messages whose turns the registry interrupted.
    pub interrupted: Vec<String>,
    folder: TempDir,
    engine: Engine,
}

impl FakeHost {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            registry: registry_in(&folder),
            sent: Vec::new(),
            children: Default::default(),
            asked: Vec::new(),
            inbox: Vec::new(),
            log: Vec::new(),
            interrupted: Vec::new(),
            folder,
            engine: Engine::new(Arc::default(), None, Arc::default()),
        }
    }

    pub fn spec(&self) -> ChildSpec {
        self.engine.spec(Overrides::default()).unwrap()
    }

    pub fn send(&mut self, at: usize, sender: Sender) {
        let (id, text) = (CHILDREN[at], format!("<m{}>", self.sent.len()));
        let sender = if self.children[at].exists { sender } else { Sender::Background };
        let sending = (sender != Sender::Dsh).then(|| self.open(at, &text));
        let delegation = sending.as_ref().map(|sending| sending.id.clone());
        let waiting = (sender == Sender::Foreground)
            .then(|| self.registry.outcome(delegation.as_ref().unwrap()).boxed_local());
        self.activate(at, delegation.as_deref());
        self.children[at].inbox.push_back(text.clone());
        self.children[at].is_running = true;
        assert_eq!(self.registry.queued(id, &text, "coordinator", delegation.as_deref()), sending.is_some());
        assert!(sending.is_none_or(|sending| sending.is_taken()));
        let delegation = delegation.unwrap_or_default();
        self.sent.push(Sent { text, sender, delegation, waiting, outcome: None, died: false });
    }

    /// A follow-up that is cancelled after DSH has resumed the child, and before it takes the message.
    pub fn send_in_vain(&mut self, at: usize) {
        if self.children[at].exists && !self.children[at].is_live {
            let sending = self.open(at, "never");
            self.activate(at, Some(&sending.id));
            self.children[at].is_live = false;
            self.tell(|registry| registry.disposed(CHILDREN[at]));
        }
    }

    /// The child claims `count` messages. If `is_lost`, the turn is stopped before they are admitted.
    pub fn begin_turn(&mut self, at: usize, count: usize, is_lost: bool) {
        let (id, child) = (CHILDREN[at], &mut self.children[at]);
        if !child.is_running || child.turn.is_some() {
            return;
        }
        let claim =
            |text: String| ChildMessage { id: text.clone(), source: "user".into(), text, attachments: 0 };
        let claimed: Vec<_> = child.inbox.drain(..count.min(child.inbox.len())).map(claim).collect();
        if is_lost {
            return self.close_turn(at, "aborted", "");
        }
        let prepare = |spec: &ChildSpec, message: &ChildMessage, secrets: &Filter| {
            Turn::new(&self.engine, spec, id, Vec::new(), &message.text, secrets)
        };
        let admission = self.registry.admit(id, claimed, Filter::default, prepare);
        child.inbox.extend(admission.deferred);
        child.turn = admission.taken.map(|taken| taken.unwrap().text);
        match child.turn.clone() {
            Some(text) => self.asked.push(text),
            None => self.close_turn(at, "completed", ""),
        }
    }

    pub fn end_turn(&mut self, at: usize, end: TurnEnd) {
        let (id, child) = (CHILDREN[at], &mut self.children[at]);
        let Some(text) = child.turn.take() else { return };
        let (delegation, _) = self.registry.take_request(id).unwrap();
        let answer = Answer { text: format!("Re {text}"), ..Answer::default() };
        let failure = Failure::new(Kind::NoAnswer, format!("No answer to {text}"));
        match if self.interrupted.contains(&text) { TurnEnd::Interrupted } else { end } {
            TurnEnd::Answer => {
                self.registry.replied(id, &delegation, Ok(answer.clone()));
                self.close_turn(at, "completed", &answer.text);
            }
            end @ (TurnEnd::GatewayFails | TurnEnd::Returned) => {
                child.inbox.extend(matches!(end, TurnEnd::Returned).then_some(text));
                self.registry.replied(id, &delegation, Err(failure));
                self.close_turn(at, "error", "");
            }
            TurnEnd::Interrupted => self.close_turn(at, "aborted", ""),
            TurnEnd::DiskFull => {
                self.registry.replied(id, &delegation, Ok(answer));
                self.registry.failed(id, "disk full");
                self.go_idle(at);
            }
        }
    }

    /// DSH cannot even start the child's turn.
    pub fn stall(&mut self, at: usize) {
        if self.children[at].is_running && self.children[at].turn.is_none() {
            self.registry.failed(CHILDREN[at], "disk full");
            self.go_idle(at);
        }
    }

    pub fn settle(&mut self, at: usize) {
        let (id, child) = (CHILDREN[at], &mut self.children[at]);
        if child.is_live && !child.is_running && child.inbox.is_empty() {
            child.is_live = false;
            self.tell(|registry| registry.disposed(id));
            self.inbox.push(Notice { id: "settled".into(), text: "DSH's own notice".into(), summary: None });
            self.tell(|registry| registry.inserted(PARENT, "settled", Some(id)));
        }
    }

    pub fn cancel(&mut self, at: usize) {
        let delegation = self.sent[at].delegation.clone();
        self.tell(|registry| registry.cancel(&delegation));
    }

    /// The parent takes a turn. If `is_lost`, that is cancelled between claiming its inbox and logging it.
    pub fn parent_turn(&mut self, is_lost: bool) {
        for notice in std::mem::take(&mut self.inbox).into_iter().filter(|_| !is_lost) {
            self.registry.logged(&notice.id);
            self.log.push(notice);
        }
        self.tell(|registry| registry.parent_idle(PARENT, &[], false));
    }

    /// The process is killed. The parent's inbox may have reached the disk.
    pub fn restart(&mut self, keeps_inbox: bool) {
        for sent in &mut self.sent {
            sent.died |= sent.waiting.take().is_some();
        }
        self.children =
            self.children.each_ref().map(|child| FakeChild { exists: child.exists, ..FakeChild::default() });
        self.inbox.retain(|_| keeps_inbox);
        self.registry = registry_in(&self.folder);
        let inbox: Vec<_> = self.inbox.iter().map(|notice| notice.id.clone()).collect();
        self.tell(|registry| registry.parent_resumed(PARENT, &inbox));
    }

    /// Lets everything that is under way run its course.
    pub fn run_out(&mut self) {
        for _ in 0..=self.sent.len() * 2 {
            for at in 0..CHILDREN.len() {
                self.begin_turn(at, 1, false);
                self.end_turn(at, TurnEnd::Answer);
                self.settle(at);
            }
        }
        self.parent_turn(false);
    }

    fn open(&self, at: usize, label: &str) -> Sending {
        let new_child = Recipient::NewChild { spec: self.spec(), is_continuable: true };
        let to = if self.children[at].exists { Recipient::Child(CHILDREN[at].into()) } else { new_child };
        self.registry.send(&self.registry.rows().open(PARENT, label, None), label, to, None)
    }

    fn activate(&mut self, at: usize, delegation: Option<&str>) {
        let (id, spec, child) = (CHILDREN[at], self.spec(), &mut self.children[at]);
        if !child.is_live && self.registry.created(id, PARENT, delegation.unwrap_or_default()).is_none() {
            assert!(child.exists, "a new child was not expected");
            self.registry.resumed(id, PARENT, "resumed", spec);
        }
        (child.exists, child.is_live) = (true, true);
    }

    /// Only a completed turn is followed by the next.
    fn close_turn(&mut self, at: usize, reason: &str, text: &str) {
        let ending = Ending { reason: reason.into(), error: None, text: text.into() };
        self.tell(|registry| registry.turn_ended(CHILDREN[at], ending));
        if text.is_empty() || self.children[at].inbox.is_empty() {
            self.go_idle(at);
        }
    }

    fn go_idle(&mut self, at: usize) {
        self.children[at].is_running = false;
        let inbox = Vec::from(self.children[at].inbox.clone());
        self.tell(|registry| registry.child_idle(CHILDREN[at], &inbox));
    }

    pub fn tell(&mut self, event: impl FnOnce(&Registry)) {
        event(&self.registry);
        for command in self.registry.take_commands() {
            let child = |agent: &str| CHILDREN.iter().position(|id| *id == agent).unwrap();
            match command {
                Command::Post { notice, .. } => {
                    assert!(self.inbox.iter().all(|other| other.id != notice.id), "it is already pending");
                    self.inbox.push(notice);
                }
                Command::Withdraw { agent, message } if agent == PARENT => {
                    self.inbox.retain(|one| one.id != message);
                }
                Command::Withdraw { agent, message } => {
                    self.children[child(&agent)].inbox.retain(|id| *id != message);
                }
                Command::Wake { agent } => self.children[child(&agent)].is_running = true,
                Command::Interrupt { agent } => {
                    self.interrupted.extend(self.children[child(&agent)].turn.clone());
                }
            }
        }
        for sent in &mut self.sent {
            if let Some(outcome) = sent.waiting.as_mut().and_then(FutureExt::now_or_never) {
                (sent.waiting, sent.outcome) = (None, Some(outcome));
            }
        }
    }
}

fn registry_in(folder: &TempDir) -> Registry {
    let registry = Registry::default();
    let mut state = registry.0.lock();
    state.reports.journal.folder = folder.path().join("reports");
    state.reports.overflow.folder = folder.path().join("answers");
    state.reports.rows.store.folder = folder.path().join("rows");
    drop(state);
    registry
}
