//! Reading material that is over the limit: the task is put to each part, and the answers are merged.

mod findings;
mod pack;
mod round;
mod saved;
mod stage;
#[cfg(test)]
mod tests;

use std::time::Instant;

use round::Round;
pub use saved::SavedAnswers;
use stage::Stage;
use tokio_util::sync::CancellationToken;

use crate::engine::answer::{Answer, ModelClient};
use crate::engine::budget::Budget;
use crate::engine::meter::Meter;
use crate::engine::progress::Progress;
use crate::failure::{Failure, Kind, Result};
use crate::material::{Attachment, Task};
use crate::text::{count, units};
use crate::words::say;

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

/// The requests that read the material: one plain request if it all fits.
pub fn plan(task: &Task, budget: Budget) -> Result<Vec<Part>> {
    let message = task.message_within(budget.room());
    if units(&message) <= budget.room() {
        return Ok(vec![Part { label: WHOLE.into(), message }]);
    }
    let numbered = Stage::Read.parts(&task.opening(), task.material.attachments(), budget)?;
    // On very short lines, numbers would cost as many requests as the text.
    let bare: Vec<_> =
        task.material.attachments().map(|text| Attachment { numbered: false, ..text.clone() }).collect();
    let bare = Stage::Read.parts(&task.opening(), &bare, budget)?;
    Ok(if numbered.len() > 2 * bare.len() { bare } else { numbered })
}

pub struct Split {
    pub task: Task,
    /// From [`plan`].
    pub parts: Vec<Part>,
    pub budget: Budget,
    /// How many requests may run at a time.
    pub parallel: usize,
    pub saved: SavedAnswers,
}

impl Split {
    /// Reads the parts and merges the answers until one is left. What a failure leaves is saved for the next call.
    pub async fn run(
        self,
        model: &dyn ModelClient,
        progress: &Progress,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let started = Instant::now();
        let meter = Meter::new(model, self.budget);
        let round = Round { model: &meter, parallel: self.parallel, saved: &self.saved, progress, cancel };
        let text = self.read_and_merge(round).await.map_err(|failure| meter.with_cost(failure))?;
        let mut answer = Answer { text, ..meter.total() };
        let receipt = &mut answer.receipt;
        if receipt.asked.is_empty() {
            receipt.asked.clone_from(&self.saved.model);
        }
        receipt.elapsed = started.elapsed();
        receipt.notes.push(format!("read in {}", count(self.parts.len(), "part")));
        let reused = self.saved.reused();
        receipt
            .notes
            .extend((reused > 0).then(|| format!("{} kept from an earlier call", count(reused, "answer"))));
        self.saved.forget_all();
        Ok(answer)
    }

    async fn read_and_merge(&self, round: Round<'_>) -> Result<String> {
        let mut findings = round.ask(&self.parts, &[]).await?;
        let mut merges: Vec<Part> = Vec::new();
        let mut size_before = None;
        while findings.len() > 1 {
            let parts = Stage::Merge.parts(&self.task.opening(), &findings, self.budget)?;
            // Each round must shed a tenth, which bounds the work whatever the model writes.
            let size = parts.iter().map(|part| units(&part.message)).sum();
            if parts.len() > 1 && size_before.replace(size).is_some_and(|before| size > before / 10 * 9) {
                // Saved, these merges would bring the next call to the same end.
                self.saved.forget(&merges);
                return Err(self.not_shrinking(size, &findings));
            }
            findings = round.ask(&parts, &findings).await?;
            merges.extend(parts);
        }
        // A lone finding needs no merge.
        Ok(findings
            .pop()
            .map_or_else(|| "Nothing in the material is relevant to the task.".into(), |last| last.text))
    }

    fn not_shrinking(&self, size: usize, findings: &[Attachment]) -> Failure {
        let message = say!("merge-not-shrinking", parts = self.parts.len(), size);
        Failure::new(Kind::NoAnswer, message)
            .help(say!("ask-for-less"))
            .partial(findings::for_caller(findings))
    }
}
