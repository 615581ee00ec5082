//! Where things live on the user's disk.

use std::env;
use std::path::PathBuf;

pub fn home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

/// A path as people paste it: perhaps quoted, perhaps starting with `~`.
pub fn expand(typed: &str) -> PathBuf {
    let path = PathBuf::from(typed.trim().trim_matches(['"', '\'']));
    match path.strip_prefix("~") {
        Ok(rest) => home().join(rest),
        Err(_) => path,
    }
}

pub fn dsh_home() -> PathBuf {
    from_variable("DSH_HOME").unwrap_or_else(|| home().join(".dsh"))
}

/// The plugin's folder in this DSH home. The installed package would not do: an update replaces it.
pub fn plugin_dir() -> PathBuf {
    dsh_home().join("tabbit-brain")
}

/// What all of one user's DSH homes share: launch locks, gateway logs and the fingerprint key.
pub fn state_dir() -> PathBuf {
    from_variable("DSH_TABBIT_BRAIN_STATE").unwrap_or_else(|| {
        dirs::state_dir().or_else(dirs::data_local_dir).unwrap_or_else(home).join("dsh-tabbit-brain")
    })
}

fn from_variable(name: &str) -> Option<PathBuf> {
    env::var(name).ok().filter(|value| !value.trim().is_empty()).map(|value| expand(&value))
}
