//! The plugin rows that a profile's patch files come to.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::yaml;
use crate::failure::Result;
use crate::settings::NAMESPACE;

pub const FILE: &str = "cordis.patch.yml";
pub const PACKAGE: &str = env!("CARGO_PKG_NAME");

#[derive(Default)]
pub struct Rows(Vec<Row>);

#[derive(Default)]
pub struct Row {
    pub id: String,
    /// Set for a row that a patch inserts. Those of bundles are known only by their id.
    pub name: Option<String>,
    pub disabled: bool,
    pub config: Value,
    /// The file that `config` is from.
    pub source: Option<PathBuf>,
}

impl Rows {
    /// Later files win, and a `config` replaces the whole of the one before.
    pub fn read(files: &[PathBuf]) -> Result<Self> {
        let mut rows = Self::default();
        for file in files {
            match yaml::read(file)? {
                Value::Null => {}
                Value::Array(patches) => patches.iter().for_each(|patch| rows.apply(patch, file)),
                _ => return Err(yaml::malformed(file, "is not a list of patches")),
            }
        }
        Ok(rows)
    }

    pub fn ours(&self) -> Option<&Row> {
        let inserted = self.0.iter().find(|row| row.name.as_deref().is_some_and(is_our_package));
        inserted.or_else(|| self.0.iter().find(|row| row.id == NAMESPACE && row.name.is_none()))
    }

    pub fn enabled(&self) -> impl Iterator<Item = &Row> {
        self.0.iter().filter(|row| !row.disabled)
    }

    fn apply(&mut self, patch: &Value, file: &Path) {
        if let Some(inserted) = patch["insert"].as_array() {
            return inserted.iter().for_each(|row| self.insert(row, file));
        }
        let Some(id) = patch["id"].as_str() else { return };
        let at = self.0.iter().rposition(|row| row.id == id).unwrap_or_else(|| {
            self.0.push(Row { id: id.into(), ..Row::default() });
            self.0.len() - 1
        });
        self.0[at].update(patch, file);
    }

    fn insert(&mut self, entry: &Value, file: &Path) {
        let id = entry["id"].as_str().unwrap_or_default().into();
        let mut row = Row { id, name: entry["name"].as_str().map(Into::into), ..Row::default() };
        row.update(entry, file);
        self.0.push(row);
        // A group's config is its rows.
        entry["config"].as_array().into_iter().flatten().for_each(|member| self.insert(member, file));
    }
}

impl Row {
    fn update(&mut self, entry: &Value, file: &Path) {
        if let Some(disabled) = entry.get("disabled") {
            self.disabled = disabled == true;
        }
        if let Some(config) = entry.get("config") {
            (self.config, self.source) = (config.clone(), Some(file.into()));
        }
    }
}

/// By its name, or by the path or URL of its entry.
fn is_our_package(name: &str) -> bool {
    name == PACKAGE || name.replace('\\', "/").ends_with(&format!("/{PACKAGE}/index.js"))
}
