//! An edit, cut down to the lines that it changes. What it only quotes stays as the file has it.

use std::ops::Range;

use super::Edit;
use super::find::{Alignment, Index, filled, is_blank};
use super::indent::{Reindent, indent};
use crate::diff;

const MAX_WITHIN_LINES: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub lines: Range<usize>,
    pub with: Vec<String>,
}

/// How faithfully a place was quoted, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// Shifted left, or with other trailing space. Models do that so often that it is as likely as `Exact`.
    Habitual,
    Loose,
    WithinLine,
}

/// One place where an edit could go.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub quoted: Range<usize>,
    pub fit: Fit,
    /// `None` if the new lines' indentation cannot be told.
    pub splices: Option<Vec<Splice>>,
}

impl Candidate {
    pub fn at(index: &Index, edit: &Edit, alignment: &Alignment) -> Self {
        let quoted = alignment[0].start..alignment[alignment.len() - 1].end;
        let real = |at: usize| index.lines[alignment[at].clone()].first().copied().unwrap_or_default();
        let pairs: Vec<_> =
            edit.search.iter().enumerate().map(|(at, line)| (line.as_str(), real(at))).collect();
        let same_lines = quoted.len() == pairs.len() && alignment.iter().all(|lines| !lines.is_empty());
        let indents: Vec<_> = pairs
            .iter()
            .filter(|(line, _)| !is_blank(line))
            .map(|(line, real)| (indent(line), indent(real)))
            .collect();
        let written: Vec<_> = filled(&edit.replace).map(indent).collect();
        let rule = Reindent::between(&indents, &written);

        let fit = if same_lines && pairs.iter().all(|(line, real)| line == real) {
            Fit::Exact
        } else if same_lines
            && pairs.iter().all(|(line, real)| line.trim() == real.trim())
            && rule.as_ref().is_some_and(Reindent::is_shift_to_the_right)
        {
            Fit::Habitual
        } else {
            Fit::Loose
        };
        let trailing = |line: &str| line.len() - line.trim_end().len();
        let misquotes_ends =
            pairs.iter().any(|(line, real)| trailing(line) != trailing(real) && line.trim() == real.trim());
        let rule = rule.filter(|rule| !rule.may_not_hold_for(&written));
        let splices = rule.and_then(|rule| splices(edit, alignment, &rule, misquotes_ends));
        Self { quoted, fit, splices }
    }

    /// The places where a one-line edit quotes only a part of a line, unless there are too many to choose from.
    pub fn within_lines(index: &Index, edit: &Edit) -> Vec<Self> {
        let ([search], [replace]) = (&edit.search[..], &edit.replace[..]) else { return Vec::new() };
        let (search, replace) = (search.trim(), replace.trim());
        let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '.' | '-');
        let mut found = Vec::new();
        if search.is_empty() || replace.is_empty() {
            return found;
        }
        for start in memchr::memmem::find_iter(index.text.as_bytes(), search) {
            let (at, column) = index.position(start);
            let (line, end) = (index.lines[at], column + search.len());
            let (before, after) = (&line[..column], &line[end..]);
            let cuts_a_name = (before.ends_with(is_name) && search.starts_with(is_name))
                || (after.starts_with(is_name) && search.ends_with(is_name));
            if !cuts_a_name && line.trim() != search {
                let splice = Splice { lines: at..at + 1, with: vec![format!("{before}{replace}{after}")] };
                found.push(Self { quoted: at..at + 1, fit: Fit::WithinLine, splices: Some(vec![splice]) });
            }
            // Each holds a copy of its line, which may be a whole minified file.
            if found.len() > MAX_WITHIN_LINES {
                return Vec::new();
            }
        }
        found
    }
}

/// If the child `misquotes_ends`, trailing space alone changes no line.
fn splices(edit: &Edit, alignment: &Alignment, rule: &Reindent, misquotes_ends: bool) -> Option<Vec<Splice>> {
    let [search, replace] = [&edit.search, &edit.replace].map(|lines| {
        lines.iter().map(|line| if misquotes_ends { line.trim_end() } else { line }).collect::<Vec<_>>()
    });
    let pads_every_line = misquotes_ends && filled(&edit.replace).all(|line| line.ends_with(' '));
    let mut splices = Vec::new();
    for (removed, added) in diff::hunks(&search, &replace) {
        let lines = if removed.is_empty() {
            let at = removed.start.checked_sub(1).map_or(alignment[0].start, |above| alignment[above].end);
            at..at
        } else {
            alignment[removed.start].start..alignment[removed.end - 1].end
        };
        let written =
            edit.replace[added].iter().map(|line| if pads_every_line { line.trim_end() } else { line });
        let reindented =
            written.map(|line| if is_blank(line) { Some(line.into()) } else { rule.apply(line) });
        splices.push(Splice { lines, with: reindented.collect::<Option<_>>()? });
    }
    Some(splices)
}

/// `splices` are in order and do not overlap. A text keeps its final newline, or its lack of one.
pub fn spliced<'a>(index: &Index, splices: impl IntoIterator<Item = &'a Splice>) -> String {
    let mut lines = Vec::with_capacity(index.lines.len());
    let mut next = 0;
    for splice in splices {
        lines.extend(&index.lines[next..splice.lines.start]);
        lines.extend(splice.with.iter().map(String::as_str));
        next = splice.lines.end;
    }
    lines.extend(&index.lines[next..]);
    if index.text.is_empty() || index.text.ends_with('\n') {
        lines.push("");
    }
    lines.join("\n")
}
