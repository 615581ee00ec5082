//! The registry, for DSH's events. `dsh::registry` states what each means. The host carries out the commands
//! that a method returns before it calls another.

use std::sync::Arc;

use napi::Env;
use napi::bindgen_prelude::PromiseRaw;
use napi_derive::napi;

use super::log::{AgentOptions, ChildMessage, Ending, LogEntry};
use super::plugin::Plugin;
use super::{Cancel, convert_all};
use crate::dsh::plugin::{self, PluginState, log_setup};
use crate::dsh::registry::{self, Notice, ParentFacts};
use crate::engine::spec;

#[napi(discriminant_case = "camelCase")]
pub enum Command {
    Post { agent: String, id: String, text: String, summary: Option<String>, wake: bool },
    Withdraw { agent: String, message: String },
    Wake { agent: String },
    Interrupt { agent: String },
}

#[napi(object)]
pub struct ChildSpec {
    pub route: AgentOptions,
    pub persona: String,
    pub preset: String,
}

#[napi(object)]
pub struct StoredChild {
    pub label: Option<String>,
    pub workspace: Option<String>,
    pub provider: Option<String>,
    pub route: AgentOptions,
    pub persona: Option<String>,
    pub last_route: Option<AgentOptions>,
    pub last_persona: Option<String>,
}

#[napi(object)]
pub struct Admission {
    pub taken: Option<ChildMessage>,
    pub refusal: Option<String>,
    pub deferred: Vec<String>,
}

#[napi]
pub struct Registry(Arc<PluginState>);

#[napi]
impl Registry {
    #[napi(constructor)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    /// With a spec, the agent is our child and must now be isolated.
    #[napi(catch_unwind)]
    pub fn created(&self, id: String, parent: String, delegation: String) -> Option<ChildSpec> {
        self.0.registry.created(&id, &parent, &delegation).map(ChildSpec::from)
    }

    /// Likewise, for a subagent that no delegation is due to create.
    #[napi(catch_unwind)]
    pub fn resumed(
        &self,
        id: String,
        parent: String,
        stored: StoredChild,
    ) -> napi::Result<Option<ChildSpec>> {
        let StoredChild { label, workspace, provider, route, persona, last_route, last_persona } = stored;
        let last_route = last_route.map(Into::into);
        let stored = plugin::StoredChild { provider, route: route.into(), persona, last_route, last_persona };
        let Some(spec) = self.0.spec_of(&id, stored, workspace.as_deref())? else { return Ok(None) };
        self.0.registry.resumed(&id, &parent, &label.unwrap_or_default(), spec.clone());
        Ok(Some(spec.into()))
    }

    #[napi(catch_unwind)]
    pub fn queued(&self, child: String, message: String, source: String, delegation: Option<String>) -> bool {
        self.0.registry.queued(&child, &message, &source, delegation.as_deref())
    }

    #[napi(catch_unwind)]
    pub fn admit(
        &self,
        child: String,
        workspace: Option<String>,
        log: Vec<LogEntry>,
        claimed: Vec<ChildMessage>,
    ) -> Admission {
        let admission = self.0.admit(&child, workspace.as_deref(), convert_all(log), convert_all(claimed));
        let (taken, refusal) = match admission.taken.transpose() {
            Ok(taken) => (taken.map(Into::into), None),
            Err(refusal) => (None, Some(refusal.to_string())),
        };
        Admission { taken, refusal, deferred: admission.deferred }
    }

    #[napi(catch_unwind)]
    pub fn failed(&self, child: String, error: String) {
        self.0.registry.failed(&child, &error);
    }

    #[napi(catch_unwind)]
    pub fn turn_ended(&self, child: String, ending: Ending) -> Vec<Command> {
        self.after(|registry| registry.turn_ended(&child, ending.into()))
    }

    #[napi(catch_unwind)]
    pub fn child_idle(&self, child: String, inbox: Vec<String>) -> Vec<Command> {
        self.after(|registry| registry.child_idle(&child, &inbox))
    }

