//! A call for our own child: a request for the engine, or a follow-up.

use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::arguments::Arguments;
use super::conversation::Conversation;
use super::parent::{ChildRequest, ToolFilter};
use super::{Call, Done, Outcome, usage};
use crate::dsh::plugin::log_setup;
use crate::dsh::registry::{Recipient, Sending, not_isolated};
use crate::engine::answer::{Answer, ModelClient};
use crate::engine::draft::Order;
use crate::engine::route::{GATEWAY_ALIAS, RouteOverride};
use crate::engine::several::Several;
use crate::engine::spec::{ChildSpec, Overrides};
use crate::engine::split::WHOLE;
use crate::engine::{Plan, Request, TaskNotes};
use crate::failure::{Failure, Result, spawned};
use crate::gateway::Message;
use crate::material::Task;
use crate::words::say;

/// Asks each question of a fresh one-shot child.
struct OneShotChildren {
    call: Arc<Call>,
    spec: ChildSpec,
    notes: TaskNotes,
}

impl Call {
    pub(super) async fn on_own_provider(
        self,
        arguments: Arguments,
        task: Task,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        if arguments.tool_filter.is_some() {
            return Err(usage(say!("no-tools-to-filter")).help("Leave out `toolFilter`."));
        }
        if let Some(child) = arguments.subagent_id.as_ref().filter(|_| arguments.write_to.is_empty()) {
            return self.follow_up(child, &task, cancel).await;
        }
        if arguments.models.len() > 1 {
            return self.on_several_models(&arguments, &task, cancel).await;
        }
        let (spec, mut plan) = self.prepare(&arguments, arguments.models.first(), task, cancel).await?;
        plan.progress = self.shown.progress.clone();
        if let Some(message) = plan.question().filter(|_| self.wants_continuable()) {
            return self.start_continuable(spec, message, plan.notes.clone(), cancel).await;
        }
        self.perform(cancel, |call, cancel| async move {
            let is_quoted = !plan.gives_account();
            Ok(Done { is_quoted, ..call.run(spec, plan, &cancel).await?.into() })
        })
        .await
    }

    async fn on_several_models(
        self,
        arguments: &Arguments,
        task: &Task,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        let prepare = |model| self.prepare(arguments, Some(model), task.clone(), cancel);
        let several = Several::prepare(&arguments.models, prepare).await?;
        self.perform(cancel, |call, cancel| async move {
            let answer = several.ask(|spec, plan| Arc::clone(&call).run(spec, plan, &cancel)).await?;
            Ok(Done { is_quoted: false, ..answer.into() })
        })
        .await
    }

    async fn run(self: Arc<Self>, spec: ChildSpec, plan: Plan, cancel: &CancellationToken) -> Result<Answer> {
        let children = OneShotChildren { call: self, spec, notes: plan.notes.clone() };
        plan.run(&children, cancel).await
    }

    /// Whatever can fail before a model is asked fails here, in the call rather than in the background.
    async fn prepare(
        &self,
        arguments: &Arguments,
        model: Option<&String>,
        task: Task,
        cancel: &CancellationToken,
    ) -> Result<(ChildSpec, Plan)> {
        let Conversation { mut spec, messages } = match &arguments.subagent_id {
            Some(child) => self.conversation(child).await?,
            None => Conversation { spec: self.spec(arguments, model, &task)?, messages: Vec::new() },
        };
        let (engine, request) = (self.plugin.engine()?, self.request(arguments, task, messages)?);
        self.plugin.reach(&mut spec, model.is_some(), cancel).await?;
        let plan = engine.plan(request, &spec).await?;
        if let Some(preset) = spec.preset.as_ref().filter(|_| self.in_background) {
            // DSH keeps a continuable child on its parent's preset, so a broken one would go unnoticed.
            let checked = self.parent.check_preset(preset).await;
            checked.inspect_err(|failure| log_setup(preset, None, Some(&failure.message.to_string())))?;
        }
        Ok((spec, plan))
    }

    fn spec(&self, arguments: &Arguments, model: Option<&String>, task: &Task) -> Result<ChildSpec> {
        let host = self.plugin.host();
        let is_provider = |name: &str| name == GATEWAY_ALIAS || host.has_provider(name);
        let route = model.map(|model| RouteOverride::parse(model, is_provider));
        self.plugin.spec(Overrides {
            route: route.unwrap_or_default(),
            persona: arguments.persona.as_deref(),
            workspace: self.caller.workspace.as_deref(),
            secrets: task.material.secrets().clone(),
        })
    }

