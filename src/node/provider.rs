//! The subagent provider object.

use std::sync::Arc;

use napi_derive::napi;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::plugin::Plugin;
use super::port::{Dispatch, Port};
use super::{Cancel, exports, from_js};
use crate::dsh::brain::PluginState;
use crate::dsh::provider;
use crate::failure::{Failure, Kind};

#[napi]
pub struct Provider(Arc<PluginState>);

#[napi]
impl Provider {
    #[napi(constructor)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    #[napi(getter)]
    pub fn name(&self) -> String {
        self.0.provider_name.clone()
    }

    /// Any tool filter is honoured, since no tool is ever left.
    #[napi(getter, ts_return_type = "Record<string, boolean>")]
    pub fn capabilities(&self) -> Value {
        json!({ "agentOptions": true, "depthLimit": true, "outputSchema": true, "persona": true, "toolFilter": true })
    }

    #[napi(getter)]
    pub fn inherits_parent_context(&self) -> bool {
        false
    }

    #[napi(ts_args_type = "request: Wire.StartRequest, port: Wire.Port, cancel: Cancel")]
    pub async fn start(&self, request: Value, port: Dispatch, cancel: &Cancel) -> napi::Result<Run> {
        let run = self.0.start(from_js(request)?, Arc::new(Port::new(port)), &cancel.0).await?;
        Ok(Run { id: run.id().into(), run: Mutex::new(Some(Arc::new(run))) })
    }

    #[napi(ts_args_type = "id: string, parent: string, port: Wire.Port, cancel: Cancel")]
    pub async fn prepare_continuable(
        &self,
        id: String,
        parent: String,
        port: Dispatch,
        cancel: &Cancel,
    ) -> napi::Result<()> {
        Ok(self.0.prepare_continuable(id, &parent, &Port::new(port), &cancel.0).await?)
    }

    #[napi(ts_return_type = "Promise<import('./index.js').GatewayResult>")]
    pub async fn ensure_gateway(&self) -> Value {
        exports::ensure(&self.0).await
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
    pub id: String,
    /// Emptied by `dispose`, so that the child's session does not wait for a garbage collection.
    run: Mutex<Option<Arc<provider::Run>>>,
}

#[napi]
impl Run {
    /// Asks the child. A failure is a result too, as DSH expects.
    #[napi(ts_return_type = "Promise<Dsh.SubagentResult>")]
    pub async fn result(&self) -> Value {
        let run = self.run.lock().clone();
        let blocks = |text: String| {
            if text.is_empty() { json!([]) } else { json!([{ "type": "text", "text": text }]) }
        };
        match async { run.ok_or_else(Failure::cancelled)?.result().await }.await {
            Ok((answer, None)) => json!({ "stopReason": "completed", "output": blocks(answer.text) }),
            Ok((answer, Some(value))) => {
                json!({ "stopReason": "completed", "output": blocks(answer.text), "structured": value })
            }
            Err(failure) => json!({
                "stopReason": if failure.kind == Kind::Cancelled { "aborted" } else { "error" },
                "diagnostic": failure.summary(),
                "output": blocks(failure.partial),
            }),
        }
    }

    #[napi]
    pub async fn dispose(&self) -> napi::Result<()> {
        let Some(run) = self.run.lock().take() else { return Ok(()) };
        Ok(run.dispose().await?)
    }
}
