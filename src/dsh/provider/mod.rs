//! The subagent provider: the front door for DSH's own tools and workflows.

mod structured;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::structured::OutputSchema;
use super::plugin::PluginState;
use super::registry::{Recipient, Sending, not_isolated};
use super::rows::Row;
use crate::engine::answer::Answer;
use crate::engine::route::RouteOverride;
use crate::engine::spec::{ChildSpec, Overrides};
use crate::engine::{Request, TaskNotes};
use crate::failure::{Failure, Kind, Result};
use crate::material::{Material, Task};
use crate::words::say;

/// The inbox of the one-shot child that the host has created for a run.
#[async_trait]
pub trait Inbox: Send + Sync {
    async fn send(&self, delegation: &str, message: &str) -> Result<()>;
}

#[derive(Debug, Default)]
pub struct StartRequest {
    /// Set when our own tool is the caller. It has made the checks.
    pub delegation: Option<String>,
    pub parent: String,
    pub label: String,
    pub prompt: String,
    /// How many blocks of the prompt are not text.
    pub attachments: u32,
    pub workspace: Option<String>,
    pub depth: u32,
    pub max_depth: Option<u32>,
    pub route: RouteOverride,
    pub persona: Option<String>,
    pub output_schema: Option<Value>,
    pub mode: StartMode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StartMode {
    /// We create the child, and run it.
    #[default]
    OneShot,
    /// DSH does, and hands its result to the caller.
    Awaited,
    /// DSH does, and the parent gets a report of each turn.
    Continuable,
}

/// A request that has passed every check, and whose child is now due.
pub struct Run {
    pub delegation: String,
    pub spec: ChildSpec,
    plugin: Arc<PluginState>,
    request: StartRequest,
    schema: Option<OutputSchema>,
    /// Set unless the tool holds the delegation.
    own: Option<Own>,
}

struct Own {
    _sending: Sending,
    notes: TaskNotes,
    row: Arc<Row>,
}

impl Run {
    pub async fn prepare(
        plugin: Arc<PluginState>,
        mut request: StartRequest,
        cancel: &CancellationToken,
    ) -> Result<Self> {
        if let Some(max) = request.max_depth.filter(|&max| request.depth > max) {
            let message = say!("too-deep", depth = request.depth as usize, max = max as usize);
            return Err(Failure::new(Kind::Usage, message).help("Do this part yourself."));
        }
        if let Some(delegation) = request.delegation.take()
            && let Some(Recipient::NewChild { spec, .. }) = plugin.registry.recipient(&delegation)
        {
            return Ok(Self { delegation, spec, plugin, request, schema: None, own: None });
        }
        let row = plugin.registry.rows().open(&request.parent, &request.label, None);
        Self::plan(plugin, request, &row, cancel).await.inspect_err(|refusal| row.end(Some(refusal)))
    }

    async fn plan(
        plugin: Arc<PluginState>,
        mut request: StartRequest,
        row: &Arc<Row>,
        cancel: &CancellationToken,
    ) -> Result<Self> {
        if request.attachments > 0 && request.mode == StartMode::OneShot {
            return Err(Failure::new(Kind::Usage, say!("text-only")));
        }
        let schema = request.output_schema.take().map(OutputSchema::new).transpose()?;
        if let Some(schema) = &schema {
            request.prompt = schema.request(&request.prompt);
        }
        let (persona, workspace) = (request.persona.as_deref(), request.workspace.as_deref());
        let secrets = plugin.secrets(workspace);
        let route = request.route.clone();
        let mut spec = plugin.spec(Overrides { route, persona, workspace, secrets: secrets.clone() })?;
        plugin.reach(&mut spec, false, cancel).await?;
        let task = Task::new(&request.prompt, Material::new(secrets));
        let ask = Request::Ask { task, advice: "Send less, or delegate it in parts.".into() };
        let plan = plugin.engine()?.plan(ask, &spec).await?;

        request.prompt = plan.question().expect("that is what was planned").into();
        let is_continuable = request.mode == StartMode::Continuable;
        let to = Recipient::NewChild { spec: spec.clone(), is_continuable };
        let sending = plugin.registry.send(row, &request.label, to, Some(plan.notes.clone()));
        if request.mode == StartMode::Awaited {
            // The outcome has a caller, though that one hears it from DSH.
            let (outcome, row) = (plugin.registry.outcome(&sending.id), Arc::clone(row));
            tokio::spawn(async move { row.end(outcome.await.err().as_ref()) });
        }
        Ok(Self {
            delegation: sending.id.clone(),
            spec,
            plugin,
            request,
            schema,
            own: Some(Own { _sending: sending, notes: plan.notes, row: Arc::clone(row) }),
        })
    }

    /// Asks the child, which the host has now created. The answer comes with its JSON if a schema was given.
    pub async fn result(
        &self,
        inbox: &dyn Inbox,
        cancel: &CancellationToken,
    ) -> Result<(Answer, Option<Value>)> {
        let outcome = self.checked_answer(inbox, cancel).await;
        self.end(outcome.as_ref().err());
        outcome
    }

    /// Tells the user, unless our tool is the caller and will.
    pub fn end(&self, failure: Option<&Failure>) {
        if let Some(own) = &self.own {
            own.row.end(failure);
        }
    }

    async fn checked_answer(
        &self,
        inbox: &dyn Inbox,
        cancel: &CancellationToken,
    ) -> Result<(Answer, Option<Value>)> {
        let answer = self.ask(&self.delegation, &self.request.prompt, inbox, cancel).await?;
        let (Some(schema), Some(own)) = (&self.schema, &self.own) else { return Ok((answer, None)) };
        let problem = match schema.read(&answer.text) {
            Ok(value) => return Ok((answer, Some(value))),
            Err(problem) => problem,
        };
        let to = Recipient::Child(answer.child);
        let repair = self.plugin.registry.send(&own.row, &self.request.label, to, Some(own.notes.clone()));
        let repaired = self.ask(&repair.id, &OutputSchema::repair(&problem), inbox, cancel).await?;
        match schema.read(&repaired.text) {
            Ok(value) => Ok((repaired, Some(value))),
            Err(problem) => {
                let message = say!("schema-mismatch", problem);
                let help = "Simplify the schema, or choose another model.";
                Err(Failure::new(Kind::NoAnswer, message).help(help).partial(repaired.text))
            }
        }
    }

    async fn ask(
        &self,
        delegation: &str,
        message: &str,
        inbox: &dyn Inbox,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let registry = &self.plugin.registry;
        if cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        if !matches!(registry.recipient(delegation), Some(Recipient::Child(_))) {
            return Err(not_isolated());
        }
        let outcome = registry.outcome(delegation);
        inbox.send(delegation, message).await?;
        if registry.recipient(delegation).is_some() {
            return Err(not_isolated());
        }
        let notes = self.own.as_ref().map(|own| own.notes.clone()).unwrap_or_default();
        notes.finish(outcome.await)
    }
}
