//! One typed request in, one answer out. It knows nothing of DSH.
//!
//! A front door makes an [`Engine`], resolves a [`ChildSpec`], and has its request planned. It then runs the
//! [`Plan`] on a [`ModelClient`](answer::ModelClient) of its own. Every client ends in [`turn::Turn`].

pub mod answer;
pub mod budget;
pub mod conversation;
pub mod direct;
pub mod draft;
pub mod need;
mod plan;
pub mod route;
pub mod shell;
pub mod spec;
pub mod split;
pub mod turn;

use std::sync::Arc;

use serde_json::Value;

pub use self::plan::{Plan, Request, TaskNotes};
use self::spec::{ChildSpec, Overrides};
use crate::diagnostics;
use crate::failure::{Failure, Kind, Result};
use crate::gateway::Gateway;
use crate::preset::PresetSources;
use crate::settings::Settings;

/// What the settings come to for one piece of work. Cheap to make and to clone.
#[derive(Clone)]
pub struct Engine {
    pub settings: Arc<Settings>,
    pub gateway: Gateway,
    presets: Arc<PresetSources>,
}

impl Engine {
    pub fn new(settings: Arc<Settings>, key: Option<String>, presets: Arc<PresetSources>) -> Self {
        let key = key.or_else(|| std::env::var(&settings.gateway_api_key_env).ok());
        Self { gateway: Gateway::new(Arc::clone(&settings), key), settings, presets }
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

    /// Gateways answer for a model that they do not have, so a caller's choice is checked against the list.
    pub async fn check_model(&self, model: &str) -> Result<()> {
        match self.gateway.models().await {
            Ok(Some(listed)) if !listed.is_empty() && !listed.iter().any(|id| id == model) => {
                let message = unlisted(model, &listed);
                Err(Failure::new(Kind::Usage, message).help("Choose one of those, or leave `model` out."))
            }
            _ => Ok(()),
        }
    }
}

pub fn unlisted(model: &str, listed: &[String]) -> String {
    format!("The gateway has no model \"{model}\". It lists: {}.", listed.join(", "))
}
