//! Reading material that is over the limit: the task is put to each part, and the answers are merged.

mod pack;
#[cfg(test)]
mod tests;

use std::time::Instant;

use futures_util::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use crate::engine::answer::{Answer, ModelClient};
use crate::engine::budget::Budget;
use crate::failure::{Failure, Kind, Result};
use crate::material::{Attachment, Task};
use crate::text::{count, figure, units};

/// The label of the only request, when nothing needs splitting.
pub const WHOLE: &str = "the whole task";
/// The label of the request whose reply is a split's answer.
pub const FINAL_MERGE: &str = "the final merge";

/// One request of a split.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// `part 2 of 5 (src/a.rs:301-620)`
    pub label: String,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Read,
    Merge,
}

/// The requests that read the material: one plain request if it all fits.
pub fn plan(task: &Task, budget: Budget) -> Result<Vec<Part>> {
    let message = task.message_within(budget.room());
    if units(&message) <= budget.room() {
        return Ok(vec![Part { label: WHOLE.into(), message }]);
    }
    Stage::Read.parts(&task.opening(), task.material.attachments(), budget)
}

/// Reads the parts, `parallel` at a time, and merges the answers until one is left.
pub async fn answer(
    task: &Task,
    budget: Budget,
    parallel: usize,
    model: &dyn ModelClient,
    cancel: &CancellationToken,
) -> Result<Answer> {
    let started = Instant::now();
    let mut parts = plan(task, budget)?;
    if let [whole] = &parts[..] {
        return model.ask(&whole.label, whole.message.clone(), cancel).await;
    }
    let read_in = parts.len();
    let mut receipts = Vec::new();
    let mut size_before = None;
    while parts.len() > 1 {
        let answers = ask_all(&parts, parallel, model, cancel).await?;
        let mut texts = Vec::new();
        for (part, Answer { text, receipt, .. }) in parts.iter().zip(answers) {
            texts.push(Attachment::whole(format!("Answer from {}", part.label), text));
            receipts.push(receipt);
        }
        parts = Stage::Merge.parts(&task.prompt, &texts, budget)?;
        // Each round must shed a tenth, which bounds the work whatever the model writes.
        let size = parts.iter().map(|part| units(&part.message)).sum();
        if parts.len() > 1 && size_before.replace(size).is_some_and(|before| size > before / 10 * 9) {
            return Err(not_shrinking(read_in, size));
        }
    }
    let mut answer = ask_all(&parts, 1, model, cancel).await?.remove(0);
    for earlier in receipts {
        answer.receipt.absorb(earlier);
    }
    answer.receipt.elapsed = started.elapsed();
    answer.receipt.notes.push(format!("read in {}", count(read_in, "part")));
    Ok(answer)
}

/// The first failure cancels the other parts, and is returned once they have all ended.
async fn ask_all(
    parts: &[Part],
    parallel: usize,
    model: &dyn ModelClient,
    cancel: &CancellationToken,
) -> Result<Vec<Answer>> {
    let stop = &cancel.child_token();
    let mut asked = stream::iter(0..parts.len())
        .take_while(|_| std::future::ready(!stop.is_cancelled()))
        .map(|at| async move { (at, model.ask(&parts[at].label, parts[at].message.clone(), stop).await) })
        .buffer_unordered(parallel.max(1));
    let mut answers = vec![Answer::default(); parts.len()];
    let mut first_failure = None;
    while let Some((at, outcome)) = asked.next().await {
        match outcome {
            Ok(answer) => answers[at] = answer,
            Err(failure) => {
                first_failure
                    .get_or_insert_with(|| failure.within(format!("The request for {}", parts[at].label)));
                stop.cancel();
            }
        }
    }
    if cancel.is_cancelled() { Err(Failure::cancelled()) } else { first_failure.map_or(Ok(answers), Err) }
}

impl Stage {
    fn parts<'a>(
        self,
        prompt: &str,
        texts: impl IntoIterator<Item = &'a Attachment>,
        budget: Budget,
    ) -> Result<Vec<Part>> {
        let room = room_beside(prompt, budget)?;
        let groups = pack::pack(texts, room).map_err(|text| {
            Failure::new(Kind::TooLarge, format!("A part has no room for text under the name {}.", text.name))
                .help("Shorten `prompt`, or raise inputLimitChars.")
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
                 part alone, citing files and lines, in under {length} characters. If nothing here is relevant, say so."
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
    let message = format!(
        "Nothing was sent: a split repeats the prompt in every part, and its {} characters leave too little \
         of the limit of {} for material.",
        figure(units(prompt)),
        figure(budget.limit().unwrap_or_default())
    );
    Err(Failure::new(Kind::TooLarge, message).help(
        "Keep only the instructions in `prompt` and name the material in `files`, or raise inputLimitChars.",
    ))
}

fn not_shrinking(parts: usize, size: usize) -> Failure {
    let message = format!(
        "All {} were read, but merging no longer shortens the answers, which come to {} characters.",
        count(parts, "part"),
        figure(size)
    );
    Failure::new(Kind::NoAnswer, message)
        .help("Ask for a shorter answer in `prompt`, or name less in `files`.")
}
