//! Getting an answer to each of several requests, and losing none that was paid for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, future, stream};
use tokio_util::sync::CancellationToken;

use super::{Part, SavedAnswers, findings};
use crate::engine::answer::ModelClient;
use crate::engine::progress::{Progress, Step};
use crate::failure::{Failure, Kind, Result};
use crate::material::Attachment;
use crate::text::count;
use crate::words::say;

/// Before each further try of a request that failed for a passing reason.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// After this many parts have failed, the rest would too.
const MAX_FAILURES: usize = 3;
const MAX_GAPS_NAMED: usize = 6;

pub struct Round<'a> {
    pub model: &'a dyn ModelClient,
    pub parallel: usize,
    pub saved: &'a SavedAnswers,
    pub progress: &'a Progress,
    pub cancel: &'a CancellationToken,
}

impl Round<'_> {
    /// The findings, in the order of the parts. `merged` are the findings that these parts merge, if they do.
    pub async fn ask(&self, parts: &[Part], merged: &[Attachment]) -> Result<Vec<Attachment>> {
        let mut answers = self.saved.find(parts);
        let missing: Vec<_> = (0..parts.len()).filter(|at| answers[*at].is_none()).collect();
        let total = parts.len();
        let mut done = total - missing.len();
        let reach = |done| {
            let step =
                if merged.is_empty() { Step::Reading { done, total } } else { Step::Merging { done, total } };
            self.progress.reach(step);
        };
        reach(done);
        // Requests that are under way are left to finish.
        let has_given_up = &AtomicBool::new(false);
        let mut outcomes = stream::iter(missing)
            .take_while(|_| {
                future::ready(!has_given_up.load(Ordering::Relaxed) && !self.cancel.is_cancelled())
            })
            .map(|at| async move { (at, self.ask_one(&parts[at]).await) })
            .buffer_unordered(self.parallel.max(1));
        let mut failures = Vec::new();
        while let Some((at, outcome)) = outcomes.next().await {
            match outcome {
                Ok(answer) => {
                    self.saved.save(&parts[at], &answer);
                    answers[at] = Some(answer);
                    done += 1;
                    reach(done);
                }
                Err(failure) => {
                    let is_hopeless =
                        !may_be_the_parts_own(failure.kind) || failures.len() + 1 == MAX_FAILURES;
                    has_given_up.fetch_or(is_hopeless, Ordering::Relaxed);
                    failures.push(failure.within(say!("request-for", part = &parts[at].label)));
                }
            }
        }
        if self.cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let gaps: Vec<_> =
            parts.iter().zip(&answers).filter(|(_, answer)| answer.is_none()).map(|(part, _)| part).collect();
        let found: Vec<_> =
            parts.iter().zip(answers).filter_map(|(part, answer)| findings::of(part, answer?)).collect();
        match failures.into_iter().next() {
            None => Ok(found),
            Some(failure) if merged.is_empty() => {
                Err(self.explain(failure, &unread(&gaps, parts.len()), &found))
            }
            Some(failure) => {
                Err(self.explain(failure, "Every part was read, but the answers are not merged.", merged))
            }
        }
    }

    async fn ask_one(&self, part: &Part) -> Result<String> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let outcome = self.model.ask(&part.label, part.message.clone(), self.cancel).await;
            let is_passing = outcome.as_ref().is_err_and(|failure| failure.kind.is_passing());
            let Some(pause) = pauses.next().filter(|_| is_passing) else {
                return outcome.map(|answer| answer.text);
            };
            self.cancel
                .run_until_cancelled(tokio::time::sleep(pause))
                .await
                .ok_or_else(Failure::cancelled)?;
        }
    }

    fn explain(&self, failure: Failure, state: &str, found: &[Attachment]) -> Failure {
        let resume =
            self.saved.has_any().then_some("The same call, within a day, sends only what is missing.");
        let failure = failure.and(state).and_help(resume);
        if found.is_empty() { failure } else { failure.partial(findings::for_caller(found)) }
    }
}

/// Whether the other parts are worth sending after this failure.
fn may_be_the_parts_own(kind: Kind) -> bool {
    matches!(kind, Kind::NoAnswer | Kind::TokenLimit | Kind::TooLarge | Kind::Interrupted)
}

fn unread(gaps: &[&Part], total: usize) -> String {
    let labels: Vec<_> = gaps.iter().take(MAX_GAPS_NAMED).map(|part| part.label.as_str()).collect();
    match gaps.len() {
        missing if missing == total => "No part was read.".into(),
        missing if missing == labels.len() => format!("Not read: {}.", labels.join(", ")),
        missing => {
            format!("Not read: {} and {}.", labels.join(", "), count(missing - labels.len(), "later part"))
        }
    }
}
