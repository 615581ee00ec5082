//! Finds the persona among a preset's plugin rows.

use std::fmt;

use crate::words::{Words, say};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::Tagged;

#[derive(Deserialize)]
struct Row {
    name: String,
    #[serde(default)]
    disabled: Value,
    config: Option<Config>,
}

#[derive(Default, Deserialize)]
#[serde(remote = "Self")]
struct Config {
    /// A group's config is its rows.
    #[serde(skip)]
    rows: Vec<Row>,
    /// The persona's key was renamed in DSH 0.1.5, so portable presets hold both.
    text: Option<Tagged<Value>>,
    prefix: Option<Tagged<Value>>,
}

pub fn persona(yaml: &str) -> Result<Option<String>, Words> {
    let rows: Vec<Row> = serde_saphyr::from_str(yaml).map_err(|error| error.without_snippet().to_string())?;
    match persona_config(rows).map(|config| config.text.or(config.prefix)) {
        None => Ok(None),
        Some(Some(Tagged(_, Some(tag)))) if tag.ends_with("js") => Err(say!("persona-is-code")),
        Some(Some(Tagged(Value::String(text), _))) if !text.trim().is_empty() => Ok(Some(text.trim().into())),
        Some(_) => Err(say!("persona-is-empty")),
    }
}

fn persona_config(rows: Vec<Row>) -> Option<Config> {
    rows.into_iter().filter(|row| row.disabled != true).find_map(|row| {
        let config = row.config.unwrap_or_default();
        if row.name.ends_with("/dsh-persona") { Some(config) } else { persona_config(config.rows) }
    })
}

// Written out because `#[serde(untagged)]` buffers its input, which loses the `!!js` tag.
impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Config {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map of options or a list of rows")
    }

    fn visit_map<A: MapAccess<'de>>(self, options: A) -> Result<Self, A::Error> {
        Self::deserialize(MapAccessDeserializer::new(options))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> Result<Self, A::Error> {
        Ok(Self { rows: Vec::deserialize(SeqAccessDeserializer::new(rows))?, ..self })
    }

    fn visit_str<E: de::Error>(self, _expression: &str) -> Result<Self, E> {
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROW: &str = "- name: '@deepseek-ai/dsh-persona'\n";

    #[test]
    fn the_persona_is_found_under_either_key_and_inside_groups() {
        let nested = "\
- name: shell
  disabled: !!js process.platform === 'win32'
  config: !!js ctx.options
- name: '@deepseek-ai/dsh-persona'
  disabled: true
  config: { text: Not this one. }
- name: cordis:group
  group: true
  config:
    - name: '@deepseek-ai/dsh-persona'
      config:
        complete: true
        text: >-
          Be
          brief.
";
        let from_notepad = format!("\u{feff}{ROW}  config: {{ prefix: Be brief. }}").replace('\n', "\r\n");
        for yaml in [nested, &from_notepad] {
            assert_eq!(persona(yaml), Ok(Some("Be brief.".into())));
        }
        assert_eq!(persona("- name: other"), Ok(None));
    }

    #[test]
    fn a_preset_that_cannot_be_followed_says_why() {
        assert!(
            persona(&format!("{ROW}  config:\n    text: !!js process.env.P"))
                .unwrap_err()
                .to_string()
                .contains("code")
        );
        assert!(
            persona(&format!("{ROW}  config: {{ txet: hi }}")).unwrap_err().to_string().contains("no text")
        );
        assert!(persona("- name: [unclosed\n").unwrap_err().to_string().contains("line"));
    }
}
