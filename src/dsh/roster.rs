//! Our children: those that are expected, those that live, and the latest turns of any.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::brief::ChildSpec;
use super::child::Child;
use super::route::{Route, RouteOverride};
use crate::engine::answer::Receipt;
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

pub struct Expected {
    parent: String,
    pub label: String,
    pub brief: ChildSpec,
    pub in_background: bool,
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
    pub wish: RouteOverride,
    #[serde(rename = "tabbitTicket", skip_serializing_if = "Option::is_none")]
    pub ticket: Option<u32>,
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
    pub fn expect(&self, parent: &str, label: &str, brief: ChildSpec, in_background: bool) -> Ticket<'_> {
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

    pub fn enrol(&self, child: Child, expected: Option<&Expected>) -> Arc<Child> {
        let child = Arc::new(child);
        if let Some(expected) = expected {
            expected.child.get_or_init(|| Arc::clone(&child));
        }
        self.live.lock().insert(child.id.clone(), Arc::clone(&child));
        child
    }

    pub fn remove(&self, id: &str) -> Option<Arc<Child>> {
        self.live.lock().remove(id)
    }

    pub fn live_count(&self) -> usize {
        self.live.lock().len()
    }

    pub fn record(&self, record: Record) {
        push_bounded(&self.recent, record, MAX_RECENT);
    }

    /// Newest first.
    pub fn recent(&self) -> Vec<Record> {
        self.recent.lock().iter().cloned().collect()
    }

    pub fn expected_by(&self, options: &Options) -> Option<Arc<Expected>> {
        self.expected.lock().get(&options.ticket?).cloned()
    }

    pub fn take_announcement(&self, id: &str) -> bool {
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

pub fn not_isolated() -> Failure {
    Failure::new(Kind::Host, "DSH created the child without letting the plugin isolate it.")
        .help("Update dsh-tabbit-brain.")
}

fn push_bounded<T>(newest_first: &Mutex<VecDeque<T>>, item: T, bound: usize) {
    let mut items = newest_first.lock();
    items.push_front(item);
    items.truncate(bound);
}
