//! Whether the gateway takes our key, as far as that shows without a chat request.

use std::env;
use std::sync::Arc;

use super::Check;
use crate::delegation::brain::Brain;
use crate::failure::{Failure, Kind};
use crate::gateway::{Address, Gateway};
use crate::settings::Settings;

pub fn presence(brain: &Brain, settings: &Settings) -> Check {
    let name = &settings.gateway_api_key_env;
    match value(brain, settings).filter(|key| !key.trim().is_empty()) {
        Some(_) => Check::ok("key", format!("{name} is set.")),
        None => Check::ok("key", format!("{name} is not set, so no key is sent.")),
    }
}

/// llama.cpp shows its list to anyone, but wants the key for a single entry, even one that it does not have.
pub async fn acceptance(brain: &Brain, settings: &Settings) -> Check {
    let url = settings.gateway_url.to_string();
    // An API based at `/v1/models` has its list at `/v1/models/models`, which is such an entry.
    let Some(beneath) = Address::parse(&format!("{url}/v1/models/chat/completions")) else {
        return presence(brain, settings);
    };
    let mut probing = settings.clone();
    probing.gateway_url = beneath.clone();
    match Gateway::new(Arc::new(probing), value(brain, settings)).models().await {
        // Proxies answer 403 for any path that they do not know.
        Err(failure) if is_blamed(&failure, settings) && failure.message.contains("HTTP 401") => {
            let message = failure.message.replace(&beneath.to_string(), &url);
            Check::fail("key", Failure { message, ..failure })
        }
        _ => presence(brain, settings),
    }
}

pub fn is_blamed(failure: &Failure, settings: &Settings) -> bool {
    failure.kind == Kind::Settings && failure.help.contains(&settings.gateway_api_key_env)
}

fn value(brain: &Brain, settings: &Settings) -> Option<String> {
    brain.scene().key.clone().or_else(|| env::var(&settings.gateway_api_key_env).ok())
}
