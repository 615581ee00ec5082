//! The state of one loaded plugin.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::roster::Roster;
use super::route::{GATEWAY_ALIAS, Route, RouteOverride};
use super::thread::Threads;
use crate::diagnostics;
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::gateway::Gateway;
use crate::preset::PresetSources;
use crate::settings::Settings;

/// What DSH knows and Rust cannot look up. The host renews it before each piece of work.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HostSnapshot {
    /// The gateway's key, from DSH's credentials.
    pub key: Option<String>,
    pub presets: PresetSources,
    pub model_providers: Vec<String>,
    /// What isolation needs and this DSH does not have.
    pub lacks: Vec<String>,
    /// Whether DSH drops a request's `persona` and `toolFilter` without a word.
    pub ignores_overrides: bool,
}

pub struct PluginState {
    /// Fixed at load, since DSH records it in every child.
    pub provider_name: String,
    /// Bad settings fail each delegation. Falling back to defaults would send text where nobody asked.
    settings: RwLock<Result<Arc<Settings>>>,
    given: RwLock<Value>,
    scene: RwLock<Arc<HostSnapshot>>,
    pub roster: Roster,
    pub threads: Threads,
}

impl PluginState {
    pub fn new(given: Value) -> Self {
        // One bad setting must not hide the provider from the rows that name it.
        let named = Settings::parse(&json!({ "providerName": given["providerName"] })).unwrap_or_default();
        let settings = Settings::parse(&given).map(Arc::new);
        // The log is the process's, so a passing `ensureGateway` must not turn the plugin's off.
        if let Some(log) = trace_log(&settings) {
            diagnostics::log_to(Some(log));
        }
        Self {
            provider_name: named.provider_name,
            settings: RwLock::new(settings),
            given: RwLock::new(given),
            scene: RwLock::default(),
            roster: Roster::default(),
            threads: Threads::default(),
        }
    }

    pub fn configure(&self, given: Value) {
        let mut before = self.given.write();
        // Names only: a start command can hold a key.
        let changed: Vec<_> = (given.as_object().into_iter().flatten())
            .filter_map(|(name, value)| (before[name] != *value).then_some(name))
            .collect();
        let settings = Settings::parse(&given).map(Arc::new);
        diagnostics::log_to(trace_log(&settings));
        *self.settings.write() = settings;
        tracing::info!(?changed, "settings changed");
        *before = given;
    }

    pub fn settings(&self) -> Result<Arc<Settings>> {
        self.settings.read().clone()
    }

    pub fn set_scene(&self, scene: HostSnapshot) {
        *self.scene.write() = Arc::new(scene);
    }

    pub fn scene(&self) -> Arc<HostSnapshot> {
        Arc::clone(&self.scene.read())
    }

    pub fn gateway(&self) -> Result<Gateway> {
        let settings = self.settings()?;
        let key = self.scene().key.clone().or_else(|| env::var(&settings.gateway_api_key_env).ok());
        Ok(Gateway::new(settings, key))
    }

    /// Makes sure that a child on `route` can be isolated and has a model to reach.
    pub async fn open(&self, route: &Route, cancel: &CancellationToken) -> Result<()> {
        let scene = self.scene();
        if !scene.lacks.is_empty() {
            let message = format!("This DSH cannot isolate a child: it lacks {}.", scene.lacks.join(", "));
            return Err(Failure::new(Kind::Host, message).help("Update dsh-tabbit-brain."));
        }
        if route.is_gateway() {
            return until_cancelled(cancel, self.gateway()?.ensure()).await.map(drop);
        }
        if scene.model_providers.contains(&route.provider) {
            return Ok(());
        }
        let message = format!("DSH has no model provider \"{}\".", route.provider);
        let known = scene.model_providers.join(", ");
        let help = format!("Set agentProvider to {GATEWAY_ALIAS} for the gateway, or to one of: {known}.");
        Err(Failure::new(Kind::Settings, message).help(help))
    }

    /// Gateways answer for a model that they do not have, so a caller's choice is checked against the list.
    pub async fn check_model(&self, model: &str) -> Result<()> {
        match self.gateway()?.models().await {
            Ok(Some(listed)) if !listed.is_empty() && !listed.iter().any(|id| id == model) => {
                let message = unlisted(model, &listed);
                Err(Failure::new(Kind::Usage, message).help("Choose one of those, or leave `model` out."))
            }
            _ => Ok(()),
        }
    }

    /// The only work done at load, and only if the user asked for it.
    pub async fn warm_up(&self) -> Result<()> {
        let settings = self.settings()?;
        let wanted = settings.gateway_warmup && settings.gateway_auto_start;
        if wanted && Route::choose(&settings, RouteOverride::default()).is_gateway() {
            self.gateway()?.ensure().await?;
        }
        Ok(())
    }
}

pub fn unlisted(model: &str, listed: &[String]) -> String {
    format!("The gateway has no model \"{model}\". It lists: {}.", listed.join(", "))
}

fn trace_log(settings: &Result<Arc<Settings>>) -> Option<PathBuf> {
    settings.as_ref().ok()?.trace_log()
}
