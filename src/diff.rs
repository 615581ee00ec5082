//! Two texts compared line by line, whatever their line ends.

use imara_diff::{Algorithm, Diff, InternedInput};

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
