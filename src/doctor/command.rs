//! `/tabbit`. DSH shows only the first line until it is opened, so that holds the verdict and the address.

use tokio_util::sync::CancellationToken;

use super::{Check, Readiness, Status, examine};
use crate::dsh::plugin::PluginState;

use crate::engine::Engine;
use crate::engine::route::{Route, RouteOverride};
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::settings::NAMESPACE;
use crate::words::{Language, Reader, Words, say};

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
    language: Language,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let (input, reader) = (input.to_lowercase(), Reader::Command(language));
    let outcome = match input.split_whitespace().collect::<Vec<_>>()[..] {
        [] | ["status"] => until_cancelled(cancel, overview(plugin, registered)).await,
        ["doctor"] => return examination(plugin, false, registered, reader, cancel).await,
        ["doctor", "--ask" | "ask"] => return examination(plugin, true, registered, reader, cancel).await,
        ["models"] => until_cancelled(cancel, listing(plugin)).await,
        _ => return Err(say!("command-usage", usage = USAGE).to(reader)),
    };
    let secrets = plugin.secrets(None);
    let text = |lines: Vec<Words>| {
        let lines: Vec<_> = lines.iter().map(|line| line.to(reader)).collect();
        secrets.mask(&lines.join("\n")).into_owned()
    };
    outcome.map(text).map_err(|failure| text(vec![failure.summary(), say!("where-settings-are")]))
}

async fn overview(plugin: &PluginState, registered: &Registered) -> Result<Vec<Words>> {
    let settings = plugin.settings()?;
    let (route, preset) = (Route::choose(&settings, RouteOverride::default()), &settings.preset_id);
    Ok(vec![
        Status::of(&plugin.engine()?.gateway).await.words(),
        registered.check(plugin).detail,
        if route.is_gateway() {
            say!("children-run-on", route = route.to_string(), preset)
        } else {
            say!("children-bypass", route = route.to_string(), preset)
        },
    ])
}

async fn examination(
    plugin: &PluginState,
    ask: bool,
    registered: &Registered,
    reader: Reader,
    cancel: &CancellationToken,
) -> Result<String, String> {
    let mut report = examine(plugin.engine(), Some(&plugin.host()), ask, cancel)
        .await
        .map_err(|failure| failure.summary().to(reader))?;
    report.checks.insert(0, registered.check(plugin));
    let text = anstream::adapter::strip_str(&report.text(reader)).to_string();
    match report.readiness() {
        Readiness::NotReady => Err(format!("{text}\n{}", say!("where-settings-are").to(reader))),
        Readiness::Ready | Readiness::Unconfirmed => Ok(text),
    }
}

async fn listing(plugin: &PluginState) -> Result<Vec<Words>> {
    let Engine { settings, gateway, .. } = plugin.engine()?;
    let listed = gateway.models().await?.unwrap_or_default();
    let headline = say!("gateway-lists", url = settings.gateway_url.to_string(), count = listed.len());
    let entry = |model: &String| {
        Words::from("-").then(if *model == gateway.model() { say!("in-use", model) } else { model.into() })
    };
    Ok([headline].into_iter().chain(listed.iter().map(entry)).collect())
}

impl Registered {
    fn check(&self, plugin: &PluginState) -> Check {
        let name = &plugin.provider_name;
        if !self.provider {
            let failure = Failure::new(Kind::Host, say!("provider-unregistered", name));
            Check::fail("plugin", failure.help(say!("restart-dsh")))
        } else if self.namespaces.iter().any(|namespace| namespace == NAMESPACE) {
            Check::ok("plugin", say!("registered", name))
        } else {
            Check::warn("plugin", say!("settings-unregistered", name), say!("name-the-row"))
        }
    }
}
