//! The state of one loaded plugin, and the checks that stand before every child.

use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::history::{ChildMessage, LogEntry, exchanges};
use super::registry::{Admission, Registry, cannot_isolate};
use super::retry;
use super::slots::Slots;
use crate::diagnostics;
use crate::engine::Engine;
use crate::engine::route::{GATEWAY_ADAPTER, GATEWAY_ALIAS, Route, RouteOverride};
use crate::engine::spec::{ChildSpec, Overrides, preset_named};
use crate::engine::turn::Turn;
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::preset::PresetSources;
use crate::secrets::Filter;
use crate::settings::Settings;
use crate::words::say;

/// What DSH knows and Rust cannot look up. The host renews it once for each piece of work.
#[derive(Default)]
pub struct HostSnapshot {
    /// The gateway's key, from DSH's credentials.
    pub key: Option<String>,
    pub presets: Arc<PresetSources>,
    pub model_providers: Vec<String>,
    /// What isolation needs and this DSH does not have.
    pub lacks: Vec<String>,
    /// Whether DSH drops a request's `persona` and `toolFilter` without a word.
    pub ignores_overrides: bool,
}

/// What DSH has recorded of a subagent that it resumes.
#[derive(Default)]
pub struct StoredChild {
    /// The subagent provider that made it.
    pub provider: Option<String>,
    pub route: RouteOverride,
    pub persona: Option<String>,
    /// The route and persona of its last request, if it has made one.
    pub last_route: Option<RouteOverride>,
    pub last_persona: Option<String>,
}

pub struct PluginState {
    /// Fixed at load, since DSH records it in every child.
    pub provider_name: String,
    pub registry: Registry,
    pub slots: Slots,
    /// The names that DSH's subagent providers had at load.
    taken_names: Vec<String>,

    /// Bad settings fail each delegation. Falling back to defaults would send text where nobody asked.
    settings: RwLock<Result<Arc<Settings>>>,
    given: RwLock<Value>,
    host: RwLock<Arc<HostSnapshot>>,
}

impl PluginState {
    pub fn new(given: Value, taken_names: Vec<String>) -> Self {
        // One bad setting must not hide the provider from the rows that name it.
        let named = Settings::parse(&json!({ "providerName": given["providerName"] }));
        Self {
            provider_name: named
                .and_then(|named| named.unless_taken(&taken_names))
                .unwrap_or_default()
                .provider_name,
            registry: Registry::default(),
            slots: Slots::default(),
            settings: RwLock::new(take_settings(&given, &taken_names)),
            taken_names,
            given: RwLock::new(given),
            host: RwLock::default(),
        }
    }

    pub fn configure(&self, given: Value) {
        let mut before = self.given.write();
        // Names only: a start command can hold a key.
        let changed: Vec<_> = (given.as_object().into_iter().flatten())
            .filter_map(|(name, value)| (before[name] != *value).then_some(name))
            .collect();
        *self.settings.write() = take_settings(&given, &self.taken_names);
        tracing::info!(?changed, "settings changed");
        *before = given;
    }

    pub fn settings(&self) -> Result<Arc<Settings>> {
        self.settings.read().clone()
    }

    pub fn set_host(&self, host: HostSnapshot) {
        *self.host.write() = Arc::new(host);
    }

    pub fn host(&self) -> Arc<HostSnapshot> {
        Arc::clone(&self.host.read())
    }

    pub fn engine(&self) -> Result<Engine> {
        let host = self.host();
        Ok(Engine::new(self.settings()?, host.key.clone(), Arc::clone(&host.presets)))
    }

    pub fn secrets(&self, workspace: Option<&str>) -> Filter {
        Filter::new(workspace.map(Path::new), self.host().key.as_slice())
    }

    pub fn spec(&self, overrides: Overrides<'_>) -> Result<ChildSpec> {
        let engine = self.engine()?;
        let preset = overrides.persona.and_then(preset_named).unwrap_or(&engine.settings.preset_id);
        engine
            .spec(overrides)
            .inspect_err(|failure| log_setup(preset, None, Some(&failure.message.to_string())))
    }