    fn request(&self, arguments: &Arguments, task: Task, earlier: Vec<Message>) -> Result<Request> {
        if arguments.write_to.is_empty() {
            let workspace =
                (!arguments.explore.is_empty()).then(|| self.caller.open_workspace()).transpose()?;
            let scope = workspace.map(|workspace| (workspace, arguments.explore.clone()));
            return Ok(Request::reading(task, arguments.split, scope));
        }
        let order = Order {
            task,
            write_to: arguments.write_to.clone(),
            checks: arguments.checks.clone(),
            explore: arguments.explore.clone(),
            earlier,
            chain: [&self.caller.ancestors[..], std::slice::from_ref(&self.caller.id)].concat(),
            read_only: self.caller.read_only,
        };
        Ok(Request::Draft { order, workspace: self.caller.open_workspace()?, tools: self.parent.clone() })
    }

    async fn start_continuable(
        &self,
        spec: ChildSpec,
        message: &str,
        notes: TaskNotes,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        let queued = spec.route.is_gateway() && self.plugin.engine()?.gateway.is_full();
        let (sending, request) = self.new_child(spec, true, &self.label, message.into(), notes);

        let subagent_id = self.parent.start_child(&request, cancel).await?;
        if !sending.is_taken() {
            self.parent.interrupt(&subagent_id).await?;
            return Err(not_isolated());
        }
        Ok(Outcome::Continuable { subagent_id, queued })
    }

    async fn follow_up(&self, child: &str, task: &Task, cancel: &CancellationToken) -> Result<Outcome> {
        let (registry, notes) = (&self.plugin.registry, TaskNotes::of(task));
        let to = Recipient::Child(child.into());
        let sending = registry.send(&self.shown, &self.label, to, Some(notes.clone()));
        let outcome = (!self.in_background).then(|| registry.outcome(&sending.id));

        let sent = self.parent.follow_up(&sending.id, child, &task.message_within(usize::MAX), cancel).await;
        sent.map_err(|failure| {
            failure.help("Follow-ups are for children that you started in the background.")
        })?;
        let started = Outcome::Continuable { subagent_id: child.into(), queued: false };
        if !sending.is_taken() {
            self.shown.hand_over();
            return Ok(started);
        }
        let Some(outcome) = outcome else { return Ok(started) };
        let Some(outcome) = cancel.run_until_cancelled(outcome).await else {
            self.parent.cancel(&sending.id).await?;
            return Err(Failure::cancelled());
        };
        Ok(Done::from(notes.finish(outcome)?).into())
    }

    /// DSH stores the route and the empty tool list, so a child resumed without the plugin gets neither the
    /// parent's model nor its tools.
    fn new_child(
        &self,
        spec: ChildSpec,
        is_continuable: bool,
        label: &str,
        prompt: String,
        notes: TaskNotes,
    ) -> (Sending, ChildRequest) {
        let route = spec.route.clone().into();
        let to = Recipient::NewChild { spec, is_continuable };
        let sending = self.plugin.registry.send(&self.shown, label, to, Some(notes));
        let request = ChildRequest {
            delegation: Some(sending.id.clone()),
            provider: self.plugin.provider_name.clone(),
            label: label.into(),
            prompt,
            route: Some(route),
            persona: None,
            tool_filter: Some(ToolFilter { allow: Some(Vec::new()), deny: None }),
        };
        (sending, request)
    }
}

#[async_trait]
impl ModelClient for OneShotChildren {
    async fn ask(&self, part: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        let call = Arc::clone(&self.call);
        let label = if part == WHOLE { call.label.clone() } else { format!("{}: {part}", call.label) };
        let (sending, request) =
            call.new_child(self.spec.clone(), false, &label, message, self.notes.clone());
        let outcome = call.plugin.registry.outcome(&sending.id);
        let cancel = cancel.clone();
        // A task of its own, so that the caller has the answer while DSH is still closing the child.
        let run = spawned(async move { call.run_child(&request, &cancel).await });
        tokio::select! {
            biased;
            outcome = outcome => outcome,
            ended = run => Err(ended?.1.failure().unwrap_or_else(not_isolated)),
        }
    }
}
