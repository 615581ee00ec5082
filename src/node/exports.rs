//! What works without DSH.

use std::time::Duration;

use napi_derive::napi;
use serde_json::Value;

use crate::address::Address;
use crate::doctor::review::Proposal;
use crate::engine::Engine;
use crate::failure::Result;
use crate::gateway::{self, Readiness};
use crate::preset::PresetSources;
use crate::settings::Settings;

const PING_TIMEOUT: Duration = Duration::from_secs(2);

#[napi(object)]
pub struct GatewayResult {
    pub ok: bool,
    pub action: String,
    pub message: Option<String>,
}

#[napi]
pub async fn ping_gateway(url: String, timeout_ms: Option<u32>) -> bool {
    let timeout = timeout_ms.map_or(PING_TIMEOUT, |ms| Duration::from_millis(ms.into()));
    match Address::parse(&url) {
        Some(address) => gateway::ping(&address, timeout).await,
        None => false,
    }
}

#[napi(ts_return_type = "Promise<import('./index.js').GatewayResult>")]
pub async fn ensure_gateway(#[napi(ts_arg_type = "object")] settings: Value) -> GatewayResult {
    ensure(Engine::standalone(&settings, None, PresetSources::default())).await
}

/// Every setting in its plain form. Throws on a bad one.
#[napi(catch_unwind, ts_return_type = "import('./index.js').Settings")]
pub fn normalize_settings(#[napi(ts_arg_type = "object")] settings: Value) -> napi::Result<Value> {
    Ok(Settings::with_defaults(Settings::normalize(&settings)?).into())
}

/// Throws on a bad setting. `taken_names` are those of DSH's other subagent providers.
#[napi(catch_unwind)]
pub fn validate_settings(
    #[napi(ts_arg_type = "object")] settings: Value,
    taken_names: Vec<String>,
) -> napi::Result<()> {
    Settings::parse(&settings)?.unless_taken(&taken_names)?;
    Ok(())
}

#[napi(catch_unwind, ts_return_type = "Card.Answers['review']")]
pub fn review_settings(
    #[napi(ts_arg_type = "Card.Proposal")] proposal: Value,
    taken_names: Vec<String>,
) -> napi::Result<Value> {
    Ok(serde_json::to_value(serde_json::from_value::<Proposal>(proposal)?.review(&taken_names))?)
}

pub(super) async fn ensure(engine: Result<Engine>) -> GatewayResult {
    let (action, message) = match async { engine?.gateway.ensure().await }.await {
        Ok(Readiness::Started) => ("started", None),
        Ok(Readiness::AlreadyRunning) => ("already-running", None),
        Ok(Readiness::Cached) => ("cached", None),
        Err(failure) => ("failed", Some(failure.to_string())),
    };
    GatewayResult { ok: message.is_none(), action: action.into(), message }
}
