//! The shape of a text in any language: the lines that open its blocks, found by indentation.

use std::cmp::Reverse;
use std::path::Path;

use super::syntax::{comment_lines, defined_name, is_statement, name_at, without_modifiers};
use super::{Attachment, Lines, Source};
use crate::text::{count, one_line, units};

/// A text with no blocks, such as a log, is outlined by one line in this many.
const SAMPLE_EVERY: usize = 50;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Heading {
    /// The heading's own line and the block under it.
    pub block: Lines,
    /// How many other headings' blocks hold it.
    pub depth: usize,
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
    let mut last_code = 0;
    for ((line, is_comment), number) in text.lines().zip(comment_lines(text)).zip(1..) {
        let code = line.trim();
        if code.is_empty() || is_comment {
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        // A bracket at a header's own indentation belongs to that header.
        let continues = code.starts_with(['{', '}', ')', ']']) || matches!(code, "end" | "where");
        while let Some(ended) = open.pop_if(|top| top.indent > indent || (top.indent == indent && !continues))
        {
            headings.extend(ended.heading(last_code));
        }
        let opens_value = ["({", "[{", "= {", ", {"].iter().any(|end| code.ends_with(end));
        let has_body = (code.ends_with(['{', ':']) || code.ends_with(" do")) && !opens_value;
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
        let is_outermost = self.indent == 0 && (has_block || code.contains('='));
        let is_named_block = (is_outermost || (has_block && self.has_body))
            && code.starts_with(|c: char| c.is_alphabetic() || "_$\"<.".contains(c))
            && !is_statement(code);
        (is_named_block || defined_name(code).is_some())
            .then_some(Heading { block: Lines { first: self.line, last }, depth: 0 })
    }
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
            headings.push(Heading { block: Lines::one(number), depth: 0 });
        }
        for (_, at) in &open {
            headings[*at].block.last = number;
        }
    }
    headings
}

impl Heading {
    pub fn name<'a>(&self, source: &'a Source) -> &'a str {
        let line = source.slice(Lines::one(self.block.first));
        defined_name(line).unwrap_or_else(|| name_at(without_modifiers(line)))
    }
}

/// The framed outline of some lines, in at most `room` units. To fit, it first gives names alone, and then
/// leaves out the deepest and smallest blocks.
pub(super) fn outline(source: &Source, within: Lines, room: usize) -> Option<String> {
    let within = source.clamp(within)?;
    let mut headings: Vec<_> = source.headings().to_vec();
    headings.retain(|heading| within.covers(Lines::one(heading.block.first)));
    if headings.is_empty() {
        let sample = |line| Heading { block: Lines::one(line), depth: 0 };
        headings = (within.first..=within.last).step_by(SAMPLE_EVERY).map(sample).collect();
    }
    let frame = |kind: &str, entries: &str| {
        let title = format!("{} ({kind} of {})", source.name(), count(source.line_count(), "line"));
        Attachment::whole(title, entries).framed()
    };
    let entry = |heading: &Heading, is_brief: bool| {
        let line = source.slice(Lines::one(heading.block.first));
        let text = if is_brief { heading.name(source) } else { line };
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
