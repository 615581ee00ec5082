//! The live children, and how a newly created agent is recognised as one of them.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::answer::{Answer, Receipt};
use super::brain::Brain;
use super::brief::{Brief, Overrides};
use super::child::{Child, Ending};
use super::conversation::{Entry, Incoming, callers_message};
use super::route::{Route, Wish};
use crate::failure::{Failure, Kind, Result};

/// DSH does not say when a creation fails, so announcements expire by number.
const MAX_ANNOUNCED: usize = 1024;
const MAX_RECENT: usize = 10;

#[derive(Default)]
pub struct Roster {
    tickets: AtomicU32,
    expected: Mutex<HashMap<u32, Arc<Expected>>>,
    announced: Mutex<VecDeque<String>>,
    live: Mutex<HashMap<String, Arc<Child>>>,
    recent: Mutex<VecDeque<Record>>,
}

struct Expected {
    parent: String,
    label: String,
    brief: Brief,
    in_background: bool,
    child: OnceLock<Arc<Child>>,
}

/// Ties a brief to a child that does not exist yet. Its number travels in the child's agent options.
pub struct Ticket<'a> {
    roster: &'a Roster,
    number: u32,
    expected: Arc<Expected>,
}

/// DSH's agent options.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Options {
    #[serde(flatten)]
    pub wish: Wish,
    #[serde(rename = "tabbitTicket", skip_serializing_if = "Option::is_none")]
    pub ticket: Option<u32>,
}

/// A subagent that DSH has just created or resumed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Newcomer {
    pub id: String,
    pub parent: String,
    pub workspace: Option<String>,
    pub options: Options,
    pub parent_options: Wish,
    pub descriptor: Descriptor,
    /// What its last request used, if it has made one.
    pub last_route: Option<Route>,
    pub last_persona: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Descriptor {
    pub provider: String,
    pub mode: String,
    pub label: String,
    pub persona: Option<String>,
}

/// One finished turn, for `/tabbit status`.
#[derive(Clone, Debug)]
pub struct Record {
    pub label: String,
    pub preset: String,
    pub route: Route,
    pub receipt: Receipt,
    pub failure: Option<String>,
}

impl Roster {
    pub fn expect(&self, parent: &str, label: &str, brief: Brief, in_background: bool) -> Ticket<'_> {
        let number = self.tickets.fetch_add(1, Ordering::Relaxed);
        let expected = Arc::new(Expected {
            parent: parent.into(),
            label: label.into(),
            brief,
            in_background,
            child: OnceLock::new(),
        });
        self.expected.lock().insert(number, Arc::clone(&expected));
        Ticket { roster: self, number, expected }
    }

    /// The brief that these options hold a ticket for.
    pub fn brief_for(&self, options: &Options) -> Option<Brief> {
        self.expected_by(options).map(|expected| expected.brief.clone())
    }

    pub fn expects_child_of(&self, parent: &str) -> bool {
        self.expected
            .lock()
            .values()
            .any(|expected| expected.parent == parent && expected.child.get().is_none())
    }

    /// DSH is about to compose a continuable child with this id.
    pub fn announce(&self, id: String) {
        push_bounded(&self.announced, id, MAX_ANNOUNCED);
    }

    pub fn get(&self, id: &str) -> Option<Arc<Child>> {
        self.live.lock().get(id).cloned()
    }

    /// Newest first.
    pub fn recent(&self) -> Vec<Record> {
        self.recent.lock().iter().cloned().collect()
    }

    fn expected_by(&self, options: &Options) -> Option<Arc<Expected>> {
        self.expected.lock().get(&options.ticket?).cloned()
    }

    fn take_announcement(&self, id: &str) -> bool {
        let mut announced = self.announced.lock();
        announced.iter().position(|announced| announced == id).and_then(|at| announced.remove(at)).is_some()
    }
}

impl Ticket<'_> {
    pub fn options(&self) -> Options {
        Options { wish: self.expected.brief.route.clone().into(), ticket: Some(self.number) }
    }

    pub fn child(&self) -> Result<Arc<Child>> {
        self.expected.child.get().cloned().ok_or_else(not_isolated)
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.roster.expected.lock().remove(&self.number);
    }
}

