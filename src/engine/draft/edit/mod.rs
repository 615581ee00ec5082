//! Applying a reply's edits to one text: all of them, each in the one place that it can mean, or none.
//!
//! Texts have plain line ends here, and lines count from 0.

mod find;
mod indent;
mod place;
mod repair;
mod splice;
#[cfg(test)]
mod tests;

use std::ops::Range;

use find::{Index, filled};
pub use repair::apply_to_draft;
use splice::{Candidate, Splice, spliced};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edit {
    pub search: Vec<String>,
    pub replace: Vec<String>,
    /// Where a diff says that `search` starts. Models often get that wrong.
    pub line: Option<usize>,
    /// Set by a diff that adds or removes the newline at the end of the file.
    pub final_newline: Option<bool>,
}

/// An edit that could not be applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Miss {
    /// The first line that it quotes.
    pub opening: String,
    pub cause: Cause,
    /// The lines that would help the child to correct it.
    pub places: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    NothingQuoted,
    /// With the first of its lines that is nowhere in the text.
    NotFound {
        unknown: Option<String>,
    },
    Ambiguous,
    /// It fits the draft, but may have been written for the original.
    QuotesOriginal,
    Indentation,
    Overlap,
}

/// An edit and where it goes.
struct Placed<'a> {
    edit: &'a Edit,
    quoted: Range<usize>,
    splices: Vec<Splice>,
}

impl Miss {
    fn new(edit: &Edit, cause: Cause, places: impl IntoIterator<Item = Range<usize>>) -> Self {
        let opening = filled(&edit.search).next().unwrap_or_default().into();
        Self { opening, cause, places: places.into_iter().collect() }
    }
}

/// Whether the text has a place for this edit.
pub fn fits(text: &str, edit: &Edit) -> bool {
    !place::likeliest(&Index::new(text), edit, &[]).is_empty()
}

/// Edits are placed in the text as the child saw it, so their order does not matter. One that is not found there
/// may quote what the others wrote. `shown` holds the lines that the child saw.
pub fn apply(text: &str, edits: &[Edit], shown: &[Range<usize>]) -> Result<String, Vec<Miss>> {
    let index = Index::new(text);
    let (placed, not_found, mut misses) = place_all(&index, edits, shown);
    misses.extend(may_quote_another(&placed));
    let mut edited = match in_order(&placed) {
        Ok(splices) => spliced(&index, splices),
        Err(overlap) => {
            misses.push(overlap);
            return Err(misses);
        }
    };
    for edit in not_found {
        let current = Index::new(&edited);
        match &place::likeliest(&current, edit, &[])[..] {
            [Candidate { splices: Some(splices), .. }] => edited = spliced(&current, splices),
            _ => misses.push(place::miss(&index, edit, &[])),
        }
        // The child is told of a few, and each costs a pass over the text.
        if misses.len() >= MAX_MISSES {
            break;
        }
    }
    if misses.is_empty() { Ok(with_final_newline(edited, edits)) } else { Err(misses) }
}

pub const MAX_MISSES: usize = 3;

/// Returns the edits that have a place, those that match nowhere, and those that match but cannot be applied.
fn place_all<'a>(
    index: &Index,
    edits: &'a [Edit],
    shown: &[Range<usize>],
) -> (Vec<Placed<'a>>, Vec<&'a Edit>, Vec<Miss>) {
    let found: Vec<_> = edits.iter().map(|edit| place::likeliest(index, edit, shown)).collect();
    let is_at_its_line = |edit: &Edit, place: &Candidate| {
        edit.line == Some(place.quoted.start) && place.fit == splice::Fit::Exact
    };
    let lines_are_right = (edits.iter().zip(&found))
        .all(|(edit, places)| places.iter().any(|place| is_at_its_line(edit, place)));

    let (mut placed, mut not_found, mut misses) = (Vec::new(), Vec::new(), Vec::new());
    for (edit, mut places) in edits.iter().zip(found) {
        if index.text.trim().is_empty() && filled(&edit.search).next().is_none() {
            let splice = Splice { lines: 0..index.lines.len(), with: edit.replace.clone() };
            placed.push(Placed { edit, quoted: splice.lines.clone(), splices: vec![splice] });
            continue;
        }
        if lines_are_right {
            places.retain(|place| is_at_its_line(edit, place));
        }
        // The same edit, given once for each of its places, leaves nothing to choose.
        let is_settled =
            places.len() == 1 || places.len() == edits.iter().filter(|other| *other == edit).count();
        if places.is_empty() {
            not_found.push(edit);
        } else if is_settled && places.iter().all(|place| place.splices.is_some()) {
            let settle = |place: Candidate| Placed {
                edit,
                quoted: place.quoted,
                splices: place.splices.unwrap_or_default(),
            };
            placed.extend(places.into_iter().map(settle));
        } else {
            misses.push(place::miss(index, edit, &places));
        }
    }
    (placed, not_found, misses)
}

/// An edit that fits the text, but also what an earlier edit wrote. Moving or swapping lines is like that too, but
/// nobody writes lines only to take them back.
fn may_quote_another(placed: &[Placed]) -> Option<Miss> {
    for (at, earlier) in placed.iter().enumerate() {
        let [quoted, written] = [&earlier.edit.search, &earlier.edit.replace].map(|lines| lines.join("\n"));
        let [quoted, written] = [Index::new(&quoted), Index::new(&written)];
        for later in &placed[at + 1..] {
            let Edit { search, replace, .. } = later.edit;
            let takes_back = replace.is_empty() || *replace == earlier.edit.search;
            if !takes_back && written.find(search).next().is_some() && quoted.find(search).next().is_none() {
                return Some(Miss::new(
                    later.edit,
                    Cause::Ambiguous,
                    [earlier.quoted.clone(), later.quoted.clone()],
                ));
            }
        }
    }
    None
}

/// Edits may quote the same lines, but not change them in different ways.
fn in_order<'a>(placed: &'a [Placed]) -> Result<Vec<&'a Splice>, Miss> {
    let mut splices: Vec<_> =
        placed.iter().flat_map(|placed| placed.splices.iter().map(move |splice| (splice, placed))).collect();
    splices.sort_by_key(|(splice, placed)| (splice.lines.start, splice.lines.end, placed.quoted.start));
    splices.dedup_by_key(|(splice, _)| *splice);
    for ((above, first), (below, second)) in splices.iter().zip(splices.iter().skip(1)) {
        // Two insertions at one point have an order only if one quotes lines further up.
        let is_unordered = above.lines == below.lines
            && first.quoted.start == second.quoted.start
            && first.edit != second.edit;
        if below.lines.start < above.lines.end || is_unordered {
            return Err(Miss::new(second.edit, Cause::Overlap, [second.quoted.clone()]));
        }
    }
    Ok(splices.into_iter().map(|(splice, _)| splice).collect())
}

fn with_final_newline(mut text: String, edits: &[Edit]) -> String {
    match edits.iter().find_map(|edit| edit.final_newline) {
        Some(true) if !text.is_empty() && !text.ends_with('\n') => text.push('\n'),
        Some(false) if text.ends_with('\n') => _ = text.pop(),
        _ => {}
    }
    text
}
