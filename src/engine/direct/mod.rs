//! A delegation with no DSH: the one path behind the program's `ask`, its MCP server and the `ask()` export.

mod client;
mod inquiry;
mod listener;
mod live;

use std::path::Path;
use std::sync::atomic::AtomicBool;

use futures_util::TryFutureExt;
use tokio_util::sync::CancellationToken;

pub use self::client::DirectClient;
use self::client::Narrator;
pub use self::inquiry::Inquiry;
pub use self::listener::{Event, Listener, News};
use super::answer::Answer;
use super::budget::Budget;
use super::route::{GATEWAY_ALIAS, RouteOverride};
use super::several::Several;
use super::spec::{ChildSpec, Overrides};
use super::{Engine, Plan, Request};
use crate::failure::{Failure, Kind, Result, blocking, until_cancelled};
use crate::gateway::Readiness;
use crate::material::{Folders, Material, Task, nothing_left};
use crate::secrets::Filter;

/// Every failure that comes out of it is masked.
pub struct DirectCall {
    engine: Engine,
    inquiry: Inquiry,
    /// An inquiry that names no path needs none.
    folders: Result<Folders>,
    secrets: Filter,
}

/// What would be sent to the first model.
pub struct Preview {
    pub task: Task,
    pub budget: Budget,
    pub plan: Result<Plan>,
}

impl DirectCall {
    pub fn new(engine: Engine, inquiry: Inquiry, folders: Result<Folders>) -> Self {
        let secrets = Filter::across(folders.iter().flat_map(Folders::roots), engine.key.as_slice());
        Self { engine, inquiry, folders, secrets }
    }

    pub async fn run(&self, listener: &dyn Listener, cancel: &CancellationToken) -> Result<Answer> {
        Box::pin(self.ask_all(listener, cancel)).await.map_err(|failure| failure.masked(&self.secrets))
    }

    /// Sends no chat request and launches nothing.
    pub async fn preview(&self) -> Result<Preview> {
        let masked = |failure: Failure| failure.masked(&self.secrets);
        let mut spec = self.spec(self.inquiry.models.first()).map_err(masked)?;
        let task = self.task().await.map_err(masked)?;
        // This tells the limit. If it fails, the default holds.
        let _ = self.engine.gateway.models().await;
        spec.route.model = self.engine.gateway.model_for(&spec.route.model);
        let budget = self.engine.budget(&spec, task.texts());
        let request = self.request(task.clone()).map_err(masked)?;
        Ok(Preview { task, budget, plan: self.engine.plan(request, &spec).await.map_err(masked) })
    }

    async fn ask_all(&self, listener: &dyn Listener, cancel: &CancellationToken) -> Result<Answer> {
        let (task, models) = (until_cancelled(cancel, self.task()).await?, &self.inquiry.models);
        // With several models a refusal becomes part of the answer, so it is masked here.
        let prepare = |model| {
            until_cancelled(cancel, self.prepare(model, task.clone(), listener))
                .map_err(|refusal| refusal.masked(&self.secrets))
        };
        if models.len() <= 1 {
            let (spec, plan) = prepare(models.first()).await?;
            return self.ask(spec, plan, listener, cancel).await;
        }
        let several = Several::prepare(models, |model| prepare(Some(model))).await?;
        let answer = several.ask(|spec, plan| self.ask(spec, plan, listener, cancel)).await?;
        if cancel.is_cancelled() {
            return Err(Failure::cancelled().partial(answer.text));
        }
        listener.hear(Event::Text(&answer.text));
        Ok(answer)
    }

    async fn ask(
        &self,
        spec: ChildSpec,
        plan: Plan,
        listener: &dyn Listener,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let client = DirectClient { engine: &self.engine, spec: &spec, secrets: self.secrets.clone() };
        let is_alone = self.inquiry.models.len() <= 1;
        let narrator = Narrator { client, listener, is_alone, has_streamed: AtomicBool::new(false) };
        let answer = plan.run(&narrator, cancel).await?;
        if is_alone && !narrator.has_streamed.into_inner() {
            listener.hear(Event::Text(&answer.text));
        }
        Ok(answer)
    }

    async fn prepare(
        &self,
        model: Option<&String>,
        task: Task,
        listener: &dyn Listener,
    ) -> Result<(ChildSpec, Plan)> {
        let (mut spec, request) = (self.spec(model)?, self.request(task)?);
        if self.engine.prepare(&mut spec, model.is_some()).await? == Some(Readiness::Started) {
            listener.hear(Event::News(News::Launched(&self.engine.settings.gateway_url)));
        }
        let plan = self.engine.plan(request, &spec).await?;
        Ok((spec, plan))
    }

    fn spec(&self, model: Option<&String>) -> Result<ChildSpec> {
        let route = model.map(|model| RouteOverride::parse(model, |name| name == GATEWAY_ALIAS));
        let spec = self.engine.spec(Overrides {
            route: route.unwrap_or_default(),
            persona: self.inquiry.persona.as_deref(),
            workspace: self.folders.iter().flat_map(Folders::roots).next().and_then(Path::to_str),
            secrets: self.secrets.clone(),
        })?;
        if spec.route.is_gateway() {
            return Ok(spec);
        }
        let provider = spec.route.provider;
        let message = format!("Nothing was sent: agentProvider is {provider}, which only DSH can reach.");
        Err(Failure::new(Kind::Settings, message).help(format!(
            "To ask the gateway instead, set it to {GATEWAY_ALIAS}. The program takes --set agentProvider={GATEWAY_ALIAS}."
        )))
    }

    async fn task(&self) -> Result<Task> {
        let Inquiry { prompt, files, input, .. } = self.inquiry.clone();
        let (folders, mut material) = (self.folders.clone(), Material::new(self.secrets.clone()));
        blocking(move || {
            for (at, entry) in files.iter().enumerate() {
                match input.as_ref().filter(|_| entry == Inquiry::INPUT) {
                    Some(_) if files[..at].contains(entry) => {}
                    Some(text) => material.attach_text("standard input".into(), text.clone())?,
                    None => folders.as_ref().map_err(Clone::clone)?.attach(&mut material, &files, at)?,
                }
            }
            if !files.is_empty() && material.attachments().next().is_none() {
                return Err(nothing_left());
            }
            Ok(Task::new(&prompt, material))
        })
        .await
    }

    fn request(&self, task: Task) -> Result<Request> {
        let explore = &self.inquiry.explore;
        let scope = (!explore.is_empty()).then(|| self.folders.clone()?.scope(explore)).transpose()?;
        Ok(Request::reading(task, self.inquiry.split, scope))
    }
}
