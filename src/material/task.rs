//! A prompt with its material, as one message.

use std::sync::Arc;

use super::rank::mentions_a_line;
use super::{Material, Scope, Workspace};
use crate::failure::Result;
use crate::text::units;

const MAX_SKIPPED_NAMED: usize = 8;
const MAX_TRACE_LINES: usize = 30;

/// A named share of a request, in UTF-16 units.
pub type Share = (String, usize);

#[derive(Clone)]
pub struct Task {
    pub prompt: String,
    pub material: Material,
}

impl Task {
    /// Masks the prompt with the material's filter.
    pub fn new(prompt: &str, material: Material) -> Self {
        Self { prompt: material.secrets().mask(prompt).into_owned(), material }
    }

    /// The message without line numbers, for a child that will copy from it.
    pub fn message(&self) -> String {
        self.material.attachments().fold(self.opening(), |message, file| message + &file.frame(false))
    }

    /// The message with the files' lines numbered, unless the numbers would take it past `room`.
    pub fn message_within(&self, room: usize) -> String {
        let numbered =
            self.material.attachments().fold(self.opening(), |message, file| message + &file.framed());
        if units(&numbered) <= room { numbered } else { self.message() }
    }

    /// The prompt, and what folders and globs skipped.
    pub fn opening(&self) -> String {
        match self.material.skipped.for_child(MAX_SKIPPED_NAMED) {
            Some(skipped) => format!("{}\n\n{skipped}", self.prompt),
            None => self.prompt.clone(),
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&*self.prompt].into_iter().chain(self.material.attachments().map(|file| &*file.text))
    }

    /// Ranks a scope by the prompt, and by the lines of the material that point into files, as traces do.
    pub fn scope(&self, workspace: &Workspace, entries: &[String]) -> Result<Arc<Scope>> {
        let lines = self.material.attachments().flat_map(|file| file.text.lines());
        let traces = lines.filter(|line| line.len() < 300 && mentions_a_line(line)).take(MAX_TRACE_LINES);
        let clues = [self.prompt.as_str()].into_iter().chain(traces).collect::<Vec<_>>().join("\n");
        Scope::open(workspace, entries, &clues, self.material.secrets().clone()).map(Arc::new)
    }

    pub fn shares(&self) -> Vec<Share> {
        let files = self.material.attachments().map(|file| (file.title(), units(&file.text)));
        [("the prompt".to_owned(), units(&self.prompt))].into_iter().chain(files).collect()
    }
}
