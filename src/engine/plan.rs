//! A request, and the plan that it becomes once nothing that needs no model can refuse it.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::answer::{Answer, ModelClient};
use super::budget::Budget;
use super::draft::{Draft, Order};
use super::explore::Exploration;
use super::progress::Progress;
use super::shell::ParentTools;
use super::spec::ChildSpec;
use super::split::{self, Part, SavedAnswers, Split};
use super::{Engine, TaskNotes};
use crate::failure::{Result, blocking};
use crate::material::{Task, Workspace};
use crate::words::{Words, say};

pub enum Request {
    /// `advice` says, in the caller's terms, what to do if the task is too large.
    Ask {
        task: Task,
        advice: Words,
    },
    Split(Task),
    /// `entries` name what the child may search and read.
    Explore {
        task: Task,
        workspace: Workspace,
        entries: Vec<String>,
    },
    Draft {
        order: Order,
        workspace: Workspace,
        tools: Arc<dyn ParentTools>,
    },
}

pub struct Plan {
    work: Work,
    pub notes: TaskNotes,
    pub progress: Progress,
}

enum Work {
    Ask(String),
    Split(Box<Split>),
    Explore(Box<Exploration>),
    Draft(Box<Draft>, Arc<dyn ParentTools>),
}

impl Engine {
    /// Makes every refusal that needs no model, so that a background call fails at once.
    pub async fn plan(&self, request: Request, spec: &ChildSpec) -> Result<Plan> {
        let budget = self.budget(spec, request.task().texts());
        // Line numbers are dense in tokens, so they lower a limit that comes from a context.
        let numbered = |task: &Task| self.budget(spec, [&*task.message_within(usize::MAX)]);
        let (notes, work) = match request {
            Request::Ask { task, advice } => {
                let message = task.message_within(numbered(&task).room());
                budget.admit(&message, || task.shares(), advice)?;
                (TaskNotes::of(&task), Work::Ask(message))
            }
            Request::Split(task) => {
                let (budget, parallel) = if spec.route.is_gateway() {
                    (numbered(&task), self.gateway.concurrency())
                } else {
                    // No limit is known for DSH's own providers, so the settings give the parts' size.
                    (Budget::new(self.settings.input_limit, &spec.persona), self.settings.max_concurrency)
                };
                let notes = TaskNotes::of(&task);
                let parts = split::plan(&task, budget)?;
                if let [whole] = &parts[..] {
                    (notes, Work::Ask(whole.message.clone()))
                } else {
                    let saved =
                        SavedAnswers::new(spec.route.to_string(), &spec.persona, task.material.origin());
                    (notes, Work::Split(Box::new(Split { task, parts, budget, parallel, saved })))
                }
            }
            Request::Explore { task, workspace, entries } => {
                let (scope, mut task) =
                    blocking(move || Ok((task.scope(&workspace, &entries)?, task))).await?;
                task.material.remark(scope.note());
                let budget = self.budget(spec, task.texts().chain(scope.sample()));
                let notes = TaskNotes::of(&task);
                (notes.clone(), Work::Explore(Box::new(Exploration::new(&task, scope, budget, notes)?)))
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
        Ok(Plan { work, notes, progress: Progress::default() })
    }
}

impl Request {
    /// What a call that writes nothing comes to. `scope` is what it may explore, as in [`Self::Explore`].
    pub fn reading(task: Task, split: bool, scope: Option<(Workspace, Vec<String>)>) -> Self {
        match scope {
            Some((workspace, entries)) => Self::Explore { task, workspace, entries },
            None if split => Self::Split(task),
            None => Self::Ask { task, advice: say!("send-less-or-split") },
        }
    }

    fn task(&self) -> &Task {
        match self {
            Self::Ask { task, .. } | Self::Split(task) | Self::Explore { task, .. } => task,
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

    /// The requests that depend on no reply, for a preview. A draft has none: it first proves its checks.
    pub fn first_requests(self) -> Result<Vec<Part>> {
        Ok(match self.work {
            Work::Ask(message) => vec![Part { label: split::WHOLE.into(), message }],
            Work::Split(split) => split.parts,
            Work::Explore(exploration) => vec![exploration.first_request()?],
            Work::Draft(..) => Vec::new(),
        })
    }

    pub async fn run(self, model: &dyn ModelClient, cancel: &CancellationToken) -> Result<Answer> {
        let progress = &self.progress;
        match self.work {
            Work::Ask(message) => self.notes.finish(model.ask(split::WHOLE, message, cancel).await),
            Work::Split(split) => self.notes.finish(split.run(model, progress, cancel).await),
            Work::Explore(exploration) => self.notes.finish(exploration.run(model, progress, cancel).await),
            Work::Draft(draft, tools) => {
                self.notes.finish_account(draft.run(model, &*tools, progress, cancel).await)
            }
        }
    }
}