impl Brain {
    /// The newcomer as our child, which the host must now isolate; `None` if it is somebody else's.
    pub fn adopt(&self, newcomer: Newcomer) -> Result<Option<Arc<Child>>> {
        let is_new = self.roster.take_announcement(&newcomer.id);
        let expected = self.roster.expected_by(&newcomer.options);
        let descriptor = &newcomer.descriptor;
        // The route gives away a child of ours from before `providerName` was changed.
        let is_ours = is_new
            || descriptor.provider == self.provider_name
            || newcomer.last_route.as_ref().is_some_and(Route::is_gateway);
        let (label, brief, in_background) = match &expected {
            Some(expected) => (expected.label.clone(), expected.brief.clone(), expected.in_background),
            None if is_ours => {
                let brief = self.brief_of(&newcomer, is_new)?;
                (descriptor.label.clone(), brief, is_new || descriptor.mode == "continuable")
            }
            None => return Ok(None),
        };
        let child = Arc::new(Child::new(newcomer.id, newcomer.parent, label, brief, in_background));
        if let Some(expected) = expected {
            expected.child.get_or_init(|| Arc::clone(&child));
        }
        self.roster.live.lock().insert(child.id.clone(), Arc::clone(&child));
        self.threads.open(&child);
        Ok(Some(child))
    }

    pub fn admit(&self, child: &Child, history: Vec<Entry>, incoming: &[Incoming]) -> Result<()> {
        self.threads.begin(child, &callers_message(incoming));
        child.admit(self.settings(), history, incoming)
    }

    pub fn conclude(&self, child: &Child, ending: Ending) {
        let (receipt, outcome) = child.conclude(ending);
        let failure = outcome.as_ref().err();
        tracing::info!(
            child = child.id,
            sent = receipt.sent,
            ms = receipt.elapsed.as_millis(),
            outcome = failure.map_or("answered", |failure| failure.kind.code()),
            children = self.roster.live.lock().len(),
            owed = self.threads.owed(),
            "turn ended"
        );
        let record = Record {
            label: child.label.clone(),
            preset: child.brief.preset_id().into(),
            route: child.brief.route.clone(),
            receipt,
            failure: failure.map(|failure| failure.message.clone()),
        };
        push_bounded(&self.roster.recent, record, MAX_RECENT);
        self.threads.hold(child, outcome);
    }

    /// DSH has disposed of an agent, which may be a child of ours or a parent.
    pub fn forget(&self, id: &str) {
        let child = self.roster.live.lock().remove(id);
        // DSH announces no end for a child that never had a turn.
        if child.is_some_and(|child| child.outcome().is_none()) {
            self.threads.settle(id);
        }
        self.threads.close(id);
    }

    /// The brief of a child that came without a ticket: from a stock tool row, or resumed.
    fn brief_of(&self, newcomer: &Newcomer, is_new: bool) -> Result<Brief> {
        if let (Some(route), Some(persona)) = (&newcomer.last_route, &newcomer.last_persona) {
            return Ok(Brief { route: route.clone(), persona: persona.clone(), preset: None });
        }
        let wish = match newcomer.options.wish.clone() {
            recorded if is_new => recorded.beyond(&newcomer.parent_options),
            recorded if recorded.names_gateway() => recorded,
            // After a restart the recorded route could be one that the parent has since left.
            _ => Wish::default(),
        };
        let persona = newcomer.descriptor.persona.as_deref();
        let overrides = Overrides { wish, persona, workspace: newcomer.workspace.as_deref() };
        self.brief(overrides)
    }
}

/// The answer of a child whose caller waited for it.
pub fn answer_of(child: &Child) -> Result<Answer> {
    child.outcome().unwrap_or_else(|| Err(Failure::cancelled()))
}

pub fn not_isolated() -> Failure {
    Failure::new(Kind::Host, "DSH created the child without letting the plugin isolate it.")
        .help("Update dsh-tabbit-brain.")
}

fn push_bounded<T>(newest_first: &Mutex<VecDeque<T>>, item: T, bound: usize) {
    let mut items = newest_first.lock();
    items.push_front(item);
    items.truncate(bound);
}
