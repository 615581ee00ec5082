//! Choosing the one place that an edit means, or none.

use std::ops::Range;

use once_cell::sync::Lazy;
use regex::Regex;

use super::find::{Index, filled, is_blank};
use super::indent::indent;
use super::splice::{Candidate, Fit};
use super::{Cause, Edit, Miss};
use crate::text::regex;

/// An edit that fits more places than this is ambiguous, whatever was shown.
const MAX_CANDIDATES: usize = 5_000;

static LINE_NUMBER: Lazy<Regex> = Lazy::new(|| regex(r"^\s*L?([0-9]+)(?:\s?[|:│→]|\t| |$)"));

/// The places that an edit is equally likely to mean. `shown` holds the lines that the child saw.
pub fn likeliest(index: &Index, edit: &Edit, shown: &[Range<usize>]) -> Vec<Candidate> {
    let mut all = candidates(index, edit);
    if all.is_empty() {
        // Whether a space after the number belongs to the line shows in how well it fits, or in its odd indentation.
        let readings = [unnumbered(edit, ""), unnumbered(edit, " ")].into_iter().flatten().map(|edit| {
            let is_odd = filled(&edit.search).any(|line| indent(line).len() % 2 == 1);
            (candidates(index, &edit), is_odd)
        });
        let best_fit = |found: &[Candidate]| {
            found.iter().map(|candidate| candidate.fit).min().unwrap_or(Fit::WithinLine)
        };
        all = readings.min_by_key(|(found, is_odd)| (best_fit(found), *is_odd)).unwrap_or_default().0;
    }
    if all.is_empty() {
        all.extend(across_dots(index, edit));
    }
    if all.len() > MAX_CANDIDATES {
        return all;
    }
    let was_shown = |candidate: &Candidate| {
        shown.iter().any(|lines| lines.start <= candidate.quoted.start && candidate.quoted.end <= lines.end)
    };
    // A child copies what it sees. But an unseen place that fits better is too much of a coincidence.
    let best_shown = all.iter().filter(|candidate| was_shown(candidate)).map(|candidate| candidate.fit).min();
    let best = best_shown.or_else(|| all.iter().map(|candidate| candidate.fit).min()).unwrap_or(Fit::Exact);
    all.retain(|candidate| {
        let is_rival = candidate.fit <= best.max(Fit::Habitual);
        candidate.fit < best || (is_rival && (best_shown.is_none() || was_shown(candidate)))
    });
    all
}

/// Why there is not exactly one usable place among these.
pub fn miss(index: &Index, edit: &Edit, candidates: &[Candidate]) -> Miss {
    let quoted = candidates.iter().map(|candidate| candidate.quoted.clone());
    match candidates {
        [] if filled(&edit.search).next().is_none() => Miss::new(edit, Cause::NothingQuoted, []),
        [] => {
            let unknown = index.first_missing(&edit.search).map(Into::into);
            Miss::new(edit, Cause::NotFound { unknown }, index.closest(&edit.search))
        }
        [_] => Miss::new(edit, Cause::Indentation, quoted),
        _ => Miss::new(edit, Cause::Ambiguous, quoted),
    }
}

fn candidates(index: &Index, edit: &Edit) -> Vec<Candidate> {
    let whole_lines = index.find(&edit.search).map(|alignment| {
        let candidate = Candidate::at(index, edit, &alignment);
        if candidate.splices.is_some() {
            return candidate;
        }
        let margin = index.lines.get(alignment[0].start).map_or("", |line| indent(line));
        Candidate { fit: candidate.fit, ..Candidate::at(index, &with_margin(edit, margin), &alignment) }
    });
    whole_lines.chain(Candidate::within_lines(index, edit)).take(MAX_CANDIDATES + 1).collect()
}

/// For a child that began to copy at the first word of the first line.
fn with_margin(edit: &Edit, margin: &str) -> Edit {
    let mut edit = edit.clone();
    if filled(&edit.search).count() > 1 && indent(&edit.search[0]).is_empty() {
        for first in [edit.search.first_mut(), edit.replace.first_mut()].into_iter().flatten() {
            if !is_blank(first) && indent(first).is_empty() {
                first.insert_str(0, margin);
            }
        }
    }
    edit
}

/// The edit without the line numbers that it copied, and the `gap` after each.
fn unnumbered(edit: &Edit, gap: &str) -> Option<Edit> {
    let numbers = filled(&edit.search).map(|line| LINE_NUMBER.captures(line)?[1].parse::<usize>().ok());
    let numbers: Vec<_> = numbers.collect::<Option<_>>()?;
    let separator = LINE_NUMBER.find(filled(&edit.search).next()?)?.as_str().chars().last()?;
    let strip = |line: &String| match LINE_NUMBER.find(line) {
        // A new line may start with a number of its own.
        Some(number) if number.as_str().ends_with(separator) || !number.as_str().ends_with([' ', ':']) => {
            let rest = &line[number.end()..];
            rest.strip_prefix(gap).unwrap_or(rest).to_owned()
        }
        _ => line.clone(),
    };
    numbers.is_sorted_by(|above, below| above < below).then(|| Edit {
        search: edit.search.iter().map(strip).collect(),
        replace: edit.replace.iter().map(strip).collect(),
        ..edit.clone()
    })
}

/// An edit that skips lines with the same `...` on both sides. Each part that changes must have one place.
fn across_dots(index: &Index, edit: &Edit) -> Option<Candidate> {
    let is_dots = |line: &String| {
        let marks = line.split(char::is_alphanumeric).next().unwrap_or_default();
        let is_spread = marks.ends_with("...") && marks.len() < line.len();
        (marks.contains("...") || marks.contains('…')) && !is_spread
    };
    let [search, replace] =
        [&edit.search, &edit.replace].map(|lines| lines.split(is_dots).collect::<Vec<_>>());
    if search.len() == 1 || search.len() != replace.len() {
        return None;
    }
    let mut parts: Vec<Candidate> = Vec::new();
    for (search, replace) in search.into_iter().zip(replace) {
        if search == replace && filled(search).next().is_none() {
            continue;
        }
        let part = Edit { search: search.into(), replace: replace.into(), ..Edit::default() };
        let start = parts.last().map_or(0, |above| above.quoted.end);
        let mut places = index.find(search).filter(|alignment| alignment[0].start >= start);
        parts.push(Candidate::at(index, &part, &places.next()?));
        if search != replace && places.next().is_some() {
            return None;
        }
    }
    let quoted = parts.first()?.quoted.start..parts.last()?.quoted.end;
    let splices: Option<Vec<_>> = parts.into_iter().map(|part| part.splices).collect();
    Some(Candidate { quoted, fit: Fit::Loose, splices: splices.map(|splices| splices.concat()) })
}
