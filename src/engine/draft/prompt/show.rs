//! Choosing the lines of the targets that one request shows.

use std::ops::Range;
use std::sync::Arc;

use crate::diff;
use crate::engine::draft::working::WorkingText;
use crate::engine::need::Asked;
use crate::material::{Lines, Query, Source, View};

/// The lines on each side of a single line that the caller named.
const AROUND_A_LINE: usize = 15;
/// The lines on each side of a change, or of where an edit went wrong.
const AROUND_A_CHANGE: usize = 5;
/// Most changes need an import.
const TOP: Lines = Lines { first: 1, last: 25 };

/// A target as it now stands, and the parts of it that matter.
pub struct Subject {
    pub source: Arc<Source>,
    /// Where the last reply went wrong.
    urgent: Vec<Lines>,
    named: Vec<Lines>,
    changed: Vec<Lines>,
}

impl Subject {
    /// `named` counts the lines of the original, and `urgent` those of the draft.
    pub fn new(target: &WorkingText, named: &[Lines], urgent: impl Iterator<Item = Lines>) -> Self {
        let hunks = target.draft.as_ref().map_or_else(Vec::new, |draft| {
            diff::hunks(&target.original().lines().collect::<Vec<_>>(), &draft.lines().collect::<Vec<_>>())
        });
        let moved = |line: usize| match hunks.iter().rfind(|(removed, _)| removed.end < line) {
            Some((removed, added)) => (line - removed.end).saturating_add(added.end),
            None => line,
        };
        let named =
            named.iter().map(|lines| if lines.count() == 1 { lines.widened(AROUND_A_LINE) } else { *lines });
        let around =
            |lines: &Range<usize>| Lines { first: lines.start + 1, last: lines.end }.widened(AROUND_A_CHANGE);
        Self {
            source: Source::new(&target.name, target.current()),
            urgent: urgent.map(|lines| lines.widened(AROUND_A_CHANGE)).collect(),
            named: named.map(|lines| Lines { first: moved(lines.first), last: moved(lines.last) }).collect(),
            changed: hunks.iter().map(|(_, added)| around(added)).collect(),
        }
    }
}

/// Whether every subject fits whole. If not, the view is of no further use.
pub fn whole(view: &mut View, subjects: &[Subject]) -> bool {
    subjects.iter().all(|subject| view.show(&subject.source, Lines::ALL))
}

/// Fills the view in order of need, so that what is least needed is what does not fit.
pub fn in_part(view: &mut View, subjects: &[Subject], asked: &Asked, query: &Query) {
    view.within(view.left() / 3, |view| ranges(view, subjects, |subject| &subject.urgent));
    // What the child asked for must not crowd out all that it saw when it asked.
    view.within(view.left() / 4, |view| {
        for subject in subjects {
            for lines in subject.changed.iter().chain(&subject.named) {
                view.show(&subject.source, *lines);
            }
        }
    });
    asked.serve(view);
    ranges(view, subjects, |subject| &subject.named);
    ranges(view, subjects, |subject| &subject.changed);

    let mut rest: Vec<_> = subjects.iter().collect();
    rest.sort_by_key(|subject| subject.source.text().len());
    let mut unguided = Vec::new();
    for (at, subject) in rest.iter().enumerate() {
        let waiting = unguided.len() + rest[at + 1..].iter().filter(|other| other.named.is_empty()).count();
        let is_whole =
            view.within(view.left() / (waiting + 1), |view| view.show(&subject.source, Lines::ALL));
        if !is_whole && subject.named.is_empty() {
            unguided.push(Arc::clone(&subject.source));
        }
    }
    let share = view.left() / unguided.len().max(1);
    for source in &unguided {
        view.outline(source, share / 3);
        view.within(share / 12, |view| view.show_start(source, TOP));
    }
    view.excerpts(query, &unguided, usize::MAX);
}

/// Shares the room among the ranges. The small go first, and leave what they do not use to the large.
fn ranges(view: &mut View, subjects: &[Subject], of: impl Fn(&Subject) -> &Vec<Lines>) {
    let mut all: Vec<_> = subjects
        .iter()
        .flat_map(|subject| of(subject).iter().map(|lines| (&subject.source, *lines)))
        .collect();
    all.sort_by_key(|(source, lines)| source.slice(*lines).len());
    for (at, (source, lines)) in all.iter().enumerate() {
        view.within(view.left() / (all.len() - at), |view| view.show_start(source, *lines));
    }
}
