//! Two texts compared line by line, whatever their line ends.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::text::{count, units};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// With the line's index in the old text.
    Kept(usize),
    Removed,
    Added,
}

/// Every line of either text, in order and without its end.
pub fn changes<'a>(old: &'a str, new: &'a str) -> Vec<(Change, &'a str)> {
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(new.lines());
    let diff = Diff::compute(Algorithm::Myers, &input);

    let mut old_lines = (0..).zip(old.lines()).peekable();
    let mut changes = Vec::new();
    let removed = |(at, _): &(u32, &str)| diff.is_removed(*at);
    for (at, line) in (0..).zip(new.lines()) {
        while let Some((_, line)) = old_lines.next_if(removed) {
            changes.push((Change::Removed, line));
        }
        let kept = old_lines.next_if(|_| !diff.is_added(at));
        changes.push((kept.map_or(Change::Added, |(at, _)| Change::Kept(at as usize)), line));
    }
    changes.extend(old_lines.map(|(_, line)| (Change::Removed, line)));
    changes
}

/// The runs of lines that differ, each as what `old` has there and what `new` has.
pub fn hunks(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let lines = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (lines(hunk.before), lines(hunk.after))).collect()
}

/// A unified diff of named texts, old and new, in about `room` units. It counts the lines that it leaves out.
pub fn abridged(files: &[(&str, &str, &str)], room: usize) -> String {
    const COUNT_ROOM: usize = 30;
    let mut diffs: Vec<_> = files.iter().map(|(name, old, new)| (*name, unified(old, new), 0)).collect();
    diffs.retain(|(_, lines, _)| !lines.is_empty());
    let header = |name: &str| if files.len() > 1 { format!("--- {name}\n") } else { String::new() };

    // A line of each file in turn, so that a large change does not hide a small one.
    let mut left = room.saturating_sub(COUNT_ROOM);
    for at in 0.. {
        let mut has_grown = false;
        for (name, lines, kept) in diffs.iter_mut().filter(|(_, lines, kept)| *kept == at && at < lines.len())
        {
            let size = units(&lines[at]) + if at == 0 { units(&header(name)) } else { 0 };
            if size <= left {
                (left, *kept, has_grown) = (left - size, at + 1, true);
            }
        }
        if !has_grown {
            break;
        }
    }
    let mut text = String::new();
    for (name, lines, kept) in diffs.iter().filter(|(.., kept)| *kept > 0) {
        text += &(header(name) + &lines[..*kept].concat());
    }
    let left_out =
        diffs.iter().flat_map(|(_, lines, kept)| &lines[*kept..]).filter(|line| line.starts_with(['+', '-']));
    match left_out.count() {
        0 => text,
        lines => format!("{text}… {}", count(lines, "more changed line")),
    }
}

/// Each line with its sign and its end. There is no context.
fn unified(old: &str, new: &str) -> Vec<String> {
    const MAX_LINE: usize = 200;
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let signed = |sign: char, line: &str| {
        // Nothing within a line may seem to start another.
        let breaks = |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}');
        let start: String = line.chars().take(MAX_LINE).collect();
        let cut = if start.len() < line.len() { "…" } else { "" };
        format!("{sign}{}{cut}\n", start.replace(breaks, "\u{FFFD}"))
    };
    let mut lines = Vec::new();
    for (removed, added) in hunks(&old, &new) {
        lines.push(format!("@@ -{} +{} @@\n", removed.start + 1, added.start + 1));
        lines.extend(old[removed].iter().map(|line| signed('-', line)));
        lines.extend(new[added].iter().map(|line| signed('+', line)));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn both_texts_can_be_read_back(old in "([abc]?\r?\n){0,12}", new in "([abc]?\n){0,12}") {
            let changes = changes(&old, &new);
            let without = |other| changes.iter().filter(move |(change, _)| *change != other).map(|(_, line)| *line);
            assert!(without(Change::Added).eq(old.lines()));
            assert!(without(Change::Removed).eq(new.lines()));
        }
    }
}
