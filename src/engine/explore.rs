//! Exploring: the child is shown what the task points to in a scope, and asks for the rest.

use std::sync::Arc;
use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::TaskNotes;
use super::answer::{Answer, ModelClient};
use super::budget::{Budget, too_large};
use super::meter::Meter;
use super::need::{Asked, Needs, Question, remarks};
use super::progress::{Progress, Step};
use super::split::Part;
use crate::failure::Result;
use crate::material::{Library, MAX_UNITS, Scope, Task, View};
use crate::text::units;

const LABEL: &str = "the exploration";
const MAX_REQUESTS: usize = 4;
/// The least room for the scope that is worth a request, beside the child's notes.
const MIN_VIEW: usize = 2_500;
/// Masking a request as a whole can find a secret that its files alone did not show, and lengthen it.
const MARGIN: usize = 100;
/// A last reply that says this much beside its `need` block has answered as far as it could.
const MIN_ANSWER: usize = 400;

const INTRODUCTION: &str = "\n\nSome parts of the files follow. Cite lines as PATH:LINE.";

pub struct Exploration {
    /// The prompt and its attachments.
    opening: String,
    scope: Arc<Scope>,
    budget: Budget,
    notes: TaskNotes,
    requests: usize,
    largest_view: usize,
    progress: Progress,
}

impl Exploration {
    /// Refuses a task that leaves too little room to explore in.
    pub fn new(task: &Task, scope: Arc<Scope>, budget: Budget, notes: TaskNotes) -> Result<Self> {
        let opening = task.message_within(budget.room().saturating_sub(MIN_VIEW));
        let size = budget.size(&opening) + MIN_VIEW;
        if let Some(limit) = budget.limit().filter(|limit| size > *limit) {
            let mut shares = task.shares();
            shares.extend([
                ("the least room to explore in".into(), MIN_VIEW),
                ("the persona".into(), budget.size("")),
            ]);
            return Err(too_large(size, limit, shares, "Attach less, and let the child find the rest."));
        }
        Ok(Self {
            opening,
            scope,
            budget,
            notes,
            requests: 0,
            largest_view: 0,
            progress: Progress::default(),
        })
    }

    pub fn first_request(mut self) -> Result<Part> {
        Ok(Part { label: LABEL.into(), message: self.message(&Needs::new(MAX_REQUESTS - 1).nothing_yet())? })
    }

    pub async fn run(
        mut self,
        model: &dyn ModelClient,
        progress: &Progress,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        self.progress = progress.clone();
        let started = Instant::now();
        let meter = Meter::new(model, self.budget);
        let library = Library { texts: Vec::new(), scope: Some(Arc::clone(&self.scope)) };
        let outcome = Needs::new(MAX_REQUESTS - 1).ask(&mut self, &library, &meter, LABEL, cancel).await;
        progress.count(|tally| tally.read += self.largest_view);
        let mut answer = outcome.map_err(|failure| meter.with_cost(failure))?;
        answer.receipt.elapsed = started.elapsed();
        Ok(answer)
    }
}

impl Question for Exploration {
    fn message(&mut self, asked: &Asked) -> Result<String> {
        let words = asked.words();
        let fixed = units(&self.opening) + units(INTRODUCTION) + units(&words) + MARGIN;
        let mut view = View::numbered(self.budget.room().min(MAX_UNITS).saturating_sub(fixed));
        asked.serve(&mut view);
        self.scope.fill(&mut view, &[]);
        let view = view.to_string();
        let message = format!("{}{INTRODUCTION}{view}{words}", self.opening);
        self.largest_view = self.largest_view.max(units(&view));
        self.notes.add_shown(view);
        self.requests += 1;
        self.progress.reach(Step::Exploring { request: self.requests, most: MAX_REQUESTS });
        Ok(message)
    }

    fn is_answered_by(&self, reply: &str) -> bool {
        self.requests == MAX_REQUESTS && units(&remarks(reply)) >= MIN_ANSWER
    }
}
