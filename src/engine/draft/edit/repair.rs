//! Edits to a draft. A child that repairs one sometimes quotes the original, as if nothing had been applied.

use std::ops::Range;

use super::find::Index;
use super::splice::{Splice, spliced};
use super::{Cause, Edit, Miss, Placed, apply, in_order, place, place_all, with_final_newline};
use crate::diff;

/// Edits that quote the original replace what the draft did to those lines, and leave the rest of it standing.
pub fn apply_to_draft(
    original: &str,
    draft: &str,
    edits: &[Edit],
    shown: &[Range<usize>],
) -> Result<String, Vec<Miss>> {
    if draft == original {
        return apply(draft, edits, shown);
    }
    let (before, now) = (Index::new(original), Index::new(draft));
    let hunks = diff::hunks(&before.lines, &now.lines);
    let applied = apply(draft, edits, shown);
    let misses = match applied {
        Ok(text) => match edits.iter().find_map(|edit| doubt(edit, &before, &now, &hunks)) {
            None => return Ok(text),
            Some(miss) => vec![miss],
        },
        Err(misses) => misses,
    };

    let (placed, not_found, others) = place_all(&before, edits, &[]);
    let Ok(mut splices) = in_order(&placed) else { return Err(misses) };
    // What is ambiguous in the draft stays so.
    let is_ambiguous = edits.iter().any(|edit| place::likeliest(&now, edit, shown).len() > 1);
    if is_ambiguous || !not_found.is_empty() || !others.is_empty() {
        return Err(misses);
    }
    let mut kept = Vec::new();
    for (removed, added) in hunks {
        let covers = |edit: &Placed| edit.quoted.start <= removed.start && removed.end <= edit.quoted.end;
        let is_redone = |edit: &Placed| {
            let is_at_an_edge = removed.is_empty() && !overlap(&edit.quoted, &removed);
            covers(edit)
                && (!is_at_an_edge || edit.splices.iter().any(|splice| touch(&splice.lines, &removed)))
        };
        if placed.iter().any(is_redone) {
            continue;
        }
        if placed.iter().any(|edit| overlap(&edit.quoted, &removed)) {
            return Err(misses);
        }
        kept.push(Splice {
            lines: removed,
            with: now.lines[added].iter().map(ToString::to_string).collect(),
        });
    }
    splices.extend(&kept);
    splices.sort_by_key(|splice| (splice.lines.start, splice.lines.end));
    Ok(with_final_newline(spliced(&before, splices), edits))
}

/// An edit that fits the draft may still be meant for the original.
fn doubt(edit: &Edit, before: &Index, now: &Index, hunks: &[(Range<usize>, Range<usize>)]) -> Option<Miss> {
    let places = |index: &Index, lines| -> Vec<Range<usize>> {
        index.find(lines).map(|found| found[0].start..found[found.len() - 1].end).collect()
    };
    let here = places(now, &edit.search);
    let is_drafted = |lines: &Range<usize>| hunks.iter().any(|(_, added)| overlap(added, lines));
    let was_changed = |lines: &Range<usize>| hunks.iter().any(|(removed, _)| overlap(removed, lines));

    // The lines that it means may be gone, and have left a twin behind.
    let has_lost_twin = !here.iter().all(is_drafted) && places(before, &edit.search).iter().any(was_changed);
    // An insertion that is sent again still fits, and would be made twice.
    let is_made_already = places(now, &edit.replace).iter().any(|made| {
        is_drafted(made) && here.iter().any(|at| made.start <= at.start && at.end <= made.end && at != made)
    });
    (has_lost_twin || is_made_already).then(|| Miss::new(edit, Cause::QuotesOriginal, here))
}

/// An empty range overlaps one that it lies strictly within.
fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn touch(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start <= b.end && b.start <= a.end
}
