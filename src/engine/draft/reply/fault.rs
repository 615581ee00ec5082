//! Why a reply cannot be used, in words for the child that are also fit for the parent.

use std::fmt;

use crate::engine::draft::edit::{Cause, Miss};
use crate::engine::draft::loss::Loss;
use crate::material::Lines;
use crate::text::{count, one_line};

/// How many of the places that an edit fits are named and shown.
const MAX_PLACES: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Unfinished,
    BrokenBlock,
    BrokenDiff,
    DeletesFile,
    NoPath,
    UnknownFile(String),
    TwoTexts,
    NoChange,
    Omits(String),
    /// The whole text of a file that the child saw only in part.
    NotShownWhole(String),
    /// Edits that have no one place, each with its target's name.
    Misses(Vec<(String, Miss)>),
    /// All of them, confirmed or not, since the next child must confirm each.
    Losses(Vec<FileLoss>),
    UnknownSecret(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileLoss {
    pub name: String,
    pub loss: Loss,
    /// The line that would confirm it, if any may.
    pub confirmation: Option<String>,
}

impl Fault {
    /// The lines that the child should see next, each with its target's name.
    pub fn places(&self) -> Vec<(&str, Lines)> {
        let Self::Misses(misses) = self else { return Vec::new() };
        misses.iter().flat_map(|(name, miss)| places(miss).map(|lines| (name.as_str(), lines))).collect()
    }

    /// What only the child needs to know.
    pub fn advice(&self) -> Option<String> {
        let Self::Losses(losses) = self else { return None };
        let advice = "Only what you write is kept, so abridge nothing.";
        let lines: Vec<_> = losses.iter().filter_map(|loss| loss.confirmation.as_deref()).collect();
        if lines.is_empty() {
            return Some(advice.into());
        }
        let offer = "If the task is to remove those lines for good, remove them again and write, alone on a line outside the code: ";
        Some(format!("{advice} {offer}{}", lines.join("\nand likewise: ")))
    }
}

fn places(miss: &Miss) -> impl Iterator<Item = Lines> {
    miss.places
        .iter()
        .take(MAX_PLACES)
        .map(|lines| Lines { first: lines.start + 1, last: lines.end.max(lines.start + 1) })
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unfinished => f.write_str("It ends inside a code block."),
            Self::BrokenBlock => {
                f.write_str("A SEARCH/REPLACE block does not have each of its three marks once.")
            }
            Self::BrokenDiff => f.write_str("Its diff has lines that start with no space, + or -."),
            Self::DeletesFile => f.write_str("It deletes a file, which a draft cannot do."),
            Self::NoPath => {
                f.write_str("It has a code block with no path above it, or a fence too short for its text.")
            }
            Self::UnknownFile(name) => {
                write!(f, "It names {}, which is not one of the files to write.", one_line(name, 80))
            }
            Self::TwoTexts => {
                f.write_str("It has more than one code block for a file, or one with no path above it.")
            }
            Self::NoChange => f.write_str("It has no edit and no file's text."),
            Self::Omits(name) => {
                write!(f, "It has no code block for {name}, and does not say that it stays as it is.")
            }
            Self::NotShownWhole(name) => write!(
                f,
                "It has a block for {name} that is no edit, and that file is too large to be given whole."
            ),
            Self::Misses(misses) => {
                let sentences: Vec<_> = misses.iter().map(|(name, miss)| describe(name, miss)).collect();
                f.write_str(&sentences.join(" "))
            }
            Self::Losses(losses) => {
                let sentences: Vec<_> = losses
                    .iter()
                    .map(|FileLoss { name, loss, .. }| format!("In {name} it {loss}."))
                    .collect();
                f.write_str(&sentences.join(" "))
            }
            Self::UnknownSecret(placeholder) => {
                write!(f, "It writes {placeholder} into a file that did not hold it.")
            }
        }
    }
}

fn describe(name: &str, miss: &Miss) -> String {
    let edit = format!("Its edit of {name} at {:?}", one_line(&miss.opening, 60));
    let lines = places(miss).map(|lines| lines.to_string()).collect::<Vec<_>>().join(", ");
    match &miss.cause {
        Cause::NothingQuoted => format!("An edit of {name} quotes no line, so it has no place."),
        Cause::NotFound { unknown } => {
            let unknown = unknown.as_ref().filter(|line| **line != miss.opening);
            let detail = unknown.map(|line| format!(": the file has no line {:?}", one_line(line, 60)));
            let closest = (!lines.is_empty()).then(|| format!(" The closest lines are {lines}."));
            format!("{edit} matches nowhere{}.{}", detail.unwrap_or_default(), closest.unwrap_or_default())
        }
        Cause::Ambiguous => {
            let places = count(miss.places.len(), "place");
            format!("{edit} matches {places} (lines {lines}), so it must quote more of the lines around it.")
        }
        Cause::QuotesOriginal => {
            format!("{edit} seems to quote the original, not the draft (lines {lines}).")
        }
        Cause::Indentation => format!("{edit} is not indented as lines {lines} are."),
        Cause::Overlap => format!("{edit} changes lines that another edit changes (lines {lines})."),
    }
}
