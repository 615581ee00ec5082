//! `doctor`: the shared checks, with what only DSH's files can tell.

use std::env::consts::{ARCH, OS};

use super::home::{KeyDoubt, PACKAGE, Standing};
use super::{Exit, Program};
use crate::address::Address;
use crate::doctor::{self, Check, Readiness, Report};
use crate::engine::route::GATEWAY_ALIAS;
use crate::failure::{Failure, Kind, Result};
use crate::settings::NAMESPACE;
use crate::words::Reader;

impl Program<'_> {
    pub(super) async fn doctor(&self, ask: bool) -> Result<Exit> {
        let version = env!("CARGO_PKG_VERSION");
        let mut checks = vec![Check::ok("addon", format!("Version {version} for {OS} on {ARCH}."))];
        let mut url = None;
        match self.engine(&self.flags).await {
            Ok((engine, key_source)) => {
                let namesake = self.namesake(&engine.settings.gateway_url)?;
                let credentials = self.credentials(&engine.settings.gateway_api_key_env);
                let shared = doctor::examine(Ok(engine), None, ask, self.cancel).await?;
                url = shared.url;
                checks.extend(
                    shared.checks.into_iter().map(|check| self.sourced(check, key_source.as_deref())),
                );
                checks.extend(credentials);
                checks.extend(self.strays()?);
                checks.extend(namesake);
            }
            Err(failure) => checks.push(Check::fail("settings", failure)),
        }
        checks.push(self.profiles());

        let report = Report::new(url, checks);
        self.console.styled(&report.text(Reader::Terminal));
        self.console.data(&report.to_json());
        Ok(Exit::fine_if(report.readiness() != Readiness::NotReady))
    }

    /// Adds where the settings and the key were found.
    fn sourced(&self, check: Check, key_source: Option<&str>) -> Check {
        let source = match check.name {
            "settings" => {
                let files =
                    self.home.layers().into_iter().flatten().map(|(file, _)| file.display().to_string());
                let flags = (!self.flags.is_empty()).then(|| "the flags".into());
                Some(match files.chain(flags).collect::<Vec<_>>().join(", then ") {
                    none if none.is_empty() => "All are defaults.".into(),
                    sources => format!("Read from {sources}."),
                })
            }
            "key" => key_source.map(|source| format!("The key is from {source}.")),
            _ => None,
        };
        Check { detail: check.detail.then(source), ..check }
    }

    fn credentials(&self, name: &str) -> Option<Check> {
        let (detail, fix) = match self.home.key_doubt(name)? {
            KeyDoubt::StoredWins => (
                format!(
                    "The exported {name} was tested, but the newest DSH sends the stored one, which differs."
                ),
                "Keep only the right one.".into(),
            ),
            KeyDoubt::StoreUnread => (
                format!(
                    "The stored {name} was tested, but the newest DSH reads no stored key in headless runs."
                ),
                format!("Export {name} for them."),
            ),
        };
        Some(Check::warn("credentials", detail, fix))
    }

    fn strays(&self) -> Result<Option<Check>> {
        let strays = self.home.strays()?;
        Ok((!strays.is_empty()).then(|| {
            let detail = format!("At the top level of settings.yaml, DSH ignores {}.", strays.join(", "));
            Check::warn("layout", detail, format!("Indent the settings under a line `{NAMESPACE}:`."))
        }))
    }

    /// People who once set the gateway up as a DSH provider expect its address to count.
    fn namesake(&self, ours: &Address) -> Result<Option<Check>> {
        let theirs = self.home.provider_url(GATEWAY_ALIAS)?.and_then(|url| Address::parse(&url));
        Ok(theirs.filter(|theirs| theirs != ours).map(|theirs| {
            Check::warn(
                "provider",
                format!("DSH's own provider {GATEWAY_ALIAS} is at {theirs}, but delegations go to {ours}."),
                format!("If that is your gateway, set gatewayUrl to {theirs}."),
            )
        }))
    }

    fn profiles(&self) -> Check {
        let Some(chosen) = self.home.profile() else {
            let detail = format!("DSH has no profile in {}.", self.home.folder().display());
            return Check::warn("profiles", detail, add_to("web"));
        };
        let standings = self.home.standings();
        let listed: Vec<_> = standings.iter().map(|(name, standing)| format!("{name} {standing}")).collect();
        let detail = format!("{}. This report is for {chosen}.", listed.join("; "));
        match standings.iter().find(|(name, _)| name == chosen).map(|(_, standing)| standing) {
            Some(Standing::Loaded) => Check::ok("profiles", detail),
            Some(Standing::Damaged) => {
                Check::fail("profiles", Failure::new(Kind::Host, detail).help(add_to(chosen)))
            }
            Some(Standing::Disabled) => Check::warn(
                "profiles",
                detail,
                "Take `disabled` off the tabbit-brain row in cordis.patch.yml.",
            ),
            Some(Standing::Absent) | None => Check::warn("profiles", detail, add_to(chosen)),
        }
    }
}

fn add_to(profile: &str) -> String {
    format!("Add the plugin: dsh plugin --profile {profile} add <the {PACKAGE} package>")
}
