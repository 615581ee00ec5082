//! How far a piece of work has come, for a person who is watching. No model is told any of it.

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;

use super::draft::Change;

/// The work writes, and anyone with a clone may look.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    step: Step,
    change: Option<Change>,
    tally: Tally,
}

/// What the work has cost, and what it has spared its caller. Sizes are in characters.
#[derive(Clone, Default)]
pub struct Tally {
    /// The preset and the route of its latest child.
    pub child: Option<(String, String)>,
    pub requests: usize,
    pub sent: usize,
    /// The caller's material, and the most that one request showed of the files that were explored or edited.
    pub read: usize,
    /// The lines that a draft added.
    pub written: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub enum Step {
    #[default]
    Asking,
    /// Running one of the caller's `commands`.
    Command {
        command: String,
    },
    Reading {
        done: usize,
        total: usize,
    },
    Merging {
        done: usize,
        total: usize,
    },
    Exploring {
        request: usize,
        most: usize,
    },
    Writing {
        round: usize,
        most: usize,
    },
    /// Trying a draft's checks on broken files.
    Proving,
    /// Making the copy, or running all checks as one command.
    Checking,
    Check {
        number: usize,
        total: usize,
        command: String,
    },
    Landing,
}

impl Progress {
    pub fn reach(&self, step: Step) {
        self.0.lock().step = step;
    }

    pub fn step(&self) -> Step {
        self.0.lock().step.clone()
    }

    pub fn count(&self, change: impl FnOnce(&mut Tally)) {
        change(&mut self.0.lock().tally);
    }

    pub fn tally(&self) -> Tally {
        self.0.lock().tally.clone()
    }

    /// A draft has ended, whether or not it landed.
    pub fn leave(&self, change: Change) {
        self.count(|tally| tally.written = change.files.iter().map(|file| file.added_chars).sum());
        self.0.lock().change = Some(change);
    }

    pub fn take_change(&self) -> Option<Change> {
        self.0.lock().change.take()
    }
}
