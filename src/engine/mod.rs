//! One typed request in, one answer out. It knows nothing of DSH.
//!
//! A front door makes an [`Engine`], resolves a [`ChildSpec`], and has its request planned. It then runs the
//! [`Plan`] on a [`ModelClient`](answer::ModelClient) of its own. Every client ends in [`turn::Turn`].

pub mod answer;
pub mod arguments;
pub mod budget;
pub mod commands;
pub mod conversation;
pub mod direct;
pub mod draft;
mod explore;
mod meter;
pub mod need;
mod notes;
mod plan;
pub mod progress;
pub mod route;
pub mod several;
pub mod shell;
pub mod spec;
pub mod split;
pub mod turn;

use std::sync::Arc;

use serde_json::Value;

use self::budget::Budget;
pub use self::notes::TaskNotes;
pub use self::plan::{Plan, Request};
use self::spec::{ChildSpec, Overrides};
use crate::diagnostics;
use crate::failure::Result;
use crate::gateway::{Gateway, Readiness};
use crate::preset::PresetSources;
use crate::settings::Settings;

/// What the settings come to for one piece of work. Cheap to make and to clone.
#[derive(Clone)]
pub struct Engine {
    pub settings: Arc<Settings>,
    pub gateway: Gateway,
    presets: Arc<PresetSources>,
    /// For the secret filter.
    key: Option<String>,
}

impl Engine {
    pub fn new(settings: Arc<Settings>, key: Option<String>, presets: Arc<PresetSources>) -> Self {
        let key = key.or_else(|| std::env::var(&settings.gateway_api_key_env).ok());
        Self { gateway: Gateway::new(Arc::clone(&settings), key.clone()), settings, presets, key }
    }

    /// For a caller with no plugin around it. The trace log is the process's, so this never turns it off.
    pub fn standalone(settings: &Value, key: Option<String>, presets: PresetSources) -> Result<Self> {
        let settings = Settings::parse(settings)?;
        if let Some(log) = settings.trace_log() {
            diagnostics::log_to(Some(log));
        }
        Ok(Self::new(settings.into(), key, presets.into()))
    }

    pub fn spec(&self, overrides: Overrides<'_>) -> Result<ChildSpec> {
        ChildSpec::resolve(&self.settings, &self.presets, overrides)
    }

    /// Reaches the gateway, if `spec` runs on it, and settles the model. Comes before any plan, since the limits
    /// follow from what it learns. A model that the caller named must be one that the gateway has.
    pub async fn prepare(&self, spec: &mut ChildSpec, is_model_named: bool) -> Result<Option<Readiness>> {
        if !spec.route.is_gateway() {
            return Ok(None);
        }
        let readiness = self.gateway.prepare(Some(&spec.route.model)).await?;
        if is_model_named {
            self.gateway.check_model(&spec.route.model).await?;
        }
        spec.route.model = self.gateway.model_for(&spec.route.model);
        Ok(Some(readiness))
    }

    /// The room for a message that is made from `texts`. DSH's own providers report their own overflows.
    pub fn budget<'a>(&self, spec: &'a ChildSpec, texts: impl IntoIterator<Item = &'a str>) -> Budget {
        let texts = [&*spec.persona].into_iter().chain(texts);
        let model = self.gateway.model_for(&spec.route.model);
        let limit = spec.route.is_gateway().then(|| self.gateway.input_limit(&model, texts));
        Budget::new(limit.flatten(), &spec.persona)
    }
}
