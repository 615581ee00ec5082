//! Letting a child ask for more material. Each request goes to a fresh child, so it carries all that is needed.

mod block;
#[cfg(test)]
mod tests;

use block::Need;
use tokio_util::sync::CancellationToken;

use super::answer::{Answer, ModelClient, Receipt};
use crate::failure::{Failure, Kind, Result, blocking, until_cancelled};
use crate::material::{Library, Supply, View};
use crate::text::{count, one_line};
use crate::words::say;

/// How much of what a child wrote beside its `need` blocks is passed on to the next.
const MAX_NOTES: usize = 800;
const MAX_ENTRIES_NAMED: usize = 300;

/// A job whose child may ask to see more before it answers.
pub trait Question: Send {
    /// The next message, within the limit. It holds [`Asked::words`] and what [`Asked::serve`] shows.
    fn message(&mut self, asked: &Asked) -> Result<String>;

    /// Whether a reply that holds a `need` block does the job all the same.
    fn is_answered_by(&self, reply: &str) -> bool;
}

/// What the child has asked for during one job, and how often it still may.
pub struct Needs {
    asks_left: usize,
    /// Oldest first.
    earlier: Vec<Need>,
}

/// The child's needs, as one request is to meet them.
pub struct Asked<'a> {
    needs: &'a Needs,
    /// For each of the earlier needs.
    supplies: &'a [Vec<Supply>],
}

impl Needs {
    /// Each ask costs one more request.
    pub fn new(asks: usize) -> Self {
        Self { asks_left: asks, earlier: Vec::new() }
    }

    /// For a first message that is put together before the job starts.
    pub fn nothing_yet(&self) -> Asked<'_> {
        Asked { needs: self, supplies: &[] }
    }

    /// Asks until the child answers. Its earlier needs are looked up afresh, since the texts may have changed.
    pub async fn ask(
        &mut self,
        question: &mut dyn Question,
        library: &Library,
        model: &dyn ModelClient,
        label: &str,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let mut supplies = Vec::new();
        let mut spent: Option<Receipt> = None;
        let mut request = label.to_owned();
        loop {
            for need in &self.earlier[supplies.len()..] {
                let (library, entries) = (library.clone(), need.entries.clone());
                supplies
                    .push(until_cancelled(cancel, blocking(move || Ok(library.look_up(&entries)))).await?);
            }
            let message = question.message(&Asked { needs: self, supplies: &supplies })?;
            let mut answer = model.ask(&request, message, cancel).await?;
            if let Some(earlier) = spent.take() {
                answer.receipt.absorb(earlier);
            }
            let Some(need) = Need::parse(&answer.text).filter(|_| !question.is_answered_by(&answer.text))
            else {
                return Ok(answer);
            };
            request = format!("{label}, with {}", one_line(&need.entries.join(", "), 80));
            self.add(need)?;
            spent = Some(answer.receipt);
        }
    }

    /// For an answer that does part of the job and asks for the rest. Returns whether these words ask for anything.
    pub fn add_from(&mut self, words: &str) -> Result<bool> {
        Need::parse(words).map_or(Ok(false), |need| self.add(need).map(|()| true))
    }

    fn add(&mut self, need: Need) -> Result<()> {
        if self.asks_left == 0 {
            return Err(still_asking(&need, self.earlier.len()));
        }
        self.asks_left -= 1;
        self.earlier.push(need);
        Ok(())
    }
}

impl Asked<'_> {
    pub fn has_asked(&self) -> bool {
        !self.needs.earlier.is_empty()
    }

    pub fn is_last(&self) -> bool {
        self.needs.asks_left == 0
    }

    /// Paragraphs that tell the child what it has asked and noted so far, and whether it may ask again.
    pub fn words(&self) -> String {
        let Needs { asks_left, earlier } = self.needs;
        let mut paragraphs = vec![String::new()];
        if !earlier.is_empty() {
            let entries: Vec<_> = earlier.iter().rev().flat_map(|need| need.entries.clone()).collect();
            paragraphs.push(format!("You asked for: {}", one_line(&entries.join(", "), MAX_ENTRIES_NAMED)));
        }
        let remarks: Vec<_> =
            earlier.iter().map(|need| &need.remarks).filter(|text| !text.is_empty()).collect();
        if !remarks.is_empty() {
            let notes: Vec<_> =
                remarks.iter().map(|text| one_line(text, MAX_NOTES / remarks.len())).collect();
            paragraphs.push(format!("Your notes so far: {}", notes.join(" ")));
        }
        paragraphs.push(match asks_left {
            0 => "You cannot ask for more. Work from what is here, and say what you could not see.".into(),
            _ => format!(
                "To see more first ({} left), reply only with short notes and a code block labelled need, with \
                 one entry on each line: PATH, PATH:FIRST-LAST or grep:REGEX.",
                count(*asks_left, "time")
            ),
        });
        paragraphs.join("\n\n")
    }

    /// Shows what was asked for last, and then what was asked for earlier as far as it fits.
    pub fn serve(&self, view: &mut View) {
        // The child has no memory of what it read before, so a large request must not push all of that out.
        view.within(view.left() / 3, |view| {
            for supply in self.supplies.iter().rev().skip(1).flatten() {
                supply.show_if_it_fits(view);
            }
        });
        for supplies in self.supplies.iter().rev() {
            view.supply(supplies);
        }
    }
}

/// What a reply says beside its `need` blocks.
pub fn remarks(reply: &str) -> String {
    Need::parse(reply).map_or_else(|| reply.into(), |need| need.remarks)
}

fn still_asking(need: &Need, served: usize) -> Failure {
    let message =
        say!("still-asking", served, entries = one_line(&need.entries.join(", "), MAX_ENTRIES_NAMED));
    Failure::new(Kind::NoAnswer, message).help(say!("attach-what-it-asked")).partial(&need.remarks)
}
