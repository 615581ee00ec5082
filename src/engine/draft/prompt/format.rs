//! Asking for the reply format that suits each target.

use crate::engine::draft::reply;
use crate::engine::draft::working::WorkingText;
use crate::secrets::has_placeholder;
use crate::text::units;

/// Up to this size a file is quick to retype, which weaker models do more reliably than they edit.
const MAX_WHOLE: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Whole,
    SearchReplace,
    /// For a file that holds the marks of SEARCH/REPLACE blocks or of a merge conflict.
    Diff,
}

impl Format {
    fn of(target: &WorkingText, all_shown: bool) -> Self {
        let text = target.current();
        if text.is_empty() || (all_shown && is_small(target)) {
            Self::Whole
        } else if text.lines().any(|line| line.starts_with("<<<<<<<") || reply::is_opener(line)) {
            Self::Diff
        } else {
            Self::SearchReplace
        }
    }

    fn words(self, files: &str) -> String {
        match self {
            Self::Whole => format!(
                "Give the whole new text of {files}: its ### heading, then one code block, fenced with more \
                 backticks than any in it."
            ),
            Self::SearchReplace => format!(
                "Edit {files} with one block for each change:\n\npath\n<<<<<<< SEARCH\nlines copied exactly, enough \
                 to be unique\n=======\nthe lines to put in their place\n>>>>>>> REPLACE"
            ),
            Self::Diff => format!("Edit {files} with a unified diff that has three lines of context."),
        }
    }
}

pub fn is_small(target: &WorkingText) -> bool {
    units(target.current()) <= MAX_WHOLE
}

/// The last paragraphs of a message. Every format is accepted, whichever was asked for.
pub fn instructions(targets: &[WorkingText], all_shown: bool) -> String {
    let formats: Vec<_> = targets.iter().map(|target| Format::of(target, all_shown)).collect();
    let mut paragraphs = vec![String::new()];
    for format in [Format::Whole, Format::Diff, Format::SearchReplace] {
        let suited = targets.iter().zip(&formats).filter(|(_, suits)| **suits == format);
        let names: Vec<_> = suited.map(|(target, _)| target.name.as_str()).collect();
        if !names.is_empty() {
            let files = if names.len() == targets.len() { "each file".into() } else { names.join(", ") };
            paragraphs.push(format.words(&files));
        }
    }
    let has_secret = targets.iter().any(|target| has_placeholder(target.current()));
    let secrets = if has_secret { " Copy each masked value as it is." } else { "" };
    paragraphs.push(format!(
        "Abridge nothing.{secrets} Then say in a sentence or two what the caller should know."
    ));
    paragraphs.join("\n\n")
}
