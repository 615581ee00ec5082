//! DSH's profiles, and how the plugin stands in each.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde_json::Value;

use super::Home;
use super::patch::{PACKAGE, Rows};
use crate::failure::{Failure, Kind, Result};

const USUAL: &str = "web";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Loaded,
    Disabled,
    /// The profile names the package, and its files are gone.
    Damaged,
    Absent,
}

impl Home {
    pub fn standings(&self) -> Vec<(String, Standing)> {
        self.profiles().into_iter().map(|name| (name.clone(), self.standing(&name))).collect()
    }

    /// The one that was asked for, the one that the program is installed in, or the likeliest.
    pub(super) fn choose_profile(&self, asked: Option<&str>, own_path: &Path) -> Result<Option<String>> {
        let profiles = self.profiles();
        let Some(asked) = asked else {
            let rank = |name: &String| {
                (
                    !own_path.starts_with(self.profile_folder(name)),
                    !self.bundles(name, PACKAGE),
                    name != USUAL,
                )
            };
            return Ok(profiles.into_iter().min_by_key(rank));
        };
        if profiles.iter().any(|name| name == asked) {
            return Ok(Some(asked.into()));
        }
        let help = match profiles.join(", ") {
            none if none.is_empty() => "It has none yet, so leave --profile out.".into(),
            names => format!("The profiles are: {names}."),
        };
        let message = format!("DSH has no profile \"{asked}\" in {}.", self.folder.display());
        Err(Failure::new(Kind::Usage, message).help(help))
    }

    pub(super) fn profile_folder(&self, name: &str) -> PathBuf {
        self.folder.join("profiles").join(name)
    }

    fn profiles(&self) -> Vec<String> {
        let mut names: Vec<_> = (fs::read_dir(self.folder.join("profiles")).into_iter().flatten().flatten())
            .filter(|entry| entry.path().join("package.json").exists())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    }

    pub(super) fn bundles(&self, profile: &str, package: &str) -> bool {
        let manifest = fs::read(self.profile_folder(profile).join("package.json")).unwrap_or_default();
        let manifest: Value = serde_json::from_slice(&manifest).unwrap_or_default();
        manifest["dsh"]["profile"]["bundles"]
            .as_array()
            .is_some_and(|bundles| bundles.contains(&package.into()))
    }

    fn standing(&self, profile: &str) -> Standing {
        // A patch that cannot be read is reported with the settings.
        let rows = Rows::read(&self.patch_files(Some(profile))).unwrap_or_default();
        let is_bundled = self.bundles(profile, PACKAGE);
        let has_files = (self.profile_folder(profile).ancestors())
            .any(|folder| folder.join("node_modules").join(PACKAGE).exists());
        match rows.ours() {
            _ if is_bundled && !has_files => Standing::Damaged,
            row if !is_bundled && row.is_none_or(|row| row.name.is_none()) => Standing::Absent,
            Some(row) if row.disabled => Standing::Disabled,
            _ => Standing::Loaded,
        }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Loaded => "has the plugin",
            Self::Disabled => "has the plugin disabled",
            Self::Damaged => "has lost the plugin's files",
            Self::Absent => "lacks the plugin",
        })
    }
}
