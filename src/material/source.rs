//! A whole text in memory, from which a request shows some lines.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::outline::{Heading, headings};
use super::{Attachment, Lines};

#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    /// Where each line starts, and then where the text ends.
    offsets: Vec<usize>,
    headings: OnceCell<Vec<Heading>>,
}

impl Source {
    /// `text` has been masked as a whole, so no excerpt of it holds half a secret.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        let text = text.into();
        let mut offsets = vec![0];
        offsets.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        if offsets.last() != Some(&text.len()) {
            offsets.push(text.len());
        }
        Arc::new(Self { name: name.into(), text, offsets, headings: OnceCell::new() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Those of `lines` that exist.
    pub fn clamp(&self, lines: Lines) -> Option<Lines> {
        let (first, last) = (lines.first.max(1), lines.last.min(self.line_count()));
        (first <= last).then_some(Lines { first, last })
    }

    pub fn slice(&self, lines: Lines) -> &str {
        self.clamp(lines)
            .map_or("", |lines| &self.text[self.offsets[lines.first - 1]..self.offsets[lines.last]])
    }

    pub(super) fn headings(&self) -> &[Heading] {
        self.headings.get_or_init(|| headings(&self.name, &self.text))
    }

    pub(super) fn excerpt(&self, lines: Lines, numbered: bool) -> Attachment {
        let text = self.slice(lines);
        let first_line = (text.len() < self.text.len()).then_some(lines.first);
        Attachment { name: self.name.clone(), first_line, text: text.into(), numbered }
    }
}