    #[napi(catch_unwind)]
    pub fn wake_failed(&self, agent: String, error: String, inbox: Vec<String>) -> Vec<Command> {
        self.after(|registry| registry.wake_failed(&agent, &error, &inbox))
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self, delegation: String) -> Vec<Command> {
        self.after(|registry| registry.cancel(&delegation))
    }

    #[napi(catch_unwind)]
    pub fn disposed(&self, agent: String) -> Vec<Command> {
        self.after(|registry| registry.disposed(&agent))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) -> Vec<Command> {
        self.after(registry::Registry::close)
    }

    #[napi(catch_unwind)]
    pub fn inserted(&self, agent: String, message: String, settled: Option<String>) -> Vec<Command> {
        self.after(|registry| registry.inserted(&agent, &message, settled.as_deref()))
    }

    #[napi(catch_unwind)]
    pub fn job_read(&self, job: String) {
        self.0.registry.job_read(&job);
    }

    #[napi(catch_unwind)]
    pub fn logged(&self, notice: String) {
        self.0.registry.logged(&notice);
    }

    #[napi(catch_unwind)]
    pub fn parent_resumed(&self, parent: String, inbox: Vec<String>) -> Vec<Command> {
        self.after(|registry| registry.parent_resumed(&parent, &inbox))
    }

    #[napi(catch_unwind)]
    pub fn parent_idle(&self, parent: String, inbox: Vec<String>, turn_was_empty: bool) -> Vec<Command> {
        self.after(|registry| registry.parent_idle(&parent, &inbox, turn_was_empty))
    }

    #[napi(catch_unwind)]
    pub fn is_owed(&self, parent: String) -> bool {
        self.0.registry.is_owed(&parent)
    }

    #[napi(catch_unwind)]
    pub fn summary(&self, parent: String, shown: String) -> Option<String> {
        self.0.registry.summary(&parent, &shown)
    }

    /// Also resolves on cancellation. An `async` method would begin later, and could miss news.
    #[napi(catch_unwind)]
    pub fn hold<'env>(
        &self,
        env: &'env Env,
        parent: String,
        is_subagent: bool,
        has_page: bool,
        cancel: &Cancel,
    ) -> napi::Result<PromiseRaw<'env, ()>> {
        let held = self.0.registry.hold(&parent, ParentFacts { is_subagent, has_page });
        let cancel = cancel.0.clone();
        env.spawn_future(async move {
            cancel.run_until_cancelled(held).await;
            Ok(())
        })
    }

    #[napi(catch_unwind)]
    pub fn stopping(&self, parent: String) -> Vec<Command> {
        self.after(|registry| registry.stopping(&parent))
    }

    fn after(&self, event: impl FnOnce(&registry::Registry)) -> Vec<Command> {
        event(&self.0.registry);
        convert_all(self.0.registry.take_commands())
    }
}

/// Records that a child's isolation is in place, or why it is not.
#[napi(catch_unwind)]
pub fn report_setup(preset: String, child: Option<String>, failure: Option<String>) {
    log_setup(&preset, child.as_deref(), failure.as_deref());
}

/// Words the failure of a step of isolation.
#[napi(catch_unwind)]
pub fn cannot_isolate(reason: String) -> String {
    registry::cannot_isolate(reason.trim_end_matches('.').into()).to_string()
}

impl From<spec::ChildSpec> for ChildSpec {
    fn from(spec: spec::ChildSpec) -> Self {
        Self { preset: spec.preset_id().into(), route: AgentOptions::of(spec.route), persona: spec.persona }
    }
}

impl From<registry::Command> for Command {
    fn from(command: registry::Command) -> Self {
        match command {
            registry::Command::Post { agent, notice: Notice { id, text, summary }, wake } => {
                Self::Post { agent, id, text, summary, wake }
            }
            registry::Command::Withdraw { agent, message } => Self::Withdraw { agent, message },
            registry::Command::Wake { agent } => Self::Wake { agent },
            registry::Command::Interrupt { agent } => Self::Interrupt { agent },
        }
    }
}
