//! A draft as a person sees it: its files, their diff and its checks. All of it is masked, and bounded.

use serde::Serialize;

use crate::diff;
use crate::engine::shell::output::head;
use crate::text::units;

/// For all files together.
const MAX_LINES: usize = 600;
const MAX_LINE_CHARS: usize = 240;

#[derive(Debug, Serialize)]
pub struct Change {
    /// Only those that differ.
    pub files: Vec<ChangedFile>,
    /// As they last ran. Empty if they never judged the draft.
    pub checks: Vec<Check>,
}

/// A target before and after, both masked.
pub struct Versions<'a> {
    pub name: &'a str,
    pub before: Option<&'a str>,
    pub after: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangedFile {
    pub path: String,
    pub is_new: bool,
    pub added: usize,
    pub removed: usize,
    #[serde(skip)]
    pub added_chars: usize,
    /// These may hold fewer lines than were changed.
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Serialize)]
pub struct Hunk {
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub command: String,
    pub outcome: CheckOutcome,
    /// Its end.
    pub output: String,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "name", rename_all = "kebab-case")]
pub enum CheckOutcome {
    Passed,
    /// It passed, but does so on broken files too.
    Blind,
    Failed {
        code: i64,
    },
    TimedOut,
    Killed,
    /// An earlier one failed.
    NotRun,
}

impl Change {
    pub fn new(targets: &[Versions], checks: Vec<Check>) -> Self {
        let mut files: Vec<_> = targets.iter().filter_map(Versions::compare).collect();
        // The smallest take their share first, so that a large change hides no small one.
        let mut by_size: Vec<_> = files.iter_mut().collect();
        by_size.sort_by_key(|file| file.added + file.removed);
        let mut room = MAX_LINES;
        for (files_left, file) in (1..=by_size.len()).rev().zip(by_size) {
            let share = (room / files_left).min(file.added + file.removed);
            file.keep_lines(share);
            room -= share;
        }
        Self { files, checks }
    }
}

impl Versions<'_> {
    /// `None` if nothing differs.
    pub fn compare(&self) -> Option<ChangedFile> {
        if self.before == Some(&self.after) {
            return None;
        }
        let [old, new] =
            [self.before.unwrap_or_default(), &self.after].map(|text| text.lines().collect::<Vec<_>>());
        let (path, is_new) = (self.name.into(), self.before.is_none());
        let mut file = ChangedFile { path, is_new, added: 0, removed: 0, added_chars: 0, hunks: Vec::new() };
        let shown =
            |lines: &[&str]| lines.iter().take(MAX_LINES).map(|line| head(line, MAX_LINE_CHARS)).collect();
        for (removed, added) in diff::hunks(&old, &new) {
            file.removed += removed.len();
            file.added += added.len();
            file.added_chars += new[added.clone()].iter().map(|line| units(line) + 1).sum::<usize>();
            file.hunks.push(Hunk { removed: shown(&old[removed]), added: shown(&new[added]) });
        }
        Some(file)
    }
}

impl ChangedFile {
    /// The hunk at which the room ends keeps the start of both its sides.
    fn keep_lines(&mut self, mut room: usize) {
        self.hunks.retain_mut(|Hunk { removed, added }| {
            removed.truncate(room - added.len().min(room / 2));
            added.truncate(room - removed.len());
            room -= removed.len() + added.len();
            removed.len() + added.len() > 0
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(word: &str, count: usize) -> String {
        (0..count).map(|number| format!("{word} {number}")).collect::<Vec<_>>().join("\n")
    }

    fn shown(file: &ChangedFile) -> (usize, usize) {
        let sizes = file.hunks.iter().map(|hunk| (hunk.removed.len(), hunk.added.len()));
        sizes.fold((0, 0), |sum, size| (sum.0 + size.0, sum.1 + size.1))
    }

    #[test]
    fn a_huge_change_is_counted_whole_and_hides_no_small_one() {
        let old = numbered("old", 50_000);
        let targets = [
            Versions { name: "huge", before: Some(&old), after: numbered("new", 40_000) },
            Versions { name: "same", before: Some("a\n"), after: "a\n".into() },
            Versions { name: "wide", before: None, after: "中".repeat(100_000) },
        ];
        let Change { files, .. } = Change::new(&targets, Vec::new());
        let [huge, wide] = &files[..] else { panic!("{} files", files.len()) };
        assert_eq!((huge.removed, huge.added, shown(huge)), (50_000, 40_000, (300, 299)));
        assert_eq!(wide.hunks[0].added, [format!("{}…", "中".repeat(MAX_LINE_CHARS))]);
    }

    proptest::proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn lines_are_left_out_only_when_the_room_is_full(
            texts in proptest::collection::vec(("([a-z]\n){0,300}", "([a-z]\n){0,300}"), 1..4),
        ) {
            let targets: Vec<_> =
                texts.iter().map(|(old, new)| Versions { name: "", before: Some(old), after: new.clone() }).collect();
            let Change { files, .. } = Change::new(&targets, Vec::new());
            let changed: usize = files.iter().map(|file| file.added + file.removed).sum();
            let kept: usize = files.iter().map(shown).map(|(removed, added)| removed + added).sum();
            assert_eq!(kept, changed.min(MAX_LINES));
        }
    }
}
