//! Finds the persona among a preset's plugin rows.

use serde_json::Value;

use crate::words::{Words, say};
use crate::yaml;

pub fn persona(composition: &str) -> Result<Option<String>, Words> {
    let rows = yaml::parse(composition)?;
    let is_row = |row: &Value| row["name"].is_string();
    if !rows.is_null() && !rows.as_array().is_some_and(|rows| rows.iter().all(is_row)) {
        return Err(say!("preset-is-not-rows"));
    }
    let Some(config) = persona_config(&rows) else { return Ok(None) };
    // The key was renamed in DSH 0.1.5, so portable presets hold both.
    let persona = if config["text"].is_null() { &config["prefix"] } else { &config["text"] };
    match persona.as_str().map(str::trim) {
        Some(text) if !text.is_empty() => Ok(Some(text.into())),
        _ if yaml::code(persona).is_some() => Err(say!("persona-is-code")),
        _ => Err(say!("persona-is-empty")),
    }
}

/// A group's config is its rows.
fn persona_config(rows: &Value) -> Option<&Value> {
    rows.as_array()?.iter().filter(|row| row["disabled"] != true).find_map(|row| {
        let is_persona = row["name"].as_str()?.ends_with("/dsh-persona");
        if is_persona { Some(&row["config"]) } else { persona_config(&row["config"]) }
    })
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
        for (composition, why) in [
            (&*format!("{ROW}  config:\n    text: !!js process.env.P"), "code"),
            (&format!("{ROW}  config: {{ txet: hi }}"), "no text"),
            ("name: a map", "not a list of rows"),
            ("- name: [unclosed\n", "line"),
        ] {
            assert!(persona(composition).unwrap_err().to_string().contains(why), "{composition}");
        }
    }
}
