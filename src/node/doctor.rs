//! The doctor, for `/tabbit` and the settings card. What the card gets is JSON, bound for the browser.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::Cancel;
use super::plugin::Plugin;
use crate::doctor::command::{self, Registered};
use crate::doctor::{self, Status};
use crate::dsh::plugin::PluginState;

#[napi]
pub const COMMAND_USAGE: &str = command::USAGE;

#[napi(object)]
pub struct CommandResult {
    #[napi(ts_type = "'success' | 'error'")]
    pub kind: String,
    pub text: String,
}

/// Renew the plugin's host snapshot before each call.
#[napi]
pub struct Doctor(Arc<PluginState>);

#[napi]
impl Doctor {
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    #[napi(ts_return_type = "Promise<Card.GatewayStatus>")]
    pub async fn status(&self) -> napi::Result<Value> {
        Ok(serde_json::to_value(Status::of(&self.0.engine()?.gateway).await)?)
    }

    /// `null` when the gateway has no list. Launches nothing.
    #[napi]
    pub async fn models(&self) -> napi::Result<Option<Vec<String>>> {
        Ok(self.0.engine()?.gateway.models().await?)
    }

    /// With `ask`, the gateway may be launched, and gets one short question.
    #[napi(ts_return_type = "Promise<Card.Report>")]
    pub async fn examine(&self, ask: bool, cancel: &Cancel) -> napi::Result<Value> {
        let report = doctor::examine(self.0.engine(), Some(&self.0.host()), ask, &cancel.0).await?;
        Ok(serde_json::to_value(report)?)
    }

    /// Runs `/tabbit`.
    #[napi]
    pub async fn command(
        &self,
        input: String,
        has_provider: bool,
        namespaces: Vec<String>,
        cancel: &Cancel,
    ) -> CommandResult {
        match command::run(&self.0, &input, &Registered { provider: has_provider, namespaces }, &cancel.0)
            .await
        {
            Ok(text) => CommandResult { kind: "success".into(), text },
            Err(text) => CommandResult { kind: "error".into(), text },
        }
    }
}
