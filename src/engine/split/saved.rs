//! The answers of an unfinished split, kept on disk so that the same call need not pay for them again.

use std::collections::HashSet;
use std::path::Path;

use parking_lot::Mutex;

use super::Part;
use crate::fingerprint::fingerprint;
use crate::store::{self, Store};

const MAX_ANSWER_BYTES: usize = 100_000;

pub struct SavedAnswers {
    pub(super) store: Store,
    pub(super) model: String,
    /// All else that makes a call the same call.
    context: String,
    /// The names that this call has read and those that it has written.
    reused: Mutex<HashSet<String>>,
    written: Mutex<HashSet<String>>,
}

impl SavedAnswers {
    /// An answer is found again only for the same model, persona, workspace and message.
    pub fn new(model: String, persona: &str, workspace: &Path) -> Self {
        let context = format!("{persona}\0{}", workspace.display());
        let store = store::split_answers();
        Self { store, model, context, reused: Mutex::default(), written: Mutex::default() }
    }

    /// For each part, the answer that an earlier call got.
    pub(super) fn find(&self, parts: &[Part]) -> Vec<Option<String>> {
        let fresh: HashSet<_> = self.store.names().into_iter().collect();
        let find = |part| {
            let name = fresh.get(&self.name_of(part))?;
            self.store.get(name).inspect(|_| _ = self.reused.lock().insert(name.clone()))
        };
        parts.iter().map(find).collect()
    }

    /// An answer that cannot be saved only costs a request if it is needed again.
    pub(super) fn save(&self, part: &Part, answer: &str) {
        let name = self.name_of(part);
        if answer.len() <= MAX_ANSWER_BYTES && self.store.put(&name, answer).is_ok() {
            self.written.lock().insert(name);
        }
    }

    pub(super) fn reused(&self) -> usize {
        self.reused.lock().len()
    }

    pub(super) fn has_any(&self) -> bool {
        self.reused() + self.written.lock().len() > 0
    }

    pub(super) fn forget(&self, parts: &[Part]) {
        for part in parts {
            self.store.remove(&self.name_of(part));
        }
    }

    /// Once the caller has its answer, asking again means wanting a new one.
    pub(super) fn forget_all(self) {
        for name in self.reused.into_inner().into_iter().chain(self.written.into_inner()) {
            self.store.remove(&name);
        }
    }

    fn name_of(&self, part: &Part) -> String {
        fingerprint(&[&*self.model, &self.context, &part.message].join("\0"))
    }
}
