//! The shape of a text in any language: the lines that open its blocks, found by indentation.

use std::cmp::Reverse;
use std::path::Path;

use super::{Attachment, Lines, Source};
use crate::text::{count, one_line, units};

/// Words that start a definition, even one that fits on its line.
const DEFINITIONS: &[&str] = &[
    "class",
    "def",
    "defmodule",
    "defp",
    "enum",
    "fn",
    "fun",
    "func",
    "function",
    "impl",
    "interface",
    "mod",
    "module",
    "namespace",
    "struct",
    "sub",
    "trait",
    "type",
];
/// Words that may stand before a definition.
const MODIFIERS: &[&str] = &[
    "abstract",
    "async",
    "const",
    "crate",
    "default",
    "export",
    "extern",
    "final",
    "internal",
    "local",
    "override",
    "private",
    "protected",
    "pub",
    "public",
    "static",
    "super",
    "typedef",
    "unsafe",
];
/// Words that start a block which has no name.
const STATEMENTS: &[&str] = &[
    "assert", "await", "begin", "case", "catch", "defer", "do", "elif", "else", "elsif", "end", "ensure",
    "except", "finally", "for", "foreach", "from", "if", "import", "loop", "match", "raise", "rescue",
    "return", "select", "switch", "throw", "try", "unless", "until", "use", "when", "where", "while", "with",
    "yield",
];
/// A text with no blocks, such as a log, is outlined by one line in this many.
const SAMPLE_EVERY: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Heading {
    /// The heading's own line and the block under it.
    pub block: Lines,
    /// How many other headings' blocks hold it.
    pub depth: usize,
    /// Where its name stands in its line.
    pub name: std::ops::Range<usize>,
}

/// A line whose block has not ended yet.
struct Open<'a> {
    line: usize,
    indent: usize,
    text: &'a str,
    /// Whether its header ends as a definition's does, unlike a call or a list that runs over several lines.
    has_body: bool,
}

/// In order of their lines.
pub(super) fn headings(name: &str, text: &str) -> Vec<Heading> {
    let extension = Path::new(name).extension().unwrap_or_default();
    let is_markdown = ["md", "mdx", "markdown"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    let mut headings = if is_markdown { sections(text) } else { blocks(text) };
    headings.sort_by_key(|heading| heading.block.first);
    let mut ends: Vec<usize> = Vec::new();
    for heading in &mut headings {
        ends.retain(|end| *end >= heading.block.first);
        heading.depth = ends.len();
        ends.push(heading.block.last);
    }
    headings
}

fn blocks(text: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    let (mut last_code, mut in_long_string) = (0, false);
    for (line, number) in text.lines().zip(1..) {
        let code = line.trim();
        let was_in_string = in_long_string;
        in_long_string ^= code.contains("\"\"\"") && code.matches("\"\"\"").count() % 2 == 1;
        if was_in_string {
            last_code = number;
        }
        if code.is_empty() || was_in_string || is_comment(code) {
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        // A bracket at a header's own indentation belongs to that header.
        let continues = code.starts_with(['{', '}', ')', ']']) || matches!(code, "end" | "where");
        while let Some(ended) = open.pop_if(|top| top.indent > indent || (top.indent == indent && !continues))
        {
            headings.extend(ended.heading(last_code));
        }
        let has_body = code.ends_with(['{', ':']) || code.ends_with(" do");
        match open.last_mut() {
            Some(top) if top.indent == indent => top.has_body |= has_body,
            _ => open.push(Open { line: number, indent, text: line, has_body }),
        }
        last_code = number;
    }
    headings.extend(open.iter().filter_map(|ended| ended.heading(last_code)));
    headings
}

impl Open<'_> {
    fn heading(&self, last: usize) -> Option<Heading> {
        let code = self.text.trim();
        let has_block = last > self.line;
        if !code.starts_with(|c: char| c.is_alphabetic() || "_$\"<(.".contains(c)) {
            return None;
        }
        let mut words =
            code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
        let word = words.find(|word| !MODIFIERS.contains(word))?;
        let after = &self.text[offset_in(self.text, word) + word.len()..];
        let is_definition = DEFINITIONS.contains(&word)
            && after.starts_with([' ', '<', '*'])
            && !after.trim_start().starts_with('=');
        let is_outermost = self.indent == 0 && (has_block || code.contains('='));
        let is_named_block = !STATEMENTS.contains(&word) && (is_outermost || (has_block && self.has_body));
        if !is_definition && !is_named_block {
            return None;
        }
        // The name runs up to the parameters or the value. A bracket straight after the keyword is neither.
        let start = offset_in(self.text, if is_definition { words.next().unwrap_or(word) } else { word });
        let rest = &self.text[start..];
        let is_receiver = self.text[..start].ends_with('(');
        let end = start + rest.find(|c| "({".contains(c) || (c == '=' && !is_receiver)).unwrap_or(rest.len());
        Some(Heading { block: Lines { first: self.line, last }, depth: 0, name: start..end })
    }
}

/// Where `part`, a slice of `text`, starts in it.
fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

pub(super) fn is_comment(code: &str) -> bool {
    code.starts_with(['#', '*'])
        || code.starts_with("//")
        || code.starts_with("/*")
        || code.starts_with("-- ")
}

fn sections(text: &str) -> Vec<Heading> {
    let mut headings: Vec<Heading> = Vec::new();
    // The level and index of each section that has not ended yet.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut in_fence = false;
    for (line, number) in text.lines().zip(1..) {
        in_fence ^= line.trim_start().starts_with("```");
        let level = line.len() - line.trim_start_matches('#').len();
        if !in_fence && (1..=6).contains(&level) && line[level..].starts_with(' ') {
            open.retain(|(outer, _)| *outer < level);
            open.push((level, headings.len()));
            headings.push(Heading { block: Lines::one(number), depth: 0, name: level + 1..line.len() });
        }
        for (_, at) in &open {
            headings[*at].block.last = number;
        }
    }
    headings
}

impl Heading {
    pub fn name<'a>(&self, source: &'a Source) -> &'a str {
        source.slice(Lines::one(self.block.first))[self.name.clone()].trim()
    }
}

