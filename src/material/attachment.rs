//! One named text, and the frame in which a model sees it.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr_iter;
use once_cell::sync::Lazy;
use regex::Regex;

use super::Lines;
use crate::text::regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    pub name: String,
    /// Set when the text is only some lines of its source.
    pub first_line: Option<usize>,
    pub text: String,
    /// Whether the frame puts `12|` before line 12.
    pub numbered: bool,
}

impl Attachment {
    pub fn whole(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), first_line: None, text: text.into(), numbered: false }
    }

    /// `src/a.rs`, or `src/a.rs:10-80` for an excerpt.
    pub fn title(&self) -> String {
        let name = printable(&self.name);
        match self.first_line {
            None => name,
            Some(first) => {
                let last = first + self.text.lines().count().saturating_sub(1);
                format!("{name}:{}", Lines { first, last })
            }
        }
    }

    /// A blank line, the title, and the text in a fence that nothing in it can close.
    pub fn framed(&self) -> String {
        self.frame(self.numbered)
    }

    pub(super) fn frame(&self, numbered: bool) -> String {
        let text = if numbered { Cow::Owned(self.with_numbers()) } else { Cow::Borrowed(&self.text) };
        let fence = "`".repeat(fence_length(longest_run(text.as_bytes())));
        let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        format!("\n\n### {}\n{fence}\n{text}{line_end}{fence}", self.title())
    }

    fn with_numbers(&self) -> String {
        let mut numbered = String::new();
        for (line, number) in self.text.split_inclusive('\n').zip(self.first_line.unwrap_or(1)..) {
            numbered.extend([&number.to_string(), "|", line]);
        }
        numbered
    }
}

fn longest_run(text: &[u8]) -> usize {
    let starts = memchr_iter(b'`', text).filter(|&at| !text[..at].ends_with(b"`"));
    starts.map(|at| text[at..].iter().take_while(|&&byte| byte == b'`').count()).max().unwrap_or(0)
}

/// The backticks needed to fence a text that holds this many in a row.
pub fn fence_length(longest_run: usize) -> usize {
    (longest_run + 1).max(3)
}

/// A name with a line break in it could pass for our own words.
pub(super) fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{FFFD}")
}

/// A framed text, as it stands in a message.
pub struct Frame<'a> {
    /// All of it, from the blank line before the title.
    pub span: Range<usize>,
    pub title: &'a str,
    pub body: &'a str,
}

/// Finds the attachments of a message again, for one that comes back from a conversation's log.
pub fn frames(message: &str) -> Vec<Frame<'_>> {
    static OPENING: Lazy<Regex> = Lazy::new(|| regex("\n\n### ([^\n]+)(\n```+)\n"));
    let mut frames = Vec::new();
    let mut from = 0;
    while let Some(opening) = OPENING.captures_at(message, from) {
        let (whole, [title, closing]) = opening.extract();
        let start = opening.get_match().start();
        let body = start + whole.len();
        // An empty text shares its line break with the opening.
        let Some(length) = message[body - 1..].find(closing) else { break };
        from = body - 1 + length + closing.len();
        frames.push(Frame { span: start..from, title, body: &message[body..body + length] });
    }
    frames
}

/// The message with plain text in each frame whose lines are numbered in order.
pub fn without_numbers(message: &str) -> String {
    let (mut plain, mut from) = (String::new(), 0);
    for Frame { span, title, body } in frames(message) {
        let first = body.split('|').next().and_then(|digits| digits.parse::<u32>().ok());
        let unnumber =
            |(line, number): (&str, u64)| line.strip_prefix(&format!("{number}|")).map(String::from);
        let text = first.and_then(|first| {
            body.split_inclusive('\n').zip(first.into()..).map(unnumber).collect::<Option<String>>()
        });
        if let Some(text) = text {
            plain.extend([&message[from..span.start], &Attachment::whole(title, text).framed()]);
            from = span.end;
        }
    }
    plain + &message[from..]
}
