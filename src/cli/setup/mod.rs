//! `setup`: saves the settings that were given as flags, and a copy of the child's preset.

mod change;
mod edit;

use serde_json::{Value, json};

use self::change::Change;
use super::args::{Values, Wishes};
use super::home::{Store, yaml};
use super::{Exit, Program};
use crate::failure::{Failure, Kind, Result};
use crate::preset::{self, BUILT_IN, BUILT_IN_PERSONA, COMPOSITION_FILE, METADATA_FILE};
use crate::settings::Settings;

/// What `setup` alone writes, for the user to edit. A written model would no longer follow the gateway.
const STARTERS: [&str; 1] = ["gatewayUrl"];

const METADATA: &str =
    "name: Tabbit Brain\ndescription: The tool-less child that subagent_tabbit delegates to.\n";

impl Program<'_> {
    pub(super) fn setup(&self, wishes: &Wishes) -> Result<Exit> {
        let store = self.home.store()?;
        let mut changes = Vec::from_iter(self.settings_change(&store, wishes)?);
        if wishes.preset {
            changes.extend(preset_changes(&store)?);
        }
        let diffs: Vec<_> = changes.iter().map(Change::diff).collect();
        for diff in &diffs {
            self.console.styled(diff);
        }

        let replaced: Vec<_> =
            changes.iter().flat_map(|change| &change.replaces).map(String::as_str).collect();
        if !replaced.is_empty() && !wishes.force && !wishes.dry_run {
            let message = format!("Nothing was written: this would replace {}.", replaced.join(", "));
            return Err(Failure::new(Kind::Usage, message).help("Pass --force to go ahead."));
        }
        if !wishes.dry_run {
            changes.iter().try_for_each(Change::make)?;
        }
        self.console.styled(match (changes.is_empty(), wishes.dry_run) {
            (true, _) => "Nothing to change.",
            (false, true) => "Nothing was written.",
            (false, false) => "Saved. Check it with: dsh-tabbit-brain doctor",
        });
        let changes: Vec<_> = (changes.iter().zip(&diffs))
            .map(|(change, diff)| {
                json!({ "file": change.file.to_string_lossy(), "diff": anstream::adapter::strip_str(diff).to_string() })
            })
            .collect();
        self.console.data(
            &json!({ "ok": true, "written": !wishes.dry_run && !changes.is_empty(), "changes": changes }),
        );
        Ok(Exit::Fine)
    }

    fn settings_change(&self, store: &Store, wishes: &Wishes) -> Result<Option<Change>> {
        let stored: Values = self.home.layers()?.into_iter().flat_map(|(_, values)| values).collect();
        let mut values = self.flags.clone();
        if values.is_empty() && !wishes.preset {
            values = Settings::normalize(&Value::Null)?;
            values.retain(|name, _| STARTERS.contains(&name.as_str()) && !stored.contains_key(name));
        }
        values
            .retain(|name, value| stored.get(name).and_then(|old| plain(name, old)).as_ref() != Some(value));
        if values.is_empty() {
            return Ok(None);
        }
        let is_set = |name: &&String| stored.get(*name).is_some_and(|old| !old.is_null() && old != "");
        let replaces = values.keys().filter(is_set).map(|name| format!("your {name}")).collect();
        let change = Change::of(store.file(), |text| store.edited(text, &values))?;
        Ok(change.map(|change| change.replacing(replaces)))
    }
}

/// What a stored value comes to, so that another spelling of it counts as no change.
fn plain(name: &str, stored: &Value) -> Option<Value> {
    Settings::normalize(&json!({ name: yaml::evaluated(stored)? })).ok()?.remove(name)
}

fn preset_changes(store: &Store) -> Result<Vec<Change>> {
    if let Store::Row(patch) = store {
        let message = "Nothing was written: this DSH keeps presets as rows, not in folders.";
        let help = format!(
            "Insert a @deepseek-ai/dsh-agent-preset row whose config has the id {BUILT_IN} in {}.",
            patch.display()
        );
        return Err(Failure::new(Kind::Usage, message).help(help));
    }
    let folder = preset::user_root().join(BUILT_IN);
    let files = [(COMPOSITION_FILE, composition()), (METADATA_FILE, METADATA.into())];
    let changes = files.into_iter().map(|(name, text)| {
        let file = folder.join(name);
        let replaces = Vec::from_iter(file.exists().then(|| format!("your {name}")));
        Ok(Change::of(&file, |_| Ok(text))?.map(|change| change.replacing(replaces)))
    });
    changes.filter_map(Result::transpose).collect()
}

/// The anchor gives both keys one text to edit.
fn composition() -> String {
    let persona = BUILT_IN_PERSONA.replace(". ", ".\n      ");
    format!(
        "\
# The child's whole system prompt. It counts against inputLimitChars in every request.
# Delete this folder to go back to the built-in one.
- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    text: &persona >-
      {persona}
    # DSH reads `prefix` from 0.1.5 on, and `text` before.
    prefix: *persona
    complete: true
    includeRuntimeContext: false
"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preset::{Preset, Source};

    #[test]
    fn the_copy_holds_the_built_in_persona_under_both_keys() {
        let rows = yaml::parse(&composition(), "copy".as_ref()).unwrap();
        assert_eq!([&rows[0]["config"]["text"], &rows[0]["config"]["prefix"]], [BUILT_IN_PERSONA; 2]);
        let copy = Preset { id: BUILT_IN.into(), name: None, source: Source::Yaml(composition()) };
        assert_eq!(copy.persona().unwrap().as_deref(), Some(BUILT_IN_PERSONA));
    }
}
