//! The checks, for `/tabbit` and the settings card.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::{Value, json};

use super::plugin::Plugin;
use super::{Cancel, from_js, to_js};
use crate::doctor::{self, command};
use crate::dsh::brain::PluginState;

#[napi]
pub const COMMAND_USAGE: &str = command::USAGE;

/// Refresh the plugin's scene before each call.
#[napi]
pub struct Checks(Arc<PluginState>);

#[napi]
impl Checks {
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    #[napi(getter)]
    pub fn provider_name(&self) -> String {
        self.0.provider_name.clone()
    }

    #[napi(ts_return_type = "Promise<Wire.GatewayStatus>")]
    pub async fn status(&self) -> napi::Result<Value> {
        Ok(to_js(doctor::status(&self.0).await?))
    }

    /// `null` when the gateway has no list.
    #[napi]
    pub async fn models(&self) -> napi::Result<Option<Vec<String>>> {
        Ok(doctor::models(&self.0).await?)
    }

    /// With `ask`, the gateway may be launched, and gets one short question.
    #[napi(ts_return_type = "Promise<Wire.Report>")]
    pub async fn doctor(&self, ask: bool, cancel: &Cancel) -> napi::Result<Value> {
        Ok(to_js(doctor::doctor(&self.0, ask, &cancel.0).await?))
    }

    /// Runs `/tabbit`.
    #[napi(
        ts_args_type = "input: string, registered: { provider: boolean, namespaces: string[] }, cancel: Cancel",
        ts_return_type = "Promise<Dsh.CommandResult>"
    )]
    pub async fn command(&self, input: String, registered: Value, cancel: &Cancel) -> napi::Result<Value> {
        Ok(match command::run(&self.0, &input, &from_js(registered)?, &cancel.0).await {
            Ok(text) => json!({ "kind": "success", "text": text }),
            Err(text) => json!({ "kind": "error", "text": text }),
        })
    }
}
