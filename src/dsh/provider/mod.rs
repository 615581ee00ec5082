//! The subagent provider: what DSH calls to get a child.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::brain::PluginState;
use super::brief::{ChildSpec, Overrides, preset_named};
use super::child::Child;
use super::roster::{Options, not_isolated};
use super::structured::Shape;
use crate::engine::answer::Answer;
use crate::failure::{Failure, Kind, Result};
use crate::text::units;

/// DSH, as the provider needs it for one child.
#[async_trait]
pub trait Host: Send + Sync {
    /// Creates the child, mounting its preset, and returns its id. A failure rolls the creation back.
    async fn create(&self, blueprint: &Blueprint<'_>, cancel: &CancellationToken) -> Result<String>;
    /// Gives the child a message and waits until it is idle.
    async fn send(&self, message: &str, cancel: &CancellationToken) -> Result<()>;
    async fn dispose(&self) -> Result<()>;
    /// Fails if the preset could not be mounted.
    async fn check_preset(&self, id: &str) -> Result<()>;
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    pub parent: String,
    pub label: String,
    pub prompt: String,
    /// How many blocks of the prompt are not text.
    pub attachments: usize,
    pub workspace: Option<String>,
    pub parent_depth: u32,
    pub max_depth: Option<u32>,
    pub agent_options: Options,
    pub persona: Option<String>,
    pub output_schema: Option<Value>,
}

#[derive(Debug, Serialize)]
pub struct Blueprint<'a> {
    pub depth: u32,
    pub options: Options,
    pub preset: Option<&'a str>,
}

/// A one-shot child that has been created and has not yet been asked.
pub struct Run {
    host: Arc<dyn Host>,
    child: Arc<Child>,
    message: String,
    shape: Option<Shape>,
    cancel: CancellationToken,
}

impl PluginState {
    pub async fn start(
        &self,
        request: Request,
        host: Arc<dyn Host>,
        cancel: &CancellationToken,
    ) -> Result<Run> {
        let depth = request.parent_depth.saturating_add(1);
        if let Some(max) = request.max_depth.filter(|&max| depth > max) {
            let message = format!("Subagent depth {depth} exceeds maxDepth {max}.");
            return Err(Failure::new(Kind::Usage, message).help("Do this part yourself."));
        }
        if request.attachments > 0 {
            return Err(Failure::new(Kind::Usage, "Nothing was sent: this child takes text only."));
        }
        let shape = request.output_schema.map(Shape::new).transpose()?;
        let message =
            shape.as_ref().map_or_else(|| request.prompt.clone(), |shape| shape.request(&request.prompt));

        let settings = self.settings()?;
        let own_ticket;
        let (brief, options) = if let Some(expected) = self.roster.expected_by(&request.agent_options) {
            (expected.brief.clone(), request.agent_options)
        } else {
            let (persona, workspace) = (request.persona.as_deref(), request.workspace.as_deref());
            let brief = self.brief(Overrides { wish: request.agent_options.wish, persona, workspace })?;
            own_ticket = self.roster.expect(&request.parent, &request.label, brief.clone(), false);
            (brief, own_ticket.options())
        };
        let shares = || vec![("the prompt".into(), units(&message))];
        brief.budget(&settings).admit(&message, shares, "Send less, or delegate it in parts.")?;
        self.open(&brief.route, cancel).await?;

        let blueprint = Blueprint { depth, options, preset: brief.preset.as_deref() };
        let created = host.create(&blueprint, cancel).await;
        let id = created.inspect_err(|failure| log_setup(brief.preset_id(), None, Some(&failure.message)))?;
        let Some(child) = self.roster.get(&id) else {
            host.dispose().await?;
            return Err(not_isolated());
        };
        Ok(Run { host, child, message, shape, cancel: cancel.child_token() })
    }

    /// DSH composes a continuable child itself, and says nothing here about its route or persona. So this
    /// checks what the settings call for, unless our own tool has already checked what it called for.
    pub async fn prepare_continuable(
        &self,
        id: String,
        parent: &str,
        host: &dyn Host,
        cancel: &CancellationToken,
    ) -> Result<()> {
        if !self.roster.expects_child_of(parent) {
            let brief = self.brief(Overrides::default())?;
            check_preset(&brief, host).await?;
            self.open(&brief.route, cancel).await?;
        }
        self.roster.announce(id);
        Ok(())
    }

    pub fn brief(&self, overrides: Overrides<'_>) -> Result<ChildSpec> {
        let settings = self.settings()?;
        let asked = overrides.persona.and_then(preset_named).unwrap_or(&settings.preset_id);
        ChildSpec::resolve(&settings, &self.scene().presets, overrides)
            .inspect_err(|failure| log_setup(asked, None, Some(&failure.message)))
    }
}

/// DSH keeps a continuable child on its parent's preset, so a broken one would otherwise go unnoticed.
pub async fn check_preset(brief: &ChildSpec, host: &dyn Host) -> Result<()> {
    let Some(preset) = &brief.preset else { return Ok(()) };
    host.check_preset(preset).await.inspect_err(|failure| log_setup(preset, None, Some(&failure.message)))
}

/// A child that was never created has no id.
pub fn log_setup(preset: &str, child: Option<&str>, failure: Option<&str>) {
    let child = child.unwrap_or("none");
    match failure {
        None => tracing::info!(preset, child, "setup OK"),
        Some(reason) => tracing::warn!(preset, child, reason, "setup FAILED"),
    }
}

impl Run {
    pub fn id(&self) -> &str {
        &self.child.id
    }

    /// The answer, with its JSON value if a shape was asked for.
    pub async fn result(&self) -> Result<(Answer, Option<Value>)> {
        let answer = self.ask(&self.message).await?;
        let Some(shape) = &self.shape else { return Ok((answer, None)) };
        let problem = match shape.read(&answer.text) {
            Ok(value) => return Ok((answer, Some(value))),
            Err(problem) => problem,
        };
        let repaired = self.ask(&Shape::repair(&problem)).await?;
        match shape.read(&repaired.text) {
            Ok(value) => Ok((repaired, Some(value))),
            Err(problem) => {
                let message = format!("The answer does not match outputSchema after one repair: {problem}.");
                let help = "Simplify the schema, or choose another model.";
                Err(Failure::new(Kind::NoAnswer, message).help(help).partial(repaired.text))
            }
        }
    }

    pub async fn dispose(&self) -> Result<()> {
        self.cancel.cancel();
        self.host.dispose().await
    }

    async fn ask(&self, message: &str) -> Result<Answer> {
        if self.cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        self.host.send(message, &self.cancel).await?;
        self.child.answer()
    }
}
