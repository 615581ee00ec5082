//! One loaded plugin.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::convert_all;
use crate::dsh::plugin::{self, PluginState};
use crate::engine::draft;
use crate::engine::route::GATEWAY_ADAPTER;
use crate::preset::{Preset, PresetSources, Source};
use crate::store;

/// The gateway's name among DSH's model providers.
#[napi]
pub const ADAPTER_NAME: &str = GATEWAY_ADAPTER;

/// Tidies up after drafts whose process was killed, and removes expired texts, on a thread of its own.
#[napi(catch_unwind)]
pub fn tidy_after_start() {
    std::thread::spawn(|| {
        draft::recover();
        store::prune_all();
    });
}

#[napi(catch_unwind)]
pub fn tidy_before_exit() {
    draft::before_exit();
}

#[napi(object)]
pub struct HostSnapshot {
    pub key: Option<String>,
    pub preset_roots: Vec<String>,
    pub registered_presets: Vec<RegisteredPreset>,
    pub model_providers: Vec<String>,
    pub lacks: Vec<String>,
    pub ignores_overrides: bool,
}

#[napi(object)]
pub struct RegisteredPreset {
    pub id: String,
    pub name: Option<String>,
    pub yaml: String,
}

#[napi]
pub struct Plugin(pub(super) Arc<PluginState>);

#[napi]
impl Plugin {
    /// Bad settings do not throw here: they are the `problem`, and fail each delegation.
    /// `taken_names` are those of DSH's other subagent providers.
    #[napi(constructor, catch_unwind)]
    pub fn new(#[napi(ts_arg_type = "object")] settings: Value, taken_names: Vec<String>) -> Self {
        Self(Arc::new(PluginState::new(settings, taken_names)))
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

    #[napi(getter)]
    pub fn provider_name(&self) -> String {
        self.0.provider_name.clone()
    }

    #[napi(catch_unwind)]
    pub fn set_host(&self, host: HostSnapshot) {
        let roots = convert_all(host.preset_roots);
        let presets = PresetSources { roots, registered: convert_all(host.registered_presets) };
        let HostSnapshot { key, model_providers, lacks, ignores_overrides, .. } = host;
        self.0.set_host(plugin::HostSnapshot {
            key,
            presets: presets.into(),
            model_providers,
            lacks,
            ignores_overrides,
        });
    }

    /// Returns no promise, because a pending one would keep Node alive.
    #[napi(catch_unwind)]
    pub fn warm_up(&self) {
        let plugin = Arc::clone(&self.0);
        napi::bindgen_prelude::spawn(async move {
            // The first delegation meets the same failure, and has somebody to tell.
            let _ = plugin.warm_up().await;
        });
    }
}

impl From<RegisteredPreset> for Preset {
    fn from(RegisteredPreset { id, name, yaml }: RegisteredPreset) -> Self {
        Self { id, name, source: Source::Yaml(yaml) }
    }
}
