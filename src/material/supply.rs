//! Answering a child's entries within the room of one request.

use std::sync::Arc;

use regex::Regex;

use super::attachment::printable;
use super::{Lines, Source, View};
use crate::text::{count, figure, units};

/// The lines on each side of a match.
pub(super) const CONTEXT: usize = 3;
/// How much of a definition comes with a match on its first line.
const DEFINITION_LINES: usize = 80;
const MAX_MATCHES: usize = 300;
/// Held back to say what did not fit.
const NOTE_ROOM: usize = 120;

/// What one entry came to.
pub enum Supply {
    File(Arc<Source>),
    Range(Arc<Source>, Lines),
    Matches {
        typed: String,
        files: Vec<Matches>,
        has_more: bool,
    },
    /// The files of a folder or a glob, as it was typed.
    Names(String, Vec<String>),
    /// Why there is nothing to show.
    Words(String),
}

/// The lines of one text that match a search.
pub struct Matches {
    pub(super) source: Arc<Source>,
    pub(super) lines: Vec<usize>,
}

impl Matches {
    pub(super) fn find(source: Arc<Source>, regex: &Regex) -> Option<Self> {
        let numbered = source.text().lines().zip(1..);
        let lines: Vec<_> =
            numbered.filter(|(line, _)| regex.is_match(line)).map(|(_, number)| number).collect();
        (!lines.is_empty()).then_some(Self { source, lines })
    }
}

impl View {
    /// Shares the room among the entries. The small go first, and leave what they do not use to the large.
    pub fn supply(&mut self, supplies: &[Supply]) {
        let mut by_size: Vec<_> = supplies.iter().collect();
        by_size.sort_by_cached_key(|supply| supply.rough_size());
        for (at, supply) in by_size.iter().enumerate() {
            let share = self.left() / (by_size.len() - at);
            if let Some(note) = self.within(share.saturating_sub(NOTE_ROOM), |view| supply.show(view)) {
                self.note(&printable(&note));
            }
        }
    }
}

impl Supply {
    /// Shows a file or a range whole, or not at all.
    pub fn show_if_it_fits(&self, view: &mut View) -> bool {
        match self {
            Self::File(source) => view.show(source, Lines::ALL),
            Self::Range(source, lines) => view.show(source, *lines),
            _ => false,
        }
    }

    fn rough_size(&self) -> usize {
        match self {
            Self::File(source) => source.text().len(),
            Self::Range(source, lines) => source.slice(*lines).len(),
            Self::Matches { files, .. } => files.iter().map(|file| 400 * file.lines.len()).sum(),
            Self::Names(_, names) => names.iter().map(String::len).sum(),
            Self::Words(_) => 0,
        }
    }

    /// Returns what the child should be told besides.
    fn show(&self, view: &mut View) -> Option<String> {
        match self {
            Self::Words(words) => Some(words.clone()),
            _ if self.show_if_it_fits(view) => None,
            Self::File(source) => {
                view.outline(source, usize::MAX);
                Some(format!("{} is too large to show whole: ask for ranges of it.", source.name()))
            }
            Self::Range(source, lines) => {
                view.outline_of(source, *lines, view.left() / 5);
                let next = view.show_start(source, *lines).map_or(lines.first, |shown| shown.last + 1);
                Some(format!("There was no room for {} from line {next} on.", source.name()))
            }
            Self::Matches { typed, files, has_more } => {
                let total: usize = files.iter().map(|file| file.lines.len()).sum();
                let shown = show_matches(view, files);
                let over = if *has_more { "over " } else { "" };
                (shown < total || *has_more).then(|| {
                    format!(
                        "{typed} matches {over}{}, and {} are shown.",
                        count(total, "line"),
                        figure(shown)
                    )
                })
            }
            Self::Names(typed, names) => {
                let mut list = format!("{typed} has {}:", count(names.len(), "file"));
                let mut left = view.left();
                for name in names {
                    let Some(rest) = left.checked_sub(units(name) + 1) else { return Some(list + " …") };
                    left = rest;
                    list.extend([" ", name]);
                }
                Some(list)
            }
        }
    }
}

/// Shows the matching lines, then the definitions that they start, then the context of the others.
/// Returns how many are shown.
fn show_matches(view: &mut View, files: &[Matches]) -> usize {
    let mut matches = Vec::new();
    for Matches { source, lines } in files {
        let headings = source.headings();
        for (nth, &line) in lines.iter().enumerate() {
            let heading = headings.binary_search_by_key(&line, |heading| heading.block.first).ok();
            matches.push((source, line, heading.map(|at| headings[at].block), nth));
        }
    }
    // Definitions lead, and one file with many matches does not crowd out the others.
    matches.sort_by_key(|(_, _, definition, nth)| (definition.is_none(), nth / 5));
    matches.truncate(MAX_MATCHES);
    view.within(view.left() / 3 * 2, |view| {
        matches.retain(|(source, line, ..)| view.show(source, Lines::one(*line)));
    });
    for (source, line, definition, _) in &matches {
        let last = definition.map(|block| block.last.min(line + DEFINITION_LINES));
        if let Some(last) = last {
            view.show(source, Lines { first: *line, last });
        }
        view.show(source, Lines::one(*line).widened(CONTEXT));
    }
    matches.len()
}
