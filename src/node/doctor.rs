//! The doctor, for `/tabbit` and the settings card. What the card gets is JSON, bound for the browser.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::Cancel;
use super::plugin::Plugin;
use crate::address::Address;
use crate::doctor::command::{self, Registered};
use crate::doctor::{self, glance};
use crate::dsh::plugin::PluginState;
use crate::gateway;
use crate::words::{Language, Reader, say};

#[napi]
pub const COMMAND_USAGE: &str = command::USAGE;

#[napi(catch_unwind)]
pub fn command_description(language: String) -> String {
    say!("command-description").to(Reader::Command(Language::of(&language)))
}

/// Whether the address's port is open. It makes no request.
#[napi]
pub async fn gateway_listens(url: String) -> bool {
    match Address::parse(&url) {
        Some(address) => gateway::listens(&address).await,
        None => false,
    }
}

#[napi(object)]
pub struct CommandResult {
    #[napi(ts_type = "'success' | 'error'")]
    pub kind: String,
    pub text: String,
}

/// Renew the plugin's host snapshot before each call.
#[napi]
pub struct Doctor(Arc<PluginState>);

#[napi]
impl Doctor {
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    #[napi(ts_return_type = "Promise<Card.Glance>")]
    pub async fn glance(&self, url: String) -> napi::Result<Value> {
        Ok(serde_json::to_value(glance::glance(&self.0, &url).await?)?)
    }

    /// With `ask`, the gateway may be launched, and gets one short question.
    #[napi(ts_return_type = "Promise<Card.Report>")]
    pub async fn examine(&self, ask: bool, cancel: &Cancel) -> napi::Result<Value> {
        let report = doctor::examine(self.0.engine(), Some(&self.0.host()), ask, &cancel.0).await?;
        Ok(report.for_card())
    }

    /// Runs `/tabbit`.
    #[napi]
    pub async fn command(
        &self,
        input: String,
        has_provider: bool,
        namespaces: Vec<String>,
        language: String,
        cancel: &Cancel,
    ) -> CommandResult {
        let registered = Registered { provider: has_provider, namespaces };
        match command::run(&self.0, &input, &registered, Language::of(&language), &cancel.0).await {
            Ok(text) => CommandResult { kind: "success".into(), text },
            Err(text) => CommandResult { kind: "error".into(), text },
        }
    }
}
