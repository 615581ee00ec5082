//! One task for several models: each answer under its model's name.

use super::answer::{Answer, Receipt};
use crate::failure::{Failure, Kind, Result};
use crate::text::quote;

/// Fails only if every model did. Each answer is quoted, so that none can speak under another's name.
pub fn combine(outcomes: Vec<(String, Result<Answer>)>) -> Result<Answer> {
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
