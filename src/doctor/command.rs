//! `/tabbit`. DSH shows only the first line until it is opened, so that holds the verdict and the address.

use tokio_util::sync::CancellationToken;

use super::{Check, Report, Status, examine};
use crate::dsh::plugin::PluginState;
use crate::dsh::registry::TurnRecord;
use crate::engine::Engine;
use crate::engine::route::{Route, RouteOverride};
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::settings::NAMESPACE;
use crate::text::{count, figure};

pub const USAGE: &str = "status | doctor [--ask] | models";

/// What DSH's registries hold.
pub struct Registered {
    pub provider: bool,
    pub namespaces: Vec<String>,
}

/// The text to show, as an error if something is wrong.
pub async fn run(
    plugin: &PluginState,
    input: &str,
    registered: &Registered,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let input = input.to_lowercase();
    let outcome = match input.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["status"] => until_cancelled(cancel, overview(plugin, registered)).await,
        ["doctor"] => return examination(plugin, false, registered, cancel).await,
        ["doctor", "--ask" | "ask"] => return examination(plugin, true, registered, cancel).await,
        ["models"] => until_cancelled(cancel, listing(plugin)).await,
        _ => return Err(format!("Usage: /tabbit {USAGE}")),
    };
    let secrets = plugin.secrets(None);
    outcome.map(|text| secrets.mask(&text).into()).map_err(|failure| failure.masked(&secrets).summary())
}

async fn overview(plugin: &PluginState, registered: &Registered) -> Result<String> {
    let settings = plugin.settings()?;
    let route = Route::choose(&settings, RouteOverride::default());
    let bypass = if route.is_gateway() { "" } else { ", not on the gateway" };
    let mut lines = vec![
        Status::of(&plugin.engine()?.gateway).await.to_string(),
        registered.check(plugin).detail,
        format!("Children run on {route}{bypass}, with the preset {}.", settings.preset_id),
    ];
    let recent = plugin.registry.recent();
    lines.push(
        if recent.is_empty() { "No delegations since DSH started." } else { "Latest delegations:" }.into(),
    );
    lines.extend(recent.iter().map(entry));
    Ok(lines.join("\n"))
}

fn entry(TurnRecord { label, preset, route, receipt, failure }: &TurnRecord) -> String {
    let outcome = failure.as_ref().map_or("answered".into(), |cause| format!("failed: {cause}"));
    let (size, seconds) = (figure(receipt.sent), receipt.elapsed.as_secs_f64());
    let line = format!("- {label} · preset {preset} · {route} · {size} chars · {seconds:.1} s · {outcome}");
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

async fn examination(
    plugin: &PluginState,
    ask: bool,
    registered: &Registered,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let Report { url, mut checks, .. } = examine(plugin.engine(), Some(&plugin.host()), ask, cancel)
        .await
        .map_err(|failure| failure.summary())?;
    checks.insert(0, registered.check(plugin));
    let report = Report::new(url, checks);
    let text = anstream::adapter::strip_str(&report.text()).to_string();
    if report.ok { Ok(text) } else { Err(text) }
}

async fn listing(plugin: &PluginState) -> Result<String> {
    let Engine { settings, gateway, .. } = plugin.engine()?;
    let listed = gateway.models().await?.unwrap_or_default();
    let headline = format!("The gateway at {} lists {}.", settings.gateway_url, count(listed.len(), "model"));
    let mark = |id: &String| if *id == gateway.model() { " (agentModel)" } else { "" };
    Ok(listed.iter().fold(headline, |text, id| text + "\n- " + id + mark(id)))
}

impl Registered {
    fn check(&self, plugin: &PluginState) -> Check {
        let name = &plugin.provider_name;
        let has_provider = self.provider;
        let has_settings = self.namespaces.iter().any(|namespace| namespace == NAMESPACE);
        let is = |there| if there { "registered" } else { "not registered" };
        let detail = format!(
            "The provider \"{name}\" is {}. The settings \"{NAMESPACE}\" are {}.",
            is(has_provider),
            is(has_settings)
        );
        match (has_provider, has_settings) {
            (true, true) => Check::ok("plugin", detail),
            (true, false) => {
                Check::warn("plugin", detail, format!("Give the plugin's row the id {NAMESPACE}."))
            }
            (false, _) => Check::fail("plugin", Failure::new(Kind::Host, detail).help("Restart DSH.")),
        }
    }
}
