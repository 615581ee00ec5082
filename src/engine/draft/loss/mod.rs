//! Whether a new text loses part of the old one by accident. Only form and size are judged, never wording.
//!
//! The thresholds were fitted to real commits, which should pass, and to abridged copies of them.

mod hunk;
mod line;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashSet;
use std::fmt;

use hunk::{Hunk, Remark, hunks};
use line::Form;
use words::{Bag, size};

use crate::text::{count, figure, one_line};

/// How a new text came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Made {
    /// Typed out from the top, so whatever is missing may have been forgotten.
    Whole,
    /// By edits, which quote every line that they remove.
    ByEdits,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Remarks, of which this is the first, stand where these many lines were.
    Abridged {
        remark: String,
        lines: usize,
        has_dots: bool,
    },
    Dropped {
        lines: usize,
        of: usize,
    },
    /// A check took back the change that it was to test.
    Undone,
}

pub fn of(old: &str, new: &str, made: Made) -> Option<Loss> {
    let hunks = hunks(old, new);
    let abridged: Vec<_> = hunks.iter().filter_map(|hunk| Some((stand_in(hunk, made)?, hunk))).collect();
    if let Some((first, _)) = abridged.first() {
        return Some(Loss::Abridged {
            remark: one_line(first.line, 80),
            lines: abridged.iter().map(|(_, hunk)| hunk.vanished.len()).sum(),
            has_dots: abridged.iter().any(|(remark, _)| remark.parts.form == Form::Ellipsis),
        });
    }
    let ends_lost = hunks.iter().map(|hunk| hunk.ends_lost).sum();
    (made == Made::Whole && drops_most(old, new, ends_lost)).then(|| {
        let kept: HashSet<_> = new.lines().map(str::trim).collect();
        let lines = old.lines().filter(|line| !kept.contains(line.trim())).count();
        Loss::Dropped { lines, of: old.lines().count() }
    })
}

/// For what a check, such as a formatter, made of a draft. A new file's `original` is empty.
pub fn of_rewrite(original: &str, draft: &str, rewritten: &str) -> Option<Loss> {
    of(draft, rewritten, Made::Whole).or_else(|| {
        let [before, drafted, after] = [original, draft, rewritten].map(|text| Bag::of([text]));
        let (added, removed) = (drafted.without(&before), before.without(&drafted));
        let not_added = added.without(&after.without(&before));
        let not_removed = removed.without(&before.without(&after));
        let mostly_undone = (not_added.size() + not_removed.size()) * 2 > added.size() + removed.size();
        (mostly_undone || (rewritten == original && draft != original)).then_some(Loss::Undone)
    })
}

/// The remark, if any, that is there in place of lines and not about them.
fn stand_in<'h, 'a>(hunk: &'h Hunk<'a>, made: Made) -> Option<&'h Remark<'a>> {
    let lines = hunk.vanished.len();
    let lost_code: usize = hunk.vanished.iter().map(|line| size(line.code)).sum();
    let lost_remarks: usize = hunk.vanished.iter().map(|line| size(line.remark)).sum();
    let distinct: HashSet<_> = hunk.remarks.iter().map(|remark| remark.parts.remark).collect();
    let said = distinct.iter().map(|remark| size(remark)).sum();
    let other_lines = hunk.new_code + distinct.len().saturating_sub(1);
    let little_else = other_lines * 4 <= lines;

    // Abridging saves typing. And the longer a remark, the likelier that it has something to say.
    let is_brief = |said: usize, lost: usize| said * said.clamp(50, 200) / 50 < lost;
    let lost = lost_code + if made == Made::Whole { lost_remarks } else { lost_remarks / 3 };
    let saves_typing = is_brief(said, lost) && (lines > 1 || (made == Made::Whole && lost_code > 0));
    hunk.remarks.iter().find(|Remark { parts, stands_apart, .. }| match parts.form {
        Form::Code => false,
        Form::Ellipsis if lines == 0 => *stands_apart && parts.opens_with_dots(),
        Form::Ellipsis => size(parts.code) == 0 || other_lines * 2 < lines,
        Form::Prose => *stands_apart && lines > 1 && little_else && saves_typing,
        Form::Comment if other_lines == 0 => saves_typing,
        Form::Comment => {
            // Among other new lines, and with the old ones quoted, a comment is more often real.
            let doubt = if made == Made::Whole { 1 } else { 2 };
            let apart = *stands_apart && is_brief(size(parts.remark) * doubt, lost_code);
            lines > 2 && (apart || (little_else && is_brief(said * doubt, lost)))
        }
    })
}

fn drops_most(old: &str, new: &str, ends_lost: usize) -> bool {
    if new.trim().is_empty() {
        return !old.trim().is_empty();
    }
    let (old_words, new_words) = (Bag::of([old]), Bag::of([new]));
    let (before, after) = (old_words.size(), new_words.size());
    // Any change to a line or two replaces most of them.
    if old.trim().lines().count() < 3 && before < 80 {
        return false;
    }
    // A fragment of a file lacks its beginning, its end or both.
    let least_percent = [50, 60, 75][ends_lost];
    let is_replaced = old_words.without(&new_words).size() * 3 > before * 2;
    let fills_a_stub = before < 200 && after >= before * 2;
    after * 100 < before * least_percent || (is_replaced && !fills_a_stub)
}

/// Goes on from a subject: "The reply …".
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Abridged { remark, lines: 0, .. } => write!(f, "has {remark:?} in place of code"),
            Self::Abridged { remark, lines, .. } => {
                write!(f, "puts {remark:?} in place of {}", count(*lines, "line"))
            }
            Self::Dropped { lines, of } => {
                write!(f, "drops {} of the file's {}", figure(*lines), count(*of, "line"))
            }
            Self::Undone => f.write_str("undoes the draft's change"),
        }
    }
}
