//! `/tabbit`. DSH shows only the first line until it is opened, so that holds the verdict and the address.

use tokio_util::sync::CancellationToken;

use super::overview::overview;
use super::{Check, Lines, Readiness, examine, printable};
use crate::dsh::plugin::PluginState;
use crate::engine::Engine;

use crate::failure::{Failure, Kind, Result};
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
    let answer = async {
        match input.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["status"] => overview(plugin, registered.check(plugin).detail, reader).await,
            ["doctor"] => examination(plugin, false, registered, reader, cancel).await,
            ["doctor", "--ask" | "ask"] => examination(plugin, true, registered, reader, cancel).await,
            ["models"] => listing(plugin).await.map_err(|failure| with_settings(failure.summary())),
            _ => Err(vec![say!("command-usage", usage = USAGE)]),
        }
    };
    let text = |lines: Lines| {
        let lines: Vec<_> = lines.iter().map(|line| line.to(reader)).collect();
        printable(&plugin.secrets(None).mask(&lines.join("\n")))
    };
    let answer = cancel.run_until_cancelled(answer).await.unwrap_or_else(|| Err(vec![say!("cancelled")]));
    answer.map(text).map_err(text)
}

/// A fix names settings by their labels, so the reader must be told where those are.
fn with_settings(trouble: Words) -> Lines {
    vec![trouble, say!("where-settings-are")]
}

async fn examination(
    plugin: &PluginState,
    ask: bool,
    registered: &Registered,
    reader: Reader,
    cancel: &CancellationToken,
) -> Result<Lines, Lines> {
    let mut report = examine(plugin.engine(), Some(&plugin.host()), ask, cancel)
        .await
        .map_err(|failure| vec![failure.summary()])?;
    report.checks.insert(0, registered.check(plugin));
    let text = anstream::adapter::strip_str(&report.text(reader)).to_string().into();
    match report.readiness() {
        Readiness::NotReady => Err(with_settings(text)),
        Readiness::Ready | Readiness::Unconfirmed => Ok(vec![text]),
    }
}

async fn listing(plugin: &PluginState) -> Result<Lines> {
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
