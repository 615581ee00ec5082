//! The user's DSH home, read as DSH would read it.

mod key;
mod patch;
mod profile;
pub mod yaml;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::key::{Dotenv, KeyDoubt};
pub use self::patch::PACKAGE;
use self::patch::{Row, Rows};
pub use self::profile::Standing;
use super::args::Values;
use crate::failure::{Failure, Kind, Result};
use crate::paths;
use crate::preset::{Preset, PresetSources, Source};
use crate::settings::{NAMESPACE, Settings};

/// The row and settings section of DSH's configurable model providers.
const PROVIDERS: &str = "llm-pi-ai";

/// Every DSH writes this in a profile when it starts it.
const ROOT_FILE: &str = "cordis.yml";

pub struct Home {
    folder: PathBuf,
    /// `None` until DSH has run.
    profile: Option<String>,
    overlays: Vec<PathBuf>,
}

/// The file that `setup` saves settings in.
pub enum Store {
    /// A section of `settings.yaml`.
    Section(PathBuf),
    /// The row's config in a patch, from DSH 0.1.7 on.
    Row(PathBuf),
}

impl Home {
    pub fn open(profile: Option<&str>, own_path: &Path, overlays: Vec<PathBuf>) -> Result<Self> {
        if let Some(missing) = overlays.iter().find(|overlay| !overlay.exists()) {
            let message = format!("The overlay {} does not exist.", missing.display());
            return Err(Failure::new(Kind::Usage, message).help("Correct --patch."));
        }
        let folder = paths::dsh_home();
        let home = Self { folder: std::path::absolute(&folder).unwrap_or(folder), profile: None, overlays };
        Ok(Self { profile: home.choose_profile(profile, own_path)?, ..home })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn profile(&self) -> Option<&str> {
        self.profile.as_deref()
    }

    /// The row's config, under the user's settings, under `flags`.
    pub fn settings(&self, flags: &Values) -> Result<Values> {
        let mut settings = flags.clone();
        for (file, values) in self.layers()?.into_iter().rev() {
            for (name, value) in values {
                if !settings.contains_key(&name) {
                    let value = checked(&name, &value, &file)?;
                    settings.insert(name, value);
                }
            }
        }
        Ok(settings)
    }

    /// The files that hold settings of ours, and those settings as written. Later ones win.
    pub fn layers(&self) -> Result<Vec<(PathBuf, Values)>> {
        let row = self.rows()?.ours().and_then(|row| Some((row.source.clone()?, row.config.clone())));
        let section = (self.settings_file(), self.section(NAMESPACE)?);
        let layers = row.into_iter().chain([section]).filter_map(|(file, values)| match values {
            Value::Null => None,
            Value::Object(values) => Some(Ok((file, values))),
            _ => Some(Err(yaml::malformed(&file, &format!("must hold names and values under {NAMESPACE}"))
                .help("Put each on an indented line of its own, with a space after the colon: `  agentModel: qwen3`."))),
        });
        layers.collect()
    }

    /// What `settings.yaml` has at its top level that was surely meant for our section.
    pub fn strays(&self) -> Result<Vec<String>> {
        let settings = Settings::normalize(&Value::Null)?;
        let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let is_stray = |(name, value): &(&String, &Value)| match value {
            Value::Object(_) => *name != NAMESPACE && letters(name).ends_with(&letters(NAMESPACE)),
            _ => settings.contains_key(*name),
        };
        let sections = yaml::read(&self.settings_file())?;
        Ok(sections
            .as_object()
            .into_iter()
            .flatten()
            .filter(is_stray)
            .map(|(name, _)| name.clone())
            .collect())
    }

    pub fn store(&self) -> Result<Store> {
        let file = self.settings_file();
        if file.exists() || !self.keeps_settings_in_rows() {
            return Ok(Store::Section(file));
        }
        let configured = self.rows()?.ours().and_then(|row| row.source.clone());
        Ok(Store::Row(configured.unwrap_or_else(|| self.patch_files(self.profile()).swap_remove(0))))
    }

    pub fn presets(&self) -> Result<PresetSources> {
        let declared = |row: &Row| {
            row.name.as_ref().filter(|name| name.ends_with("/dsh-agent-preset"))?;
            let (id, name) = (row.config["id"].as_str()?.into(), row.config["name"].as_str().map(Into::into));
            Some(Preset { id, name, source: Source::Yaml(row.config["plugins"].to_string()) })
        };
        let shipped = self.linked_package("dsh").join("config/agent-presets");
        Ok(PresetSources {
            roots: vec![shipped],
            registered: self.rows()?.enabled().filter_map(declared).collect(),
        })
    }

    /// The address of one of DSH's own model providers.
    pub fn provider_url(&self, id: &str) -> Result<Option<String>> {
        let (section, rows) = (self.section(PROVIDERS)?, self.rows()?);
        let mut configs = [&section].into_iter().chain(rows.enabled().map(|row| &row.config));
        Ok(configs.find_map(|config| config["providers"][id]["baseURL"].as_str()).map(Into::into))
    }

    /// Whether a DSH that reads no `settings.yaml` has started here.
    fn keeps_settings_in_rows(&self) -> bool {
        // It renames the file when it has moved the settings into a profile.
        let has_imported = self.settings_file().with_added_extension("imported").exists();
        let has_started =
            self.profile().is_some_and(|name| self.profile_folder(name).join(ROOT_FILE).exists());
        has_imported || (has_started && !self.linked_package("dsh-settings-file").exists())
    }

    /// Older DSH links its own packages into its home each time it starts.
    fn linked_package(&self, name: &str) -> PathBuf {
        self.folder.join("profiles/node_modules/@deepseek-ai").join(name)
    }

    fn settings_file(&self) -> PathBuf {
        self.folder.join("settings.yaml")
    }

    fn section(&self, namespace: &str) -> Result<Value> {
        let file = self.settings_file();
        match yaml::read(&file)? {
            sections @ (Value::Null | Value::Object(_)) => Ok(sections[namespace].clone()),
            _ => Err(yaml::malformed(&file, "is not a map of sections")),
        }
    }

    fn rows(&self) -> Result<Rows> {
        Rows::read(&self.patch_files(self.profile()))
    }

    /// In DSH's order, in which the home's outranks the profile's.
    fn patch_files(&self, profile: Option<&str>) -> Vec<PathBuf> {
        let folders = profile.map(|name| self.profile_folder(name)).into_iter().chain([self.folder.clone()]);
        folders.map(|folder| folder.join(patch::FILE)).chain(self.overlays.clone()).collect()
    }
}

/// One stored setting, or a refusal that says which file holds it.
fn checked(name: &str, value: &Value, file: &Path) -> Result<Value> {
    let file = file.display();
    let value = yaml::evaluated(value).ok_or_else(|| {
        Failure::new(Kind::Settings, format!("{name} in {file} is code that only DSH can run."))
            .help(format!("Pass its value with --set {name}=VALUE."))
    })?;
    match Settings::normalize(&serde_json::json!({ name: value })) {
        Ok(_) => Ok(value),
        Err(failure) => Err(failure.and(format!("It is in {file}."))),
    }
}
