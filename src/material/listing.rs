//! The ranked list of a scope's files, with short outlines of the first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::attachment::printable;
use super::rank::Passage;
use super::{Lines, Source};
use crate::text::{figure, one_line, units};

/// The share of the room that names are sure of, before any outline: a child cannot ask for what it has not heard of.
const NAMES_PERCENT: usize = 70;
const MAX_OUTLINE_ENTRIES: usize = 12;
const MAX_FOLDERS: usize = 8;

/// `names` are all the files, best first, and `leading` the first few. `None` if not one name fits in `room`.
pub fn listing(
    names: &[String],
    leading: &[Arc<Source>],
    passages: &[Passage],
    room: usize,
) -> Option<String> {
    let heading = |listed: usize| {
        let share = if listed < names.len() { format!("{} of ", figure(listed)) } else { String::new() };
        format!(
            "Files that you may read, likeliest first ({share}{}), with LINE|definition:",
            figure(names.len())
        )
    };
    let mut left = room.checked_sub(units(&heading(names.len() - 1)))?;
    let mut unlisted = names.iter().map(|name| printable(name)).peekable();
    let mut rows: Vec<String> = Vec::new();
    let mut list_names = |rows: &mut Vec<String>, left: &mut usize, share: usize| {
        let floor = *left - share;
        while let Some(name) = unlisted.next_if(|name| *left - floor > units(name)) {
            *left -= units(&name) + 1;
            rows.push(name);
        }
    };
    let share = left / 100 * NAMES_PERCENT;
    list_names(&mut rows, &mut left, share);
    let folders = (rows.len() < names.len()).then(|| folders(names)).filter(|line| units(line) < left / 4);
    left -= folders.as_deref().map_or(0, units);

    // The nth entry of the first file comes before the first entry of a file that is n times further down.
    let mut entries = Vec::new();
    for source in leading {
        let Some(row) = names[..rows.len()].iter().position(|name| name == source.name()) else { break };
        let outline = short_outline(source, passages).into_iter().enumerate();
        entries.extend(outline.map(|(nth, entry)| ((nth + 1) * (row + 2), row, entry)));
    }
    entries.sort_by_key(|(turn, ..)| *turn);
    entries.retain(|(_, _, (_, text))| left.checked_sub(units(text)).map(|rest| left = rest).is_some());
    entries.sort_by_key(|(_, _, (line, _))| *line);
    for (_, row, (_, text)) in entries {
        rows[row] += &text;
    }
    let share = left;
    list_names(&mut rows, &mut left, share);
    (!rows.is_empty())
        .then(|| format!("{}\n{}{}", heading(rows.len()), rows.join("\n"), folders.unwrap_or_default()))
}

/// The lines and entries of the definitions around a file's best passages, and then of its outermost.
fn short_outline(source: &Source, passages: &[Passage]) -> Vec<(usize, String)> {
    let headings = source.headings();
    let own = passages.iter().filter(|passage| passage.source.name() == source.name());
    let around = own.filter_map(|passage| {
        headings.iter().rfind(|heading| heading.block.covers(Lines::one(passage.lines.first)))
    });
    let outermost = headings.iter().filter(|heading| heading.depth == 0 && heading.block.count() > 1);
    let mut entries: Vec<(usize, String)> = Vec::new();
    for heading in around.chain(outermost).filter(|heading| !heading.name(source).is_empty()) {
        let line = heading.block.first;
        if entries.iter().all(|(listed, _)| *listed != line) {
            entries.push((line, format!("  {line}|{}", one_line(heading.name(source), 40))));
        }
        if entries.len() == MAX_OUTLINE_ENTRIES {
            break;
        }
    }
    entries
}

/// The largest folders, two levels deep, with how many files each holds.
fn folders(names: &[String]) -> String {
    let mut sizes: BTreeMap<&str, usize> = BTreeMap::new();
    for name in names {
        if let Some((end, _)) = name.match_indices('/').take(2).last() {
            *sizes.entry(&name[..=end]).or_default() += 1;
        }
    }
    let mut sizes: Vec<_> = sizes.into_iter().collect();
    sizes.sort_by_key(|(_, files)| Reverse(*files));
    let largest: Vec<_> = sizes
        .iter()
        .take(MAX_FOLDERS)
        .map(|(name, files)| format!("{} ({files})", printable(name)))
        .collect();
    if largest.is_empty() { String::new() } else { format!("\nLargest folders: {}", largest.join(", ")) }
}
