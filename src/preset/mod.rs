//! DSH's agent presets, read for their names and personas. Headless DSH and the command line have no preset
//! service to ask.

mod composition;

use std::fs;
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Kind, Result};
use crate::words::{Words, say};
use crate::{paths, yaml};

/// The preset that needs no file.
pub const BUILT_IN: &str = "tabbit-brain";
pub const BUILT_IN_PERSONA: &str = include_str!("persona.txt").trim_ascii_end();

pub const COMPOSITION_FILE: &str = "agent.cordis.yml";
pub const METADATA_FILE: &str = "preset.yml";

/// Where presets are found, besides the user's own folder.
#[derive(Debug, Default)]
pub struct PresetSources {
    /// Folders of the presets that DSH ships.
    pub roots: Vec<PathBuf>,
    /// Presets of a host that keeps them in memory.
    pub registered: Vec<Preset>,
}

#[derive(Clone, Debug)]
pub struct Preset {
    pub id: String,
    pub name: Option<String>,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    Folder(PathBuf),
    Yaml(String),
}

pub fn user_root() -> PathBuf {
    paths::dsh_home().join(".agent-presets")
}

impl PresetSources {
    /// The preset with this id or display name; `None` for the built-in one.
    pub fn find(&self, wanted: &str) -> Result<Option<Preset>> {
        let by_id = || self.all().find(|preset| preset.id == wanted);
        if wanted == BUILT_IN {
            return Ok(by_id());
        }
        let mut named: Vec<_> = by_id().map_or_else(|| self.named(wanted), |preset| vec![preset]);
        let problem = match named.len() {
            1 => return Ok(named.pop()),
            0 => say!("no-preset", name = wanted),
            _ => say!("several-presets", name = wanted),
        };
        let mut known: Vec<_> =
            self.all().filter(|preset| preset.id != BUILT_IN).map(|preset| preset.title()).collect();
        known.insert(0, BUILT_IN.into());
        Err(Failure::new(Kind::Settings, problem).and(say!("the-presets-are", known = known.join(", "))))
    }

    /// The presets that the user wrote, as far as the host tells them from its own.
    pub fn users(&self) -> impl Iterator<Item = Preset> {
        self.registered.iter().cloned().chain(scan(&user_root()))
    }

    /// In DSH's order: the first of two with one id wins.
    fn all(&self) -> impl Iterator<Item = Preset> {
        self.roots.iter().flat_map(|root| scan(root)).chain(self.users())
    }

    fn named(&self, wanted: &str) -> Vec<Preset> {
        let matches = |name: &str| name.to_lowercase() == wanted.to_lowercase();
        self.all()
            .filter(|preset| matches(&preset.id) || preset.name().is_some_and(|name| matches(&name)))
            .collect()
    }
}

impl Preset {
    /// The persona as written, if the preset has one.
    pub fn persona(&self) -> Result<Option<String>> {
        let (persona, place) = match &self.source {
            Source::Yaml(yaml) => (composition::persona(yaml), say!("preset-row")),
            Source::Folder(folder) => {
                let file = folder.join(COMPOSITION_FILE);
                let yaml = fs::read_to_string(&file).map_err(|error| Words::from(error.to_string()));
                (yaml.and_then(|yaml| composition::persona(&yaml)), file.as_path().into())
            }
        };
        persona.map_err(|reason| {
            Failure::new(Kind::Settings, say!("broken-preset", id = &self.id, reason))
                .help(say!("fix-preset", place))
        })
    }

    /// Read on demand: most look-ups go by id.
    fn name(&self) -> Option<String> {
        let Source::Folder(folder) = &self.source else { return self.name.clone() };
        let metadata = fs::read_to_string(folder.join(METADATA_FILE)).ok()?;
        yaml::parse(&metadata).ok()?["name"].as_str().map(Into::into)
    }

    fn title(&self) -> String {
        match self.name().filter(|name| *name != self.id) {
            Some(name) => format!("{} ({name})", self.id),
            None => self.id.clone(),
        }
    }
}

fn scan(root: &Path) -> Vec<Preset> {
    let is_id = |id: &String| id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let mut presets: Vec<_> = (fs::read_dir(root).into_iter().flatten().flatten())
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter_map(|entry| {
            let id = entry.file_name().into_string().ok().filter(is_id)?;
            Some(Preset { id, name: None, source: Source::Folder(entry.path()) })
        })
        .collect();
    presets.sort_by(|a, b| a.id.cmp(&b.id));
    presets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_persona_is_short() {
        assert!(crate::text::units(BUILT_IN_PERSONA) <= 600);
    }

    #[test]
    fn a_preset_is_found_by_id_or_display_name() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("critic")).unwrap();
        fs::write(root.path().join("critic").join(METADATA_FILE), "name: Harsh Critic").unwrap();
        let presets = PresetSources { roots: vec![root.path().into()], ..PresetSources::default() };

        for wanted in ["critic", "harsh critic"] {
            assert_eq!(presets.find(wanted).unwrap().unwrap().id, "critic");
        }
        assert!(
            presets
                .find("poet")
                .unwrap_err()
                .message
                .to_string()
                .contains("tabbit-brain, critic (Harsh Critic)")
        );
        let missing_file = presets.find("critic").unwrap().unwrap().persona().unwrap_err();
        assert!(missing_file.help.to_string().contains(COMPOSITION_FILE), "{missing_file}");
    }
}
