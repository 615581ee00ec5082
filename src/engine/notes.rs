//! What the outcome of a delegation must say of its task.

use std::sync::Arc;

use parking_lot::Mutex;

use super::answer::Answer;
use crate::failure::Result;
use crate::material::{Task, unshown_citations};
use crate::secrets::Filter;
use crate::text::{count, one_line};

const MAX_CITATIONS_NAMED: usize = 5;

/// Clones share what they know.
#[derive(Clone, Default)]
pub struct TaskNotes {
    /// What became of the caller's material, a few words each.
    pub material: Vec<String>,
    /// The filter that the task went through.
    pub secrets: Filter,
    /// What a child was sent, other than by the children before it: its citations are checked against this.
    shown: Arc<Mutex<Vec<String>>>,
}

impl TaskNotes {
    pub fn new(secrets: Filter) -> Self {
        Self { secrets, ..Self::default() }
    }

    pub fn of(task: &Task) -> Self {
        let notes = Self { material: task.material.notes(), ..Self::new(task.material.secrets().clone()) };
        notes.add_shown(task.message());
        notes
    }

    pub fn add_shown(&self, text: String) {
        self.shown.lock().push(text);
    }

    pub fn for_receipt(&self) -> Vec<String> {
        let masked = self.secrets.masked();
        let masked = (masked > 0).then(|| format!("{} masked", count(masked, "secret")));
        self.material.iter().cloned().chain(masked).collect()
    }

    /// The last step of every delegation: completes an answer's receipt, or masks a failure.
    pub fn finish(&self, outcome: Result<Answer>) -> Result<Answer> {
        let mut answer = self.finish_account(outcome)?;
        let shown = self.shown.lock();
        let unshown = unshown_citations(&answer.text, &shown.iter().map(String::as_str).collect::<Vec<_>>());
        answer.receipt.notes.extend(flag(&unshown));
        Ok(answer)
    }

    /// For an outcome in our own words, which cite nothing.
    pub fn finish_account(&self, outcome: Result<Answer>) -> Result<Answer> {
        let mut answer = outcome.map_err(|failure| failure.masked(&self.secrets))?;
        answer.receipt.notes.extend(self.for_receipt());
        Ok(answer)
    }
}

fn flag(unshown: &[String]) -> Option<String> {
    let named: Vec<_> = unshown.iter().take(MAX_CITATIONS_NAMED).map(|cited| one_line(cited, 120)).collect();
    let more = if named.len() < unshown.len() { ", …" } else { "" };
    (!named.is_empty()).then(|| {
        format!("cites {} that it was never shown: {}{more}", count(unshown.len(), "line"), named.join(", "))
    })
}
