//! The plugin's settings. Their names, defaults and bounds are in `settings.json`.

mod field;
pub mod review;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use self::field::FIELDS;
use crate::address::Address;
use crate::failure::{Failure, Kind, Result};
use crate::{paths, text};

pub const NAMESPACE: &str = "tabbit-brain";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    Off,
    Standard,
    Aggressive,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub provider_name: String,
    pub preset_id: String,
    pub agent_provider: String,
    pub agent_model: String,
    pub gateway_url: Address,
    pub gateway_api_key_env: String,
    pub gateway_auto_start: bool,
    pub gateway_warmup: bool,
    pub gateway_start_command: String,
    pub gateway_start_cwd: String,
    #[serde(rename = "gatewayStartTimeoutMs", deserialize_with = "milliseconds")]
    pub gateway_start_timeout: Duration,
    /// In UTF-16 units; `None` when the limit is lifted.
    #[serde(rename = "inputLimitChars", deserialize_with = "unless_zero")]
    pub input_limit: Option<usize>,
    #[serde(rename = "requestTimeoutMs", deserialize_with = "milliseconds")]
    pub request_timeout: Duration,
    pub max_concurrency: usize,
    pub delegation_style: Style,
    diagnostics: bool,
    diagnostics_path: String,
}

impl Settings {
    /// Reads any subset of the settings; the rest keep their defaults.
    pub fn parse(given: &Value) -> Result<Self> {
        let complete = Value::Object(Self::normalize(given)?);
        Ok(serde_json::from_value(complete).expect("settings.json describes every field of `Settings`"))
    }

    /// Every setting, in its plain form: `"19,000"` becomes `19000`, and a blank becomes the default.
    pub fn normalize(given: &Value) -> Result<Map<String, Value>> {
        match given {
            Value::Null => {}
            Value::Object(given) => given.keys().try_for_each(|name| known(name))?,
            _ => {
                let message = format!("The {NAMESPACE} settings must be a map of names to values.");
                return Err(Failure::new(Kind::Settings, message).help("Example: gatewayAutoStart: true"));
            }
        }
        FIELDS.iter().map(|field| Ok((field.name.clone(), field.read(&given[&field.name])?))).collect()
    }

    /// The trace log, when diagnostics are on.
    pub fn trace_log(&self) -> Option<PathBuf> {
        self.diagnostics.then(|| paths::plugin_dir().join(paths::expand(&self.diagnostics_path)))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::parse(&Value::Null).expect("the defaults are valid")
    }
}

/// A misspelt name would otherwise leave the default in force without a word.
fn known(name: &str) -> Result<()> {
    let names = || FIELDS.iter().map(|field| field.name.as_str());
    if names().any(|known| known == name) {
        return Ok(());
    }
    let help = match text::closest(name, names()) {
        Some(meant) => format!("Did you mean {meant}?"),
        None => format!("The settings are {}.", names().collect::<Vec<_>>().join(", ")),
    };
    Err(Failure::new(Kind::Settings, format!("{NAMESPACE} has no setting named {name}.")).help(help))
}

fn milliseconds<'de, D: Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    u64::deserialize(value).map(Duration::from_millis)
}

fn unless_zero<'de, D: Deserializer<'de>>(value: D) -> Result<Option<usize>, D::Error> {
    usize::deserialize(value).map(|limit| (limit > 0).then_some(limit))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(given: &Value) -> String {
        Settings::parse(given).unwrap_err().to_string()
    }

    #[test]
    fn every_example_is_valid() {
        for field in FIELDS.iter() {
            Settings::parse(&json!({ &field.name: field.example })).unwrap();
        }
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        let settings = Settings::parse(&json!({
            "inputLimitChars": "8,000", "gatewayAutoStart": "Yes", "delegationStyle": false,
            "agentModel": " qwen3 ", "presetId": "", "maxConcurrency": null, "requestTimeoutMs": 1500.0,
        }))
        .unwrap();
        assert_eq!(settings.input_limit, Some(8000));
        assert!(settings.gateway_auto_start);
        assert_eq!(settings.delegation_style, Style::Off);
        assert_eq!((&*settings.agent_model, &*settings.preset_id), ("qwen3", "tabbit-brain"));
        assert_eq!((settings.max_concurrency, settings.request_timeout.as_millis()), (4, 1500));
    }

    #[test]
    fn a_bad_value_is_refused_with_its_field_and_an_example() {
        assert_eq!(
            refusal(&json!({ "maxConcurrency": 0 })),
            "The tabbit-brain setting maxConcurrency must be a whole number from 1 to 256, not 0. \
             Example: maxConcurrency: 4"
        );
        assert!(refusal(&json!({ "inputLimitChars": "1,9" })).contains("whole number"));
        assert!(refusal(&json!({ "inputLimitChars": "19.000" })).contains("whole number"));
        assert!(refusal(&json!({ "gatewayURL": "x" })).ends_with("Did you mean gatewayUrl?"));
    }

    #[test]
    fn a_key_pasted_in_place_of_its_name_is_not_repeated() {
        let message = refusal(&json!({ "gatewayApiKeyEnv": "sk-very-secret" }));
        assert!(message.contains("not the key itself") && !message.contains("very-secret"), "{message}");
    }
}
