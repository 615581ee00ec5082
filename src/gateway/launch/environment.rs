//! The environment of a launched gateway: ours, without the secrets that are not its own.

use std::env;
use std::ffi::OsString;

use url::Url;

use crate::gateway::key;

pub const MARK: &str = "DSH_TABBIT_BRAIN_LAUNCH";

pub fn harmless() -> impl Iterator<Item = (OsString, OsString)> {
    select(|name, value| !name.starts_with("DSH_") && !is_secret(name, value))
}

pub fn for_gateway(key_variable: &str) -> impl Iterator<Item = (OsString, OsString)> {
    harmless().chain(select(|name, _| is_gateways(name) || name.eq_ignore_ascii_case(key_variable)))
}

/// Hides the secrets that the gateway was given, should it have printed them.
pub fn redact(output: &str) -> String {
    select(|name, value| is_gateways(name) && is_secret(name, value))
        .fold(output.into(), |output, (_, secret)| key::redact(&output, &secret.to_string_lossy()))
}

fn select(wanted: impl Fn(&str, &str) -> bool) -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os()
        .filter(move |(name, value)| wanted(&name.to_string_lossy().to_uppercase(), &value.to_string_lossy()))
}

fn is_gateways(name: &str) -> bool {
    name.starts_with("TABBIT_")
}

fn is_secret(name: &str, value: &str) -> bool {
    const ANYWHERE: [&str; 8] =
        ["KEY", "TOKEN", "SECRET", "PASSW", "PASSPHRASE", "CREDENTIAL", "COOKIE", "WEBHOOK"];
    const WORDS: [&str; 8] = ["PASS", "PWD", "PAT", "AUTH", "AUTHORIZATION", "BEARER", "JWT", "DSN"];
    // The gateway needs the user's proxy to reach Tabbit, and a tunnel needs the SSH agent.
    if name.ends_with("_PROXY") || matches!(name, "PWD" | "SSH_AUTH_SOCK") {
        return false;
    }
    ANYWHERE.iter().any(|part| name.contains(part))
        || name.split('_').any(|word| WORDS.contains(&word))
        || Url::parse(value).is_ok_and(|url| url.password().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_name_or_by_a_password_in_a_url() {
        for name in
            ["DEEPSEEK_API_KEY", "GH_TOKEN", "PGPASSWORD", "MYSQL_PWD", "GITHUB_PAT", "NPM_CONFIG__AUTH"]
        {
            assert!(is_secret(name, "value"), "{name}");
        }
        for name in ["PATH", "PATHEXT", "PWD", "XAUTHORITY", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "PORT"] {
            assert!(!is_secret(name, "value"), "{name}");
        }
        assert!(is_secret("DATABASE_URL", "postgres://me:secret@db/app"));
        assert!(!is_secret("HTTPS_PROXY", "http://me:secret@proxy:3128"));
    }
}
