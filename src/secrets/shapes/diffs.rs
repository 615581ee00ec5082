//! The lines that a diff shows of a credential file. They may be from a version that no longer exists.

use std::ops::Range;
use std::path::Path;

use memchr::memmem;

use super::range_in;
use crate::secrets::is_credential;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if memmem::find(text.as_bytes(), b"+++ ").is_none() {
        return found;
    }
    let mut lines = text.lines().map(uncoloured).peekable();
    // What the diff of a credential file is indented or quoted with, while we are in one.
    let mut margin = None;
    let mut sides_left = 0_usize;

    while let Some(line) = lines.next() {
        if let Some((indent, old)) = header(line, "--- ")
            && let Some((_, new)) = lines.peek().and_then(|next| header(next, "+++ "))
        {
            margin = (is_credential(old) || is_credential(new)).then_some(indent);
            lines.next();
            continue;
        }
        let Some(indent) = margin else { continue };
        let line = line.strip_prefix(indent).unwrap_or(line.trim_matches([' ', '>']));
        let content = if let Some((ranges, context)) =
            line.strip_prefix("@@").and_then(|rest| rest.split_once(" @@"))
        {
            sides_left = ranges.split_whitespace().map(length).fold(0, usize::saturating_add);
            context.trim_start_matches('@')
        } else if let Some(content) = line.strip_prefix(['+', '-']) {
            sides_left = sides_left.saturating_sub(1);
            content
        } else if line.starts_with('\\') {
            continue;
        } else if line.starts_with(' ') || (line.is_empty() && sides_left > 0) {
            sides_left = sides_left.saturating_sub(2);
            line
        } else {
            margin = None;
            continue;
        };
        found.push(range_in(text, content.trim()));
    }
    found
}

/// The margin and the path of a line such as `+++ b/.env`, which may be quoted or followed by a time.
fn header<'a>(line: &'a str, mark: &str) -> Option<(&'a str, &'a Path)> {
    let unindented = line.trim_start_matches([' ', '\t', '>']);
    let path = unindented.strip_prefix(mark)?.split('\t').next()?.trim().trim_matches('"');
    Some((&line[..line.len() - unindented.len()], Path::new(path)))
}

/// The 3 of `-1,3`.
fn length(range: &str) -> usize {
    range.split_once(',').and_then(|(_, length)| length.parse().ok()).unwrap_or(1)
}

/// Without the colour codes at either end.
fn uncoloured(mut line: &str) -> &str {
    while let Some((_, rest)) = line.strip_prefix("\x1b[").and_then(|code| code.split_once('m')) {
        line = rest;
    }
    line.strip_suffix("\x1b[m").or(line.strip_suffix("\x1b[0m")).unwrap_or(line)
}
