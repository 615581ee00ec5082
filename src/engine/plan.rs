//! A request, and the plan that it becomes once nothing that needs no model can refuse it.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::Engine;
use super::answer::{Answer, ModelClient};
use super::budget::Budget;
use super::draft::{Draft, Order};
use super::shell::ParentTools;
use super::spec::ChildSpec;
use super::split;
use crate::failure::{Result, blocking};
use crate::material::{Task, Workspace};
use crate::secrets::Filter;
use crate::text::count;

pub enum Request {
    /// `advice` says, in the caller's terms, what to do if the task is too large.
    Ask {
        task: Task,
        advice: &'static str,
    },
    Split(Task),
    Draft {
        order: Order,
        workspace: Workspace,
        tools: Arc<dyn ParentTools>,
    },
}

pub struct Plan {
    work: Work,
    pub notes: TaskNotes,
}

enum Work {
    Ask(String),
    Split { task: Task, budget: Budget, parallel: usize },
    Draft(Box<Draft>, Arc<dyn ParentTools>),
}

/// What an outcome must say of its task, and the filter that the task went through.
#[derive(Clone, Default)]
pub struct TaskNotes {
    pub attached: Option<String>,
    pub secrets: Filter,
}

impl Engine {
    /// Makes every refusal that needs no model, so that a background call fails at once.
    pub async fn plan(&self, request: Request, spec: &ChildSpec) -> Result<Plan> {
        let budget = self.budget(spec, request.task().texts());
        let (notes, work) = match request {
            Request::Ask { task, advice } => {
                let message = task.message();
                budget.admit(&message, || task.shares(), advice)?;
                (TaskNotes::of(&task), Work::Ask(message))
            }
            Request::Split(task) => {
                let (budget, parallel) = if spec.route.is_gateway() {
                    (budget, self.gateway.concurrency())
                } else {
                    // No limit is known for DSH's own providers, so the settings give the parts' size.
                    (Budget::new(self.settings.input_limit, &spec.persona), self.settings.max_concurrency)
                };
                let notes = TaskNotes::of(&task);
                match &split::plan(&task, budget)?[..] {
                    [whole] => (notes, Work::Ask(whole.message.clone())),
                    _ => (notes, Work::Split { task, budget, parallel }),
                }
            }
            Request::Draft { order, workspace, tools } => {
                if spec.route.is_gateway() {
                    self.gateway.check_drafts()?;
                }
                let notes = TaskNotes::of(&order.task);
                let prepare = move || {
                    let draft = Draft::prepare(order, workspace, budget, &*tools)?;
                    Ok(Work::Draft(Box::new(draft), tools))
                };
                (notes, blocking(prepare).await?)
            }
        };
        Ok(Plan { work, notes })
    }
}

impl Request {
    fn task(&self) -> &Task {
        match self {
            Self::Ask { task, .. } | Self::Split(task) => task,
            Self::Draft { order, .. } => &order.task,
        }
    }
}

impl Plan {
    /// The message, if the plan is one request and no more. A conversation can start with that.
    pub fn question(&self) -> Option<&str> {
        match &self.work {
            Work::Ask(message) => Some(message),
            _ => None,
        }
    }

    /// Whether the answer will be our own account of the work, rather than the model's words.
    pub fn gives_account(&self) -> bool {
        matches!(self.work, Work::Draft(..))
    }

    pub async fn run(self, model: &dyn ModelClient, cancel: &CancellationToken) -> Result<Answer> {
        self.notes.finish(match self.work {
            Work::Ask(message) => model.ask(split::WHOLE, message, cancel).await,
            Work::Split { task, budget, parallel } => {
                split::answer(&task, budget, parallel, model, cancel).await
            }
            Work::Draft(draft, tools) => draft.run(model, &*tools, cancel).await,
        })
    }
}

impl TaskNotes {
    pub fn of(task: &Task) -> Self {
        Self { attached: task.material.note(), secrets: task.material.secrets().clone() }
    }

    pub fn for_receipt(&self) -> Vec<String> {
        let masked = self.secrets.masked();
        let masked = (masked > 0).then(|| format!("{} masked", count(masked, "secret")));
        self.attached.iter().cloned().chain(masked).collect()
    }

    /// The last step of every delegation: completes an answer's receipt, or masks a failure.
    pub fn finish(&self, outcome: Result<Answer>) -> Result<Answer> {
        let mut answer = outcome.map_err(|failure| failure.masked(&self.secrets))?;
        answer.receipt.notes.extend(self.for_receipt());
        Ok(answer)
    }
}
