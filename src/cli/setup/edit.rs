//! Changing our settings in a YAML text, and nothing else in it.

use std::path::Path;
use std::str::FromStr;

use serde_json::{Value, json};
use yaml_edit::{Document, Mapping, YamlFile};

use crate::cli::args::Values;
use crate::cli::home::{PACKAGE, Store, yaml};
use crate::failure::{Failure, Kind, Result};
use crate::settings::NAMESPACE;

const BOM: &str = "\u{feff}";

impl Store {
    pub fn file(&self) -> &Path {
        match self {
            Self::Section(file) | Self::Row(file) => file,
        }
    }

    /// `text` with `values` set. The result is read back, and must mean just what was intended.
    pub fn edited(&self, text: &str, values: &Values) -> Result<String> {
        let mut intended = yaml::parse(text, self.file())?;
        let ours = self.ours(&mut intended).ok_or_else(|| self.refusal(values))?;
        for (name, value) in values {
            ours[name] = value.clone();
        }
        let (bom, body) = text.strip_prefix(BOM).map_or(("", text), |body| (BOM, body));
        let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };
        self.rewrite(&body.replace("\r\n", "\n"), values)
            .map(|body| format!("{bom}{}", body.replace('\n', line_end)))
            .filter(|edited| yaml::parse(edited, self.file()).is_ok_and(|meant| meant == intended))
            .ok_or_else(|| self.refusal(values))
    }

    /// Our settings in the file's data, added if there are none.
    fn ours<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        let (holder, key) = match self {
            Self::Section(_) => (root, NAMESPACE),
            Self::Row(_) => {
                if root.is_null() {
                    *root = json!([]);
                }
                let rows = root.as_array_mut()?;
                if !rows.iter().any(|row| row["id"] == NAMESPACE) {
                    // A new entry's config would replace the whole of an inserted row's.
                    let mut inserted = rows.iter().filter_map(|row| row["insert"].as_array()).flatten();
                    if inserted.any(|row| row["name"] == PACKAGE) {
                        return None;
                    }
                    rows.push(json!({ "id": NAMESPACE }));
                }
                (rows.iter_mut().rfind(|row| row["id"] == NAMESPACE)?, "config")
            }
        };
        let can_hold = |value: &&mut Value| value.is_object() || value.is_null();
        Some(&mut Some(holder).filter(can_hold)?[key]).filter(can_hold)
    }

    fn rewrite(&self, text: &str, values: &Values) -> Option<String> {
        let (file, holder, key) = match self {
            Self::Section(_) => {
                let file = YamlFile::from_str(text).ok()?;
                let root = file.ensure_document().as_mapping()?;
                (file, root, NAMESPACE)
            }
            Self::Row(_) => {
                let (file, row) = with_our_row(text)?;
                (file, row, "config")
            }
        };
        if holder.get_mapping(key).is_none() {
            holder.set(key, Mapping::new());
        }
        let ours = holder.get_mapping(key)?;
        for (name, value) in values {
            match value {
                Value::Bool(flag) => ours.set(name.as_str(), *flag),
                Value::Number(number) => ours.set(name.as_str(), number.as_i64()?),
                text => ours.set(name.as_str(), text.as_str()?),
            }
        }
        Some(file.to_string())
    }

    fn refusal(&self, values: &Values) -> Failure {
        let lines: Vec<_> = values.iter().map(|(name, value)| format!("  {name}: {value}")).collect();
        let message = format!("Nothing was written: {} cannot be edited safely.", self.file().display());
        Failure::new(Kind::Settings, message)
            .help(format!("Put these among its {NAMESPACE} settings yourself:\n{}", lines.join("\n")))
    }
}

/// A patch file, and the entry for our row in it.
fn with_our_row(text: &str) -> Option<(YamlFile, Mapping)> {
    let entry = format!("id: {NAMESPACE}\n");
    let mut file = YamlFile::from_str(text).ok()?;
    // DSH's template ends in `[]`, inside which everything would go on one line.
    if file.document().is_none() || text.trim_end().lines().last() == Some("[]") {
        let comments = text.trim_end().trim_end_matches("[]").trim_end();
        file = YamlFile::from_str(format!("{comments}\n- {entry}").trim_start()).ok()?;
    }
    let rows = file.document()?.as_sequence()?;
    let is_ours = |row: &Mapping| {
        row.get("id").is_some_and(|id| id.as_scalar().is_some_and(|id| id.as_string() == NAMESPACE))
    };
    let ours = || rows.values().filter_map(|row| row.as_mapping().cloned()).filter(is_ours).last();
    if ours().is_none() {
        rows.push(Document::from_str(&entry).ok()?.as_mapping()?);
    }
    Some((file, ours()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(store: fn(std::path::PathBuf) -> Store, text: &str, model: &str) -> Result<String> {
        store("file.yaml".into()).edited(text, &Values::from_iter([("agentModel".into(), model.into())]))
    }

    #[test]
    fn everything_but_our_value_stays_as_it_was_written() {
        for (before, after) in [
            ("", "tabbit-brain:\n  agentModel: m\n"),
            ("a: 1 # one", "a: 1 # one\ntabbit-brain:\n  agentModel: m\n"),
            ("tabbit-brain: # mine\nb: !!js x.y\n", "tabbit-brain: # mine\n  agentModel: m\nb: !!js x.y\n"),
            (
                "\u{feff}# top\r\ntabbit-brain:\r\n    agentModel: old # why\r\n\r\n# end\r\n",
                "\u{feff}# top\r\ntabbit-brain:\r\n    agentModel: m # why\r\n\r\n# end\r\n",
            ),
            (r#"{"tabbit-brain": {"agentModel": "old"}}"#, r#"{"tabbit-brain": {"agentModel": "m"}}"#),
        ] {
            assert_eq!(set(Store::Section, before, "m").unwrap(), after);
        }
    }

    #[test]
    fn a_patch_gains_our_row_once() {
        let row = "- id: tabbit-brain\n  config:\n    agentModel: m\n";
        for (before, kept) in [("", ""), ("# yours\n[]\n", "# yours\n"), ("- id: other\n", "- id: other\n")] {
            let after = set(Store::Row, before, "first").unwrap();
            assert_eq!(set(Store::Row, &after, "m").unwrap(), format!("{kept}{row}"));
        }
    }

    #[test]
    fn an_edit_that_would_reach_further_is_refused() {
        let shared = "tabbit-brain: &ours\n  agentModel: old\nother: *ours\n";
        assert!(set(Store::Section, shared, "m").unwrap_err().help.to_string().contains("agentModel: \"m\""));
    }

    proptest::proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn any_text_can_be_saved(text in r"[!-~é中]([ -~é中\n]{0,12}[!-~])?|true|null|1\.0|0x1f|no") {
            for before in ["tabbit-brain:\n  agentModel: old # why\nb: 1\n", "", "{}"] {
                set(Store::Section, before, &text).unwrap();
            }
        }
    }
}
