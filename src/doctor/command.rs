//! `/tabbit`. DSH shows only the first line until it is opened, so that holds the verdict and the address.

use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{Check, Report, doctor, models, status};
use crate::dsh::brain::PluginState;
use crate::dsh::roster::Record;
use crate::dsh::route::{Route, RouteOverride};
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::settings::NAMESPACE;
use crate::text::{count, figure};

pub const USAGE: &str = "status | doctor [--ask] | models";

/// What DSH's registries hold.
#[derive(Deserialize)]
pub struct Registered {
    provider: bool,
    namespaces: Vec<String>,
}

/// The text to show, as an error if something is wrong.
pub async fn run(
    brain: &PluginState,
    input: &str,
    registered: &Registered,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let input = input.to_lowercase();
    let outcome = match input.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["status"] => until_cancelled(cancel, overview(brain, registered)).await,
        ["doctor"] => return examination(brain, false, registered, cancel).await,
        ["doctor", "--ask" | "ask"] => return examination(brain, true, registered, cancel).await,
        ["models"] => until_cancelled(cancel, listing(brain)).await,
        _ => return Err(format!("Usage: /tabbit {USAGE}")),
    };
    outcome.map_err(|failure| failure.summary())
}

async fn overview(brain: &PluginState, registered: &Registered) -> Result<String> {
    let settings = brain.settings()?;
    let route = Route::choose(&settings, RouteOverride::default());
    let bypass = if route.is_gateway() { "" } else { ", not on the gateway" };
    let mut lines = vec![
        status(brain).await?.to_string(),
        registered.check(brain).detail,
        format!("Children run on {route}{bypass}, with the preset {}.", settings.preset_id),
    ];
    let recent = brain.roster.recent();
    lines.push(
        if recent.is_empty() { "No delegations since DSH started." } else { "Latest delegations:" }.into(),
    );
    lines.extend(recent.iter().map(entry));
    Ok(lines.join("\n"))
}

fn entry(Record { label, preset, route, receipt, failure }: &Record) -> String {
    let outcome = failure.as_ref().map_or("answered".into(), |cause| format!("failed: {cause}"));
    let (size, seconds) = (figure(receipt.sent), receipt.elapsed.as_secs_f64());
    let line = format!("- {label} · preset {preset} · {route} · {size} chars · {seconds:.1} s · {outcome}");
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

async fn examination(
    brain: &PluginState,
    ask: bool,
    registered: &Registered,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let Report { url, mut checks, .. } =
        doctor(brain, ask, cancel).await.map_err(|failure| failure.summary())?;
    checks.insert(0, registered.check(brain));
    let report = Report::new(url, checks);
    let text = anstream::adapter::strip_str(&report.text()).to_string();
    if report.ok { Ok(text) } else { Err(text) }
}

async fn listing(brain: &PluginState) -> Result<String> {
    let (listed, settings) = (models(brain).await?.unwrap_or_default(), brain.settings()?);
    let headline = format!("The gateway at {} lists {}.", settings.gateway_url, count(listed.len(), "model"));
    let mark = |id: &String| if *id == settings.agent_model { " (agentModel)" } else { "" };
    Ok(listed.iter().fold(headline, |text, id| text + "\n- " + id + mark(id)))
}

impl Registered {
    fn check(&self, brain: &PluginState) -> Check {
        let name = &brain.provider_name;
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
