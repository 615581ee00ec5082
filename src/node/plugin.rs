//! One loaded plugin.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::from_js;
use crate::diagnostics;
use crate::dsh::brain::PluginState;
use crate::dsh::route::GATEWAY_ADAPTER;

#[napi]
pub struct Plugin(pub(super) Arc<PluginState>);

#[napi]
impl Plugin {
    /// Bad settings do not throw here: they are the `problem`, and fail each delegation.
    #[napi(constructor, catch_unwind)]
    pub fn new(#[napi(ts_arg_type = "object")] settings: Value) -> Self {
        // A reloaded row may have had diagnostics on.
        diagnostics::log_to(None);
        Self(Arc::new(PluginState::new(settings)))
    }

    #[napi(catch_unwind)]
    pub fn configure(&self, #[napi(ts_arg_type = "object")] settings: Value) {
        self.0.configure(settings);
    }

    #[napi(getter, catch_unwind)]
    pub fn problem(&self) -> Option<String> {
        self.0.settings().err().map(|failure| failure.to_string())
    }

    /// The name of the credential that holds the gateway's key.
    #[napi(getter, catch_unwind)]
    pub fn key_name(&self) -> Option<String> {
        self.0.settings().ok().map(|settings| settings.gateway_api_key_env.clone())
    }

    /// The gateway's name among DSH's model providers.
    #[napi(getter)]
    pub fn adapter_name(&self) -> &'static str {
        GATEWAY_ADAPTER
    }

    #[napi(catch_unwind)]
    pub fn set_scene(&self, #[napi(ts_arg_type = "Wire.HostSnapshot")] scene: Value) -> napi::Result<()> {
        self.0.set_scene(from_js(scene)?);
        Ok(())
    }

    /// Returns no promise, because a pending one would keep Node alive.
    #[napi(catch_unwind)]
    pub fn warm_up(&self) {
        let brain = Arc::clone(&self.0);
        napi::bindgen_prelude::spawn(async move {
            // The first delegation meets the same failure, and has somebody to tell.
            let _ = brain.warm_up().await;
        });
    }
}
