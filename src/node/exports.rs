//! What works without DSH.

use std::time::Duration;

use napi_derive::napi;
use serde_json::{Value, json};

use super::{from_js, to_js};
use crate::address::Address;
use crate::dsh::brain::PluginState;
use crate::gateway;
use crate::settings::Settings;
use crate::settings::review::Proposal;

const PING_TIMEOUT: Duration = Duration::from_secs(2);

#[napi]
pub async fn ping_gateway(url: String, timeout_ms: Option<u32>) -> bool {
    let timeout = timeout_ms.map_or(PING_TIMEOUT, |ms| Duration::from_millis(ms.into()));
    match Address::parse(&url) {
        Some(address) => gateway::ping(&address, timeout).await,
        None => false,
    }
}

#[napi(ts_return_type = "Promise<import('./index.js').GatewayResult>")]
pub async fn ensure_gateway(#[napi(ts_arg_type = "object")] settings: Value) -> Value {
    ensure(&PluginState::new(settings)).await
}

/// Every setting in its plain form. Throws on a bad one.
#[napi(catch_unwind, ts_return_type = "import('./index.js').Settings")]
pub fn normalize_settings(#[napi(ts_arg_type = "object")] settings: Value) -> napi::Result<Value> {
    Ok(Settings::with_defaults(Settings::normalize(&settings)?).into())
}

#[napi(catch_unwind, ts_return_type = "Card.Answers['review']")]
pub fn review_settings(#[napi(ts_arg_type = "Card.Proposal")] proposal: Value) -> napi::Result<Value> {
    Ok(to_js(from_js::<Proposal>(proposal)?.review()))
}

pub(super) async fn ensure(brain: &PluginState) -> Value {
    match async { brain.gateway()?.ensure().await }.await {
        Ok(action) => json!({ "ok": true, "action": action }),
        Err(failure) => json!({ "ok": false, "action": "failed", "message": failure.to_string() }),
    }
}
