//! The environment of a launched gateway: ours, without the secrets that are not its own.

use std::env;
use std::ffi::OsString;

use crate::secrets::is_secret_variable;

pub const MARK: &str = "DSH_TABBIT_BRAIN_LAUNCH";
/// Makes Electron, and so DSH Desktop, run as Node. A gateway that is or starts a browser must not inherit it.
pub const ELECTRON_AS_NODE: &str = "ELECTRON_RUN_AS_NODE";

pub fn harmless() -> impl Iterator<Item = (OsString, OsString)> {
    select(|name, value| !name.starts_with("DSH_") && !is_secret(name, value))
}

pub fn for_gateway(key_variable: &str) -> impl Iterator<Item = (OsString, OsString)> {
    let own = select(|name, _| is_gateways(name) || name.eq_ignore_ascii_case(key_variable));
    harmless().filter(|(name, _)| !name.eq_ignore_ascii_case(ELECTRON_AS_NODE)).chain(own)
}

fn select(wanted: impl Fn(&str, &str) -> bool) -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os()
        .filter(move |(name, value)| wanted(&name.to_string_lossy().to_uppercase(), &value.to_string_lossy()))
}

fn is_gateways(name: &str) -> bool {
    name.starts_with("TABBIT_")
}

fn is_secret(name: &str, value: &str) -> bool {
    // The gateway needs the user's proxy to reach Tabbit, password and all.
    !name.ends_with("_PROXY") && is_secret_variable(name, value)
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
