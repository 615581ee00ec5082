//! One task for several models: each answer under its model's name.

use futures_util::future::join_all;

use super::Plan;
use super::answer::{Answer, Receipt};
use super::spec::ChildSpec;
use crate::failure::{Failure, Kind, Result};
use crate::text::quote;

/// Each model's name, and its plan or why it has none.
pub struct Several(Vec<(String, Result<(ChildSpec, Plan)>)>);

impl Several {
    /// A model that cannot even be asked counts as one that failed, unless none can be.
    pub async fn prepare<'a, F>(models: &'a [String], prepare: impl Fn(&'a String) -> F) -> Result<Self>
    where
        F: Future<Output = Result<(ChildSpec, Plan)>>,
    {
        let mut prepared = Vec::new();
        for model in models {
            prepared.push((model.clone(), prepare(model).await));
        }
        if prepared.iter().all(|(_, prepared)| prepared.is_err()) {
            prepared.swap_remove(0).1?;
        }
        Ok(Self(prepared))
    }

    /// Runs all the plans at once.
    pub async fn ask<F>(self, run: impl Fn(ChildSpec, Plan) -> F) -> Result<Answer>
    where
        F: Future<Output = Result<Answer>>,
    {
        let outcomes = self.0.into_iter().map(|(model, prepared)| async {
            match prepared {
                Ok((spec, plan)) => (model, run(spec, plan).await),
                Err(refusal) => (model, Err(refusal)),
            }
        });
        combine(join_all(outcomes).await)
    }
}

/// Fails only if every model did. Each answer is quoted, so that none can speak under another's name.
fn combine(outcomes: Vec<(String, Result<Answer>)>) -> Result<Answer> {
    let failures: Vec<_> = outcomes.iter().filter_map(|(_, outcome)| outcome.as_ref().err()).collect();
    if failures.len() == outcomes.len() {
        return Err(all_failed(outcomes));
    }
    let asked: Vec<_> = outcomes.iter().map(|(model, _)| model.as_str()).collect();
    let mut total =
        Answer { receipt: Receipt { asked: asked.join(", "), ..Receipt::default() }, ..Answer::default() };
    if !failures.is_empty() {
        total.receipt.notes.push(format!("{} of {} models failed", failures.len(), outcomes.len()));
    }
    let mut sections = Vec::new();
    for (model, outcome) in outcomes {
        match outcome {
            Ok(Answer { text, receipt, child }) => {
                sections.push(format!("{}:\n{}", receipt.model(), quote(&text)));
                total.child = child;
                total.receipt.limit = total.receipt.limit.max(receipt.limit);
                total.receipt.elapsed = total.receipt.elapsed.max(receipt.elapsed);
                total.receipt.absorb(receipt);
            }
            Err(failure) if failure.partial.is_empty() => {
                sections.push(failure.within(model).summary().to_string());
            }
            Err(failure) => {
                let partial = quote(&failure.partial);
                sections.push(format!("{} Its partial text:\n{partial}", failure.within(model).summary()));
            }
        }
    }
    Ok(Answer { text: sections.join("\n\n"), ..total })
}

/// The first model's failure, with the causes of all.
fn all_failed(outcomes: Vec<(String, Result<Answer>)>) -> Failure {
    let failures = outcomes.into_iter().filter_map(|(model, outcome)| Some(outcome.err()?.within(model)));
    let joined = failures.reduce(|first, next| Failure {
        message: first.message.then("\n").then(next.message),
        partial: [first.partial, next.partial].join("\n\n").trim().into(),
        ..first
    });
    joined.filter(|failure| failure.kind != Kind::Cancelled).unwrap_or_else(Failure::cancelled)
}
