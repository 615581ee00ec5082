//! Counting what a job of several requests spends, so that a failure can say it too.

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::engine::answer::{Answer, ModelClient, Receipt};
use crate::engine::budget::Budget;
use crate::failure::{Failure, Kind, Result};
use crate::text::{count, figure};

pub struct Meter<'a> {
    model: &'a dyn ModelClient,
    budget: Budget,
    /// The last answer, with a receipt for every request.
    total: Mutex<Answer>,
}

impl<'a> Meter<'a> {
    pub fn new(model: &'a dyn ModelClient, budget: Budget) -> Self {
        Self { model, budget, total: Mutex::default() }
    }

    pub fn total(&self) -> Answer {
        self.total.lock().clone()
    }

    /// A failure has no receipt, so its message says what was spent.
    pub fn with_cost(&self, failure: Failure) -> Failure {
        let Receipt { requests, total, .. } = self.total().receipt;
        if requests == 0 || failure.kind == Kind::Cancelled {
            return failure;
        }
        let cost = format!("It took {} of {} characters in all.", count(requests, "request"), figure(total));
        failure.and(cost)
    }
}

#[async_trait]
impl ModelClient for Meter<'_> {
    async fn ask(&self, label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        let size = self.budget.size(&message);
        let outcome = self.model.ask(label, message, cancel).await;
        let mut total = self.total.lock();
        if let Ok(answer) = &outcome {
            let earlier = std::mem::replace(&mut *total, answer.clone());
            total.receipt.absorb(earlier.receipt);
        } else {
            total.receipt.requests += 1;
            total.receipt.total += size;
        }
        outcome
    }
}
