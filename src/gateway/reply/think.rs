//! Telling a leading `<think>` block from the answer, however its tags are split.

use std::mem;

use super::Delta;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

pub enum Think {
    /// Nothing yet but blank space and perhaps the start of the opening tag.
    Undecided {
        blank: String,
        tag: String,
    },
    /// Holds what may be the start of the closing tag.
    Inside(String),
    /// The line breaks between the block and the answer.
    Gap,
    Answer,
}

impl Default for Think {
    fn default() -> Self {
        Self::Undecided { blank: String::new(), tag: String::new() }
    }
}

impl Think {
    pub fn push(&mut self, text: &str, pass: &mut impl FnMut(Delta<'_>)) {
        match self {
            Self::Answer => pass(Delta::Text(text)),
            Self::Undecided { blank, tag } => {
                let rest = if tag.is_empty() { text.trim_start() } else { text };
                blank.push_str(&text[..text.len() - rest.len()]);
                tag.push_str(rest);
                if let Some(thought) = tag.strip_prefix(OPEN).map(String::from) {
                    *self = Self::Inside(String::new());
                    self.push(&thought, pass);
                } else if !OPEN.starts_with(tag.as_str()) {
                    self.end(pass);
                }
            }
            Self::Inside(held) => {
                let text = mem::take(held) + text;
                if let Some((thought, answer)) = text.split_once(CLOSE) {
                    pass(Delta::Reasoning(thought));
                    *self = Self::Gap;
                    return self.push(answer, pass);
                }
                let tag = text.rfind('<').filter(|&at| CLOSE.starts_with(&text[at..]));
                let (thought, tag) = text.split_at(tag.unwrap_or(text.len()));
                pass(Delta::Reasoning(thought));
                held.push_str(tag);
            }
            Self::Gap => {
                let answer = text.trim_start_matches(['\r', '\n']);
                if !answer.is_empty() {
                    *self = Self::Answer;
                    pass(Delta::Text(answer));
                }
            }
        }
    }

    pub fn end(&mut self, pass: &mut impl FnMut(Delta<'_>)) {
        match mem::replace(self, Self::Answer) {
            Self::Undecided { blank, tag } => pass(Delta::Text(&(blank + &tag))),
            Self::Inside(held) => pass(Delta::Reasoning(&held)),
            Self::Gap | Self::Answer => {}
        }
    }
}
