//! Telling reasoning from the answer when both come as text, however their marks are split.
//!
//! A block that opens the reply is taken out as it streams. Any other closing mark may be talk about such marks,
//! and is judged by what stands around it once the reply is whole.

use std::mem;

use memchr::memmem;

use super::Delta;

const HARMONY_FINAL: &str = "<|channel|>final<|message|>";

/// What opens and closes a block.
const MARKS: [(&str, &str); 12] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", HARMONY_FINAL),
    ("<|start|>assistant<|channel|>analysis<|message|>", HARMONY_FINAL),
    (HARMONY_FINAL, ""),
];

pub enum Think {
    /// Nothing yet but blank space and perhaps the start of an opening mark.
    Undecided {
        blank: String,
        mark: String,
        is_after_block: bool,
    },
    /// `held` may be the start of `close`.
    Inside {
        close: &'static str,
        held: String,
    },
    Answer,
}

impl Default for Think {
    fn default() -> Self {
        Self::undecided(false)
    }
}

impl Think {
    pub fn push(&mut self, text: &str, pass: &mut impl FnMut(Delta<'_>)) {
        let mut rest = self.step(text, pass);
        while let Some(text) = rest {
            rest = self.step(&text, pass);
        }
    }

    pub fn end(&mut self, pass: &mut impl FnMut(Delta<'_>)) {
        match mem::replace(self, Self::Answer) {
            Self::Undecided { blank, mark, is_after_block } => {
                let blank = if is_after_block { blank.trim_start_matches(['\r', '\n']) } else { &blank };
                pass(Delta::Text(&format!("{blank}{mark}")));
            }
            Self::Inside { close, held } => pass(Delta::Reasoning(held.trim_end_matches(close))),
            Self::Answer => {}
        }
    }

    fn undecided(is_after_block: bool) -> Self {
        Self::Undecided { blank: String::new(), mark: String::new(), is_after_block }
    }

    /// Returns what is left for the next state.
    fn step(&mut self, text: &str, pass: &mut impl FnMut(Delta<'_>)) -> Option<String> {
        match self {
            Self::Answer => pass(Delta::Text(text)),
            Self::Undecided { blank, mark, .. } => {
                let rest = if mark.is_empty() { text.trim_start() } else { text };
                blank.push_str(&text[..text.len() - rest.len()]);
                mark.push_str(rest);
                if MARKS.iter().any(|(open, _)| open.starts_with(mark.as_str())) {
                    return None;
                }
                let opened = MARKS.iter().find_map(|&(open, close)| Some((mark.strip_prefix(open)?, close)));
                match opened {
                    // "<think> is a tag" may be a sentence about it.
                    Some((thought, close))
                        if !thought.starts_with(' ') || close.starts_with("<|") || close.is_empty() =>
                    {
                        let thought = thought.to_owned();
                        *self = Self::Inside { close, held: String::new() };
                        return Some(thought);
                    }
                    _ => self.end(pass),
                }
            }
            Self::Inside { close, held } => {
                let text = mem::take(held) + text;
                if let Some(at) = find_unquoted(&text, close) {
                    pass(Delta::Reasoning(&text[..at]));
                    let answer = text[at + close.len()..].to_owned();
                    *self = Self::undecided(true);
                    return Some(answer);
                }
                let (thought, tail) = text.split_at(undecided_tail(&text, close));
                pass(Delta::Reasoning(thought));
                held.push_str(tail);
            }
        }
        None
    }
}

/// The first `mark` that does not stand in backticks, as it does when the model reasons about it.
fn find_unquoted(text: &str, mark: &str) -> Option<usize> {
    text.match_indices(mark).map(|(at, _)| at).find(|&at| {
        let (before, after) = (&text[..at], &text[at + mark.len()..]);
        let is_opened = before.ends_with('`') && !before.ends_with("``");
        !(is_opened && (after.is_empty() || after.starts_with('`')))
    })
}

/// Where an ending begins that more text could turn into `mark`, with the backticks before it.
fn undecided_tail(text: &str, mark: &str) -> usize {
    let earliest = text.floor_char_boundary(text.len().saturating_sub(mark.len()));
    let start = (earliest..text.len()).find(|&at| text.get(at..).is_some_and(|tail| mark.starts_with(tail)));
    let before = &text[..start.unwrap_or(text.len())];
    before.trim_end_matches('`').len().max(before.len().saturating_sub(2))
}

/// Splits a whole text into reasoning and answer at a closing mark whose opening one was in the chat template.
pub fn split_at_lone_mark(text: &str) -> Option<(&str, &str)> {
    // Harmony, from a server that drops special tokens.
    if let Some(rest) = text.strip_prefix("analysis").filter(|rest| !rest.starts_with(' ')) {
        return rest.split_once("assistantfinal");
    }
    MARKS.iter().filter(|(_, close)| !close.is_empty()).find_map(|&(open, close)| {
        let opened = text.trim_start().strip_prefix(open);
        let text = opened.unwrap_or(text);
        let (mut fences, mut edit_marks) = (0, 0);
        let mut scanned = 0;
        for at in memmem::find_iter(text.as_bytes(), close) {
            let (thought, answer) = (&text[..at], &text[at + close.len()..]);
            let passed = &text[mem::replace(&mut scanned, at)..at];
            fences += passed.matches("```").count();
            // A SEARCH/REPLACE block is code too, with or without a fence.
            edit_marks += passed.matches("<<< SEARCH").count() + passed.matches(">>> REPLACE").count();
            if passed.contains(open) {
                return None;
            }
            if fences % 2 == 0 && edit_marks % 2 == 0 && is_boundary(thought, answer, opened.is_some()) {
                return Some((thought, answer.trim_start_matches(' ').trim_start_matches(['\r', '\n'])));
            }
        }
        None
    })
}

/// Whether a mark between these two separates texts, rather than being a word in a sentence or a string in code.
fn is_boundary(before: &str, after: &str, was_opened: bool) -> bool {
    let is_quote = |c| "`'\"“”‘’「」".contains(c);
    let starts_line = before.is_empty() || before.ends_with('\n');
    let ends_sentence = before.trim_end_matches(' ').ends_with(['.', '!', '?', '。', '！', '？']);
    let is_attached = before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == ')');
    let is_introduced = before.trim_end().ends_with([':', '：']);
    let ends_line = after.trim_start_matches(' ').starts_with(['\r', '\n']);
    let starts_text = after.starts_with("```")
        || after.starts_with(|c: char| !c.is_whitespace() && !is_quote(c) && !".,;:)]，。".contains(c));
    let starts_sentence = after.trim_start().starts_with(|c: char| c.is_uppercase() || c.is_ascii_digit());
    let thought_ends = (starts_line && !is_introduced) || ends_sentence || is_attached || was_opened;
    thought_ends && (ends_line || starts_text || starts_sentence) && !after.trim().is_empty()
}
