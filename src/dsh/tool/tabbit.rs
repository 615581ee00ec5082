//! A call for our own child: one question, a follow-up, a split or a draft.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::arguments::Arguments;
use super::parent::{ChildRequest, ToolFilter};
use super::{Call, Done, Outcome, usage};
use crate::dsh::brief::{ChildSpec, Overrides};
use crate::dsh::provider::check_preset;
use crate::dsh::roster::Ticket;
use crate::dsh::route::{GATEWAY_ALIAS, RouteOverride};
use crate::dsh::thread::Errand;
use crate::engine::answer::{Answer, ModelClient};
use crate::engine::budget::Budget;
use crate::engine::draft::{Draft, Order};
use crate::engine::split;
use crate::failure::{Failure, Result, blocking, until_cancelled};
use crate::material::Task;

/// Asks each question of a fresh one-shot child.
struct Children<'a> {
    call: &'a Call,
    brief: ChildSpec,
}

impl Call {
    pub(super) async fn think(
        self,
        arguments: Arguments,
        task: Task,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        if arguments.tool_filter.is_some() {
            return Err(usage("This provider's children have no tools.").help("Leave out `toolFilter`."));
        }
        if let Some(child) = &arguments.subagent_id {
            return self.follow_up(child, &task.message(), cancel).await;
        }
        let settings = self.brain.settings()?;
        let brief = self.brief(&arguments)?;
        let budget = brief.budget(&settings);

        if !arguments.write_to.is_empty() {
            let draft = self.prepare_draft(&arguments, task, budget).await?;
            self.open(&brief, &arguments, cancel).await?;
            let work = |call: Arc<Self>, cancel| async move {
                let answer = draft.run(&Children { call: &call, brief }, &*call.parent, &cancel).await?;
                Ok(call.done(answer))
            };
            return self.perform(cancel, work).await;
        }

        // Parts have the gateway's size on any route, since no other limit is known.
        let part_budget = Budget::new(settings.input_limit, &brief.persona);
        if arguments.split && split::plan(&task, part_budget)?.len() > 1 {
            self.open(&brief, &arguments, cancel).await?;
            let work = move |call: Arc<Self>, cancel| async move {
                let children = Children { call: &call, brief };
                let answer =
                    split::answer(&task, part_budget, settings.max_concurrency, &children, &cancel).await?;
                Ok(call.done(answer))
            };
            return self.perform(cancel, work).await;
        }

        let message = task.message();
        budget.admit(
            &message,
            || task.shares(),
            "Send less, or pass split: true to have it read in parts.",
        )?;
        self.open(&brief, &arguments, cancel).await?;
        if self.wants_continuable() {
            return self.start_continuable(brief, message, cancel).await;
        }
        self.perform(cancel, |call, cancel| async move {
            call.ask(brief, &call.label, message, &cancel).await.map(|answer| call.done(answer))
        })
        .await
    }

    fn brief(&self, arguments: &Arguments) -> Result<ChildSpec> {
        let scene = self.brain.scene();
        let is_provider =
            |name: &str| name == GATEWAY_ALIAS || scene.model_providers.iter().any(|known| known == name);
        self.brain.brief(Overrides {
            wish: arguments
                .model
                .as_deref()
                .map(|model| RouteOverride::parse(model, is_provider))
                .unwrap_or_default(),
            persona: arguments.persona.as_deref(),
            workspace: self.caller.workspace.as_deref(),
        })
    }

    /// Whatever can fail before a model is asked fails here, in the call rather than in the background.
    async fn open(&self, brief: &ChildSpec, arguments: &Arguments, cancel: &CancellationToken) -> Result<()> {
        if self.in_background {
            check_preset(brief, &*self.parent).await?;
        }
        self.brain.open(&brief.route, cancel).await?;
        if arguments.model.is_some() && brief.route.is_gateway() {
            until_cancelled(cancel, self.brain.check_model(&brief.route.model)).await?;
        }
        Ok(())
    }

    async fn prepare_draft(&self, arguments: &Arguments, task: Task, budget: Budget) -> Result<Draft> {
        let chain = [&self.caller.ancestors[..], std::slice::from_ref(&self.caller.id)].concat();
        let order = Order {
            task,
            write_to: arguments.write_to.clone(),
            checks: arguments.checks.clone(),
            chain,
            read_only: self.caller.read_only,
        };
        let (workspace, parent) = (self.caller.open_workspace()?, Arc::clone(&self.parent));
        blocking(move || Draft::prepare(order, workspace, budget, &*parent)).await
    }

    async fn ask(
        &self,
        brief: ChildSpec,
        label: &str,
        message: String,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let ticket = self.brain.roster.expect(&self.caller.id, label, brief, false);
        self.parent.run_child(&self.request(&ticket, label, message), cancel).await?;
        ticket.child()?.answer()
    }

    async fn start_continuable(
        &self,
        brief: ChildSpec,
        message: String,
        cancel: &CancellationToken,
    ) -> Result<Outcome> {
        let ticket = self.brain.roster.expect(&self.caller.id, &self.label, brief, true);
        let request = self.request(&ticket, &self.label, message);
        let subagent_id =
            self.send(None, &request.prompt, None, self.parent.start_child(&request, cancel)).await?;
        if let Err(not_isolated) = ticket.child() {
            self.parent.interrupt(&subagent_id).await?;
            return Err(not_isolated);
        }
        Ok(Outcome::Continuable { subagent_id })
    }

    async fn follow_up(&self, child: &str, message: &str, cancel: &CancellationToken) -> Result<Outcome> {
        let (waiting, answer) = oneshot::channel();
        let waiting = (!self.in_background).then_some(waiting);
        let sent =
            self.send(Some(child), message, waiting, self.parent.follow_up(child, message, cancel)).await;
        sent.map_err(|failure| {
            failure.help("Follow-ups are for children that you started in the background.")
        })?;
        match cancel.run_until_cancelled(answer).await {
            Some(Ok(outcome)) => Ok(Done::from(outcome?).into()),
            // Nobody is to wait, or the child settled without taking the message up. Either way a notice follows.
            Some(Err(_)) => Ok(Outcome::Continuable { subagent_id: child.into() }),
            None => self.parent.interrupt(child).await.and(Err(Failure::cancelled())),
        }
    }

    /// Records an errand first, since the child can finish before `sending` does.
    async fn send<T>(
        &self,
        child: Option<&str>,
        message: &str,
        waiting: Option<oneshot::Sender<Result<Answer>>>,
        sending: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (threads, parent) = (&self.brain.threads, &self.caller.id);
        let note = self.attached.clone();
        threads.expect(Errand {
            parent: parent.clone(),
            child: child.map(Into::into),
            message: message.into(),
            note,
            waiting,
        });
        sending.await.inspect_err(|_| threads.abandon(parent, child, message))
    }

    fn done(&self, mut answer: Answer) -> Done {
        answer.receipt.notes.extend(self.attached.clone());
        answer.into()
    }

    /// DSH stores the route and the empty tool list, so a child resumed without the plugin gets neither the
    /// parent's model nor its tools.
    fn request(&self, ticket: &Ticket<'_>, label: &str, message: String) -> ChildRequest {
        ChildRequest {
            agent_options: Some(ticket.options()),
            tool_filter: Some(ToolFilter { allow: Some(Vec::new()), deny: None }),
            ..ChildRequest::new(self.brain.provider_name.clone(), label, message)
        }
    }
}

#[async_trait]
impl ModelClient for Children<'_> {
    async fn ask(&self, label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        self.call.ask(self.brief.clone(), &format!("{}: {label}", self.call.label), message, cancel).await
    }
}
