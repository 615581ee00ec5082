//! The subagent provider object.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use napi_derive::napi;
use parking_lot::Mutex;
use serde_json::Value;

use super::Cancel;
use super::exports::{self, GatewayResult};
use super::log::AgentOptions;
use super::plugin::Plugin;
use super::port::{Operation, call};
use crate::dsh::plugin::PluginState;
use crate::dsh::provider::{self, Inbox, StartMode};
use crate::dsh::registry::{Recipient, not_isolated};
use crate::failure::{Failure, Kind, Result};

#[napi(object)]
pub struct StartRequest {
    pub delegation: Option<String>,
    pub parent: String,
    pub label: Option<String>,
    pub prompt: String,
    pub attachments: u32,
    pub workspace: Option<String>,
    pub depth: u32,
    pub max_depth: Option<u32>,
    pub agent_options: Option<AgentOptions>,
    pub persona: Option<String>,
    pub output_schema: Option<Value>,
    /// Who gets the result of a child that DSH runs. Unset for one that we run.
    #[napi(ts_type = "'caller' | 'parent'")]
    pub delivery: Option<String>,
}

#[napi(object)]
pub struct RunResult {
    pub stop_reason: String,
    pub text: String,
    pub diagnostic: Option<String>,
    pub structured: Option<Value>,
}

#[napi(object)]
pub struct OutgoingMessage {
    pub delegation: String,
    pub text: String,
}

#[napi]
pub struct Provider(Arc<PluginState>);

#[napi]
impl Provider {
    #[napi(constructor)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    /// Any tool filter is honoured, since no tool is ever left.
    #[napi(getter)]
    pub fn capabilities(&self) -> HashMap<&'static str, bool> {
        ["agentOptions", "depthLimit", "outputSchema", "persona", "toolFilter"]
            .map(|name| (name, true))
            .into()
    }

    /// Makes every check. The host then creates the child while sending `Run.delegation`.
    #[napi]
    pub async fn prepare(&self, request: StartRequest, cancel: &Cancel) -> napi::Result<Run> {
        let secrets = self.0.secrets(request.workspace.as_deref());
        let run = provider::Run::prepare(Arc::clone(&self.0), request.into(), &cancel.0).await;
        let run = run.map_err(|failure| failure.masked(&secrets))?;
        let (delegation, preset) = (run.delegation.clone(), run.spec.preset.clone());
        Ok(Run { delegation, preset, inner: Mutex::new(Some(Arc::new(run))) })
    }

    /// Whether this delegation has been through `prepare` or the tool, and its child is yet to be created.
    #[napi(catch_unwind)]
    pub fn awaits_child(&self, delegation: Option<String>) -> bool {
        matches!(delegation.and_then(|id| self.0.registry.recipient(&id)), Some(Recipient::NewChild { .. }))
    }

    /// Throws if it does not: the child would not be isolated.
    #[napi(catch_unwind)]
    pub fn expect_child(&self, delegation: Option<String>) -> napi::Result<()> {
        if self.awaits_child(delegation) { Ok(()) } else { Err(not_isolated().into()) }
    }

    #[napi(ts_return_type = "Promise<import('./index.js').GatewayResult>")]
    pub async fn ensure_gateway(&self) -> GatewayResult {
        exports::ensure(self.0.engine()).await
    }

    #[napi]
    pub async fn ping_gateway(&self, url: Option<String>, timeout_ms: Option<u32>) -> napi::Result<bool> {
        let url =
            url.map_or_else(|| self.0.settings().map(|settings| settings.gateway_url.to_string()), Ok)?;
        Ok(exports::ping_gateway(url, timeout_ms).await)
    }
}

#[napi]
pub struct Run {
    #[napi(readonly)]
    pub delegation: String,
    /// The user preset to mount.
    #[napi(readonly)]
    pub preset: Option<String>,
    /// Emptied by `close`, so that the registry does not wait for a garbage collection.
    inner: Mutex<Option<Arc<provider::Run>>>,
}

#[napi]
impl Run {
    #[napi(getter, catch_unwind)]
    pub fn route(&self) -> napi::Result<AgentOptions> {
        Ok(AgentOptions::of(self.open()?.spec.route.clone()))
    }

    /// Asks the child. A failure is a result too, as DSH expects.
    #[napi]
    pub async fn result(&self, send: Operation<OutgoingMessage, ()>, cancel: &Cancel) -> RunResult {
        match async { self.open()?.result(&send, &cancel.0).await }.await {
            Ok((answer, structured)) => {
                RunResult { stop_reason: "completed".into(), text: answer.text, diagnostic: None, structured }
            }
            Err(failure) => RunResult {
                stop_reason: if failure.kind == Kind::Cancelled { "aborted" } else { "error" }.into(),
                diagnostic: Some(failure.summary().to_string()),
                text: failure.partial,
                structured: None,
            },
        }
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.inner.lock().take();
    }

    /// The child could not be created.
    #[napi(catch_unwind)]
    pub fn abandon(&self, error: String) {
        if let Some(run) = self.inner.lock().take() {
            run.end(Some(&Failure::new(Kind::Host, error)));
        }
    }

    fn open(&self) -> Result<Arc<provider::Run>> {
        self.inner.lock().clone().ok_or_else(Failure::cancelled)
    }
}

#[async_trait]
impl Inbox for Operation<OutgoingMessage, ()> {
    async fn send(&self, delegation: &str, message: &str) -> Result<()> {
        call(self, OutgoingMessage { delegation: delegation.into(), text: message.into() }).await.map(drop)
    }
}

impl From<StartRequest> for provider::StartRequest {
    fn from(request: StartRequest) -> Self {
        Self {
            delegation: request.delegation,
            parent: request.parent,
            label: request.label.unwrap_or_default(),
            prompt: request.prompt,
            attachments: request.attachments,
            workspace: request.workspace,
            depth: request.depth,
            max_depth: request.max_depth,
            route: request.agent_options.unwrap_or_default().into(),
            persona: request.persona,
            output_schema: request.output_schema,
            mode: match request.delivery.as_deref() {
                None => StartMode::OneShot,
                Some("caller") => StartMode::Awaited,
                Some(_) => StartMode::Continuable,
            },
        }
    }
}
