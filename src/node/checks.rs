//! The checks, for `/tabbit` and the settings card.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::plugin::Plugin;
use super::{Cancel, to_js};
use crate::checks;
use crate::delegation::brain::Brain;

/// Refresh the plugin's scene before each call.
#[napi]
pub struct Checks(Arc<Brain>);

#[napi]
impl Checks {
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    #[napi(ts_return_type = "Promise<Wire.GatewayStatus>")]
    pub async fn status(&self) -> napi::Result<Value> {
        Ok(to_js(checks::status(&self.0).await?))
    }

    /// `null` when the gateway has no list.
    #[napi]
    pub async fn models(&self) -> napi::Result<Option<Vec<String>>> {
        Ok(checks::models(&self.0).await?)
    }

    /// With `ask`, the gateway may be launched, and gets one short question.
    #[napi(ts_return_type = "Promise<Wire.Report>")]
    pub async fn doctor(&self, ask: bool, cancel: &Cancel) -> napi::Result<Value> {
        Ok(to_js(checks::doctor(&self.0, ask, &cancel.0).await?))
    }
}