    /// The spec that a resumed child goes on with; `None` if it is somebody else's.
    pub fn spec_of(
        &self,
        child: &str,
        stored: StoredChild,
        workspace: Option<&str>,
    ) -> Result<Option<ChildSpec>> {
        let is_gateway = |route: &RouteOverride| route.provider.as_deref() == Some(GATEWAY_ADAPTER);
        // The route gives away a child of ours from before `providerName` was changed.
        if stored.provider.as_ref() != Some(&self.provider_name)
            && !stored.last_route.as_ref().is_some_and(is_gateway)
        {
            return Ok(None);
        }
        if let (Some(route), Some(persona)) = (stored.last_route, stored.last_persona) {
            let route = match self.settings() {
                Ok(settings) => retry::next_route(child, Route::choose(&settings, route), &settings),
                // Bad settings are refused with the turn, where the parent hears of it.
                Err(_) => Route::choose(&Settings::default(), route),
            };
            return Ok(Some(ChildSpec { route, persona, preset: None }));
        }
        // Any other recorded route could be the parent's.
        let route = Some(stored.route).filter(is_gateway).unwrap_or_default();
        let (persona, secrets) = (stored.persona.as_deref(), self.secrets(workspace));
        self.spec(Overrides { route, persona, workspace, secrets }).map(Some)
    }

    /// Makes sure that such a child can be isolated and has a model to reach. See [`Engine::prepare`].
    pub async fn reach(
        &self,
        spec: &mut ChildSpec,
        is_model_named: bool,
        cancel: &CancellationToken,
    ) -> Result<()> {
        self.host().check(&spec.route)?;
        until_cancelled(cancel, self.engine()?.prepare(spec, is_model_named)).await.map(drop)
    }

    /// Decides what a child's next step takes in, and makes its request.
    pub fn admit(
        &self,
        child: &str,
        workspace: Option<&str>,
        log: Vec<LogEntry>,
        claimed: Vec<ChildMessage>,
    ) -> Admission {
        let prepare = |spec: &ChildSpec, message: &ChildMessage, secrets: &Filter| {
            if spec.route.is_gateway() && message.attachments > 0 {
                let refusal = Failure::new(Kind::Usage, say!("text-only"));
                return Err(refusal.help("Send the message without its attachments."));
            }
            Turn::new(&self.engine()?, spec, child, exchanges(log), &message.text, secrets)
        };
        self.registry.admit(child, claimed, || self.secrets(workspace), prepare)
    }

    /// The only work done at load, and only if the user asked for it.
    pub async fn warm_up(&self) -> Result<()> {
        let settings = self.settings()?;
        let wanted = settings.gateway_warmup && settings.gateway_auto_start;
        if wanted && Route::choose(&settings, RouteOverride::default()).is_gateway() {
            self.engine()?.gateway.ensure().await?;
        }
        Ok(())
    }
}

impl HostSnapshot {
    /// Fails if this DSH cannot isolate a child, or does not have the route's provider.
    pub fn check(&self, route: &Route) -> Result<()> {
        if !self.lacks.is_empty() {
            return Err(cannot_isolate(say!("it-lacks", lacks = self.lacks.join(", "))));
        }
        if route.is_gateway() || self.has_provider(&route.provider) {
            return Ok(());
        }
        let message = say!("no-model-provider", name = &route.provider);
        let known = self.model_providers.join(", ");
        let help = say!("choose-model-provider", alias = GATEWAY_ALIAS, known);
        Err(Failure::new(Kind::Settings, message).help(help))
    }

    pub fn has_provider(&self, name: &str) -> bool {
        self.model_providers.iter().any(|provider| provider == name)
    }
}

/// A child that was never created has no id.
pub fn log_setup(preset: &str, child: Option<&str>, failure: Option<&str>) {
    let child = child.unwrap_or("none");
    match failure {
        None => tracing::info!(preset, child, "setup OK"),
        Some(reason) => tracing::warn!(preset, child, reason, "setup FAILED"),
    }
}

/// Parses them, and sends the trace log where they say.
fn take_settings(given: &Value, taken_names: &[String]) -> Result<Arc<Settings>> {
    let settings =
        Settings::parse(given).and_then(|settings| settings.unless_taken(taken_names)).map(Arc::new);
    diagnostics::log_to(settings.as_ref().ok().and_then(|settings| settings.trace_log()));
    settings
}
