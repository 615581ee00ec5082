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

    /// A draft has ended, whether or not it landed.
    pub fn leave(&self, change: Change) {
        self.0.lock().change = Some(change);
    }

    pub fn take_change(&self) -> Option<Change> {
        self.0.lock().change.take()
    }
}
