//! The wording of a split's requests.

use super::findings::NOTHING;
use super::{FINAL_MERGE, Part, pack};
use crate::engine::budget::Budget;
use crate::failure::{Failure, Kind, Result};
use crate::material::Attachment;
use crate::text::{figure, units};
use crate::words::say;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Read,
    Merge,
}

impl Stage {
    pub fn parts<'a>(
        self,
        prompt: &str,
        texts: impl IntoIterator<Item = &'a Attachment>,
        budget: Budget,
    ) -> Result<Vec<Part>> {
        let room = room_beside(prompt, budget)?;
        let groups = pack::pack(texts, room).map_err(|text| {
            Failure::new(Kind::TooLarge, say!("no-room-in-part", name = &text.name))
                .help(say!("shorten-prompt"))
        })?;
        let parts = groups.iter().zip(1..).map(|(group, number)| {
            let opening = format!("{prompt}\n\n{}", self.instruction(number, groups.len(), room));
            let message = group.iter().fold(opening, |message, text| message + &text.framed());
            Part { label: self.label(number, groups.len(), group), message }
        });
        Ok(parts.collect())
    }

    fn instruction(self, number: usize, total: usize, room: usize) -> String {
        // Three answers of this length fit in one merge.
        let length = figure(room / 4);
        match self {
            Self::Read => format!(
                "Below is part {number} of {total} of the material; others read the rest. Answer from this \
                 part alone, citing files and lines, in under {length} characters. If nothing here is relevant, \
                 reply only {NOTHING}."
            ),
            Self::Merge if total == 1 => {
                "The material was read in parts. Merge the answers below into one final \
                answer to the task. Keep every finding with its file and line, and drop repeats."
                    .into()
            }
            Self::Merge => format!(
                "The material was read in parts, and below are some of the answers. Merge them in under \
                 {length} characters. Keep every finding with its file and line, and drop repeats."
            ),
        }
    }

    fn label(self, number: usize, total: usize, group: &[Attachment]) -> String {
        match (self, group) {
            (Self::Read, [first, .., last]) => {
                format!("part {number} of {total} ({} to {})", first.title(), last.title())
            }
            (Self::Read, _) => format!("part {number} of {total} ({})", group[0].title()),
            (Self::Merge, _) if total == 1 => FINAL_MERGE.into(),
            (Self::Merge, _) => format!("merge {number} of {total}"),
        }
    }
}

/// The room for material in each request. Reading has the longest instruction, so merging fits too.
fn room_beside(prompt: &str, budget: Budget) -> Result<usize> {
    let instruction = Stage::Read.instruction(999_999, 999_999, budget.room());
    let room = budget.room().saturating_sub(units(prompt) + "\n\n".len() + units(&instruction));
    if room > budget.room() / 4 {
        return Ok(room);
    }
    let message =
        say!("prompt-crowds-parts", size = units(prompt), limit = budget.limit().unwrap_or_default());
    Err(Failure::new(Kind::TooLarge, message).help(say!("move-material-to-files")))
}
