//! The plugin's settings. Their names, defaults and bounds are in `settings.json`.

mod field;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use self::field::FIELDS;
use crate::address::Address;
use crate::failure::{Failure, Kind, Result};
use crate::words::say;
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
    /// For this, the input limit and the concurrency, the value in force comes from `Gateway`.
    pub agent_model: String,
    #[serde(deserialize_with = "names")]
    pub fallback_models: Vec<String>,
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
    #[serde(skip)]
    pub automatic: Automatic,
}

/// Which settings the user has left unset, so that they follow the gateway.
#[derive(Clone, Copy, Debug, Default)]
pub struct Automatic {
    pub model: bool,
    pub input_limit: bool,
    pub concurrency: bool,
}

impl Settings {
    /// Reads any subset of the settings; the rest keep their defaults.
    pub fn parse(given: &Value) -> Result<Self> {
        let plain = Self::normalize(given)?;
        let automatic = Automatic {
            model: plain["agentModel"].is_null(),
            input_limit: plain["inputLimitChars"].is_null(),
            concurrency: plain["maxConcurrency"].is_null(),
        };
        let settings = serde_json::from_value(Self::with_defaults(plain).into());
        Ok(Self { automatic, ..settings.expect("settings.json describes every field of `Settings`") })
    }

    /// Replaces each automatic setting that is unset with its value for an unknown gateway.
    pub fn with_defaults(mut plain: Map<String, Value>) -> Map<String, Value> {
        for field in FIELDS.iter() {
            if plain[&field.name].is_null() {
                plain[&field.name] = field.default.clone();
            }
        }
        plain
    }

    /// Every setting, in its plain form: `"19,000"` becomes `19000`, and a blank becomes the default, or `null` if
    /// the setting is automatic.
    pub fn normalize(given: &Value) -> Result<Map<String, Value>> {
        match given {
            Value::Null => {}
            Value::Object(given) => given.keys().try_for_each(|name| known(name))?,
            _ => {
                return Err(Failure::new(Kind::Settings, say!("settings-not-a-map")).help(say!(
                    "setting-example",
                    name = "gatewayAutoStart",
                    yaml = "true",
                    typed = "gatewayAutoStart: true"
                )));
            }
        }
        FIELDS.iter().map(|field| Ok((field.name.clone(), field.read(&given[&field.name])?))).collect()
    }

    /// `taken` are the names of DSH's other subagent providers.
    pub fn unless_taken(self, taken: &[String]) -> Result<Self> {
        if !taken.contains(&self.provider_name) {
            return Ok(self);
        }
        let message = say!("provider-name-taken", name = self.provider_name);
        Err(Failure::new(Kind::Settings, message).help(say!("choose-provider-name")))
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
        Some(meant) => say!("did-you-mean-setting", name = meant),
        None => say!("the-settings-are", names = names().collect::<Vec<_>>().join(", ")),
    };
    Err(Failure::new(Kind::Settings, say!("unknown-setting", name)).help(help))
}

fn milliseconds<'de, D: Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    u64::deserialize(value).map(Duration::from_millis)
}

fn names<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    String::deserialize(value).map(|list| field::names(&list).into_iter().map(Into::into).collect())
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
    fn writing_the_default_sets_a_setting_and_a_blank_does_not() {
        let given = json!({ "inputLimitChars": 19_000, "maxConcurrency": " " });
        let Automatic { model, input_limit, concurrency } = Settings::parse(&given).unwrap().automatic;
        assert_eq!((model, input_limit, concurrency), (true, false, true));
    }

    #[test]
    fn fallbacks_are_a_list_however_it_is_written() {
        for given in [json!(["a 1", " b"]), json!("a 1,b,"), json!("a 1，b"), json!("['a 1', \"b\"]")] {
            let settings = Settings::parse(&json!({ "fallbackModels": given })).unwrap();
            assert_eq!(settings.fallback_models, ["a 1", "b"], "{given}");
        }
        assert!(Settings::parse(&json!({ "fallbackModels": [] })).unwrap().fallback_models.is_empty());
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