/// The framed outline of some lines, in at most `room` units. To fit, it first gives names alone, and then
/// leaves out the deepest and smallest blocks.
pub(super) fn outline(source: &Source, within: Lines, room: usize) -> Option<String> {
    let within = source.clamp(within)?;
    let mut headings: Vec<_> = source.headings().to_vec();
    headings.retain(|heading| within.covers(Lines::one(heading.block.first)));
    if headings.is_empty() {
        let sample = |line| Heading { block: Lines::one(line), depth: 0, name: 0..0 };
        headings = (within.first..=within.last).step_by(SAMPLE_EVERY).map(sample).collect();
    }
    let frame = |kind: &str, entries: &str| {
        let title = format!("{} ({kind} of {})", source.name(), count(source.line_count(), "line"));
        Attachment::whole(title, entries).framed()
    };
    let entry = |heading: &Heading, is_brief: bool| {
        let line = source.slice(Lines::one(heading.block.first));
        let text = if is_brief && !heading.name.is_empty() { heading.name(source) } else { line };
        let text = one_line(text, if is_brief { 50 } else { 90 }).replace("```", "`");
        format!("{}|{}{text}\n", heading.block.first, " ".repeat(heading.depth))
    };
    for is_brief in [false, true] {
        let entries: String = headings.iter().map(|heading| entry(heading, is_brief)).collect();
        let whole = frame("outline", &entries);
        if units(&whole) <= room {
            return Some(whole);
        }
    }
    let mut left = room.checked_sub(units(&frame("partial outline", "")))?;
    headings.sort_by_key(|heading| (heading.depth, Reverse(heading.block.count())));
    headings
        .retain(|heading| left.checked_sub(units(&entry(heading, true))).map(|rest| left = rest).is_some());
    headings.sort_by_key(|heading| heading.block.first);
    let entries: String = headings.iter().map(|heading| entry(heading, true)).collect();
    Some(frame("partial outline", &entries)).filter(|framed| !entries.is_empty() && units(framed) <= room)
}
