//! Reading a call's arguments as models really write them.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::failure::{Failure, Kind, Result};
use crate::words::{Words, say};

const MAX_MODELS: usize = 4;

/// The arguments that have not been taken yet.
pub struct Given(Map<String, Value>);

impl Given {
    /// Refuses a parameter that is not among `names`.
    pub fn new(given: Value, names: &[&str]) -> Result<Self> {
        let Value::Object(mut given) = given else { return Err(usage(say!("arguments-not-object"))) };
        given.retain(|_, value| !is_blank(value));
        if let Some(unknown) = given.keys().find(|name| !names.contains(&name.as_str())) {
            let help = format!("Its parameters are {}.", names.join(", "));
            return Err(usage(say!("unknown-parameter", name = unknown)).help(help));
        }
        Ok(Self(given))
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let Some(value) = self.0.remove(name) else { return Ok(None) };
        // Models sometimes send `"true"` for `true`, or a list as the text of its JSON.
        let from_text = || serde_json::from_str(value.as_str()?).ok();
        T::deserialize(&value)
            .or_else(|error| from_text().ok_or(error))
            .map(Some)
            .map_err(|error| usage(say!("wrong-parameter", name, error = error.to_string())))
    }

    pub fn prompt(&mut self) -> Result<String> {
        self.take("prompt")?.ok_or_else(|| usage(say!("no-prompt")))
    }

    pub fn name(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.take::<String>(name)?.map(|text| text.trim().to_owned()))
    }

    /// `"a, b"`, or the same as a list.
    pub fn models(&mut self) -> Result<Vec<String>> {
        models(&self.list("model")?.join(","))
    }

    pub fn list(&mut self, name: &str) -> Result<Vec<String>> {
        let lone = self.0.get(name).and_then(Value::as_str).map(str::to_owned);
        match (self.take(name), lone) {
            (Ok(list), _) => Ok(list.unwrap_or_default()),
            (Err(_), Some(item)) => Ok(vec![item]),
            (Err(wrong), None) => Err(wrong.help("Give a list of strings.")),
        }
    }
}

/// The different names in `a, b`.
pub fn models(typed: &str) -> Result<Vec<String>> {
    let mut models = Vec::new();
    for model in typed.split([',', '，', '、']).map(|model| model.trim().to_owned()) {
        if !model.is_empty() && !models.contains(&model) {
            models.push(model);
        }
        if models.len() > MAX_MODELS {
            return Err(usage(say!("too-many-models", max = MAX_MODELS)).help("Leave some out."));
        }
    }
    Ok(models)
}

/// Some models fill in every parameter, leaving the unwanted ones empty.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn usage(message: impl Into<Words>) -> Failure {
    Failure::new(Kind::Usage, message)
}
