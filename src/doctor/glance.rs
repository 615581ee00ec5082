//! A gateway's state in one line, for the card and `/tabbit`.

use serde::Serialize;
use serde_json::json;

use super::Status;
use crate::dsh::plugin::PluginState;
use crate::failure::{Kind, Result};
use crate::gateway::{Gateway, State};
use crate::settings::Settings;
use crate::words::{Words, say};

#[derive(Serialize)]
pub struct Glance {
    url: String,
    state: Sight,
    pid: Option<u32>,
    models: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Sight {
    /// It has answered as an OpenAI-compatible API.
    Up,
    Loading,
    Down,
    /// It wants a key, or another one.
    Locked,
    /// Something holds the port.
    Unconfirmed,
}

impl Glance {
    pub fn words(self) -> Words {
        let Self { url, state, pid, .. } = self;
        let is = |state| Status { url: url.clone(), state, pid }.words();
        match state {
            Sight::Up => is(State::Up),
            Sight::Loading => is(State::Loading),
            Sight::Down => is(State::Down),
            Sight::Locked => is(State::Up).then(say!("wants-key")),
            Sight::Unconfirmed => say!("lists-nothing", url),
        }
    }
}

/// Spends no quota and launches nothing.
pub async fn glance(plugin: &PluginState, url: &str) -> Result<Glance> {
    let gateway = gateway_at(plugin, url)?;
    let (Status { url, state, pid }, listed) = tokio::join!(Status::of(&gateway), gateway.models());
    let state = match (state, &listed) {
        (State::Down, _) => Sight::Down,
        (_, Ok(Some(_))) => Sight::Up,
        (State::Loading, _) => Sight::Loading,
        (State::Up, Err(failure)) if failure.kind == Kind::Key => Sight::Locked,
        (State::Up, _) => Sight::Unconfirmed,
    };
    Ok(Glance { url, state, pid, models: listed.ok().flatten().unwrap_or_default() })
}

/// An address that is not the saved one may be half typed, and so gets no key.
fn gateway_at(plugin: &PluginState, url: &str) -> Result<Gateway> {
    let typed = Settings::parse(&json!({ "gatewayUrl": url }))?;
    Ok(match plugin.engine() {
        Ok(saved) if saved.settings.gateway_url == typed.gateway_url => saved.gateway,
        _ => Gateway::new(typed.into(), None),
    })
}
