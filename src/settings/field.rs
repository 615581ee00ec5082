//! One entry of `settings.json`, and how a typed value is checked against it.

use once_cell::sync::Lazy;
use serde::Deserialize;
use serde_json::Value;

use crate::address::Address;
use crate::failure::{Failure, Kind, Result};
use crate::secrets::{Filter, looks_like_key};
use crate::words::{Words, say};

pub static FIELDS: Lazy<Vec<Field>> =
    Lazy::new(|| serde_json::from_str(include_str!("../../settings.json")).expect("settings.json is valid"));

#[derive(Deserialize)]
pub struct Field {
    pub name: String,
    pub example: Value,
    pub default: Value,
    /// Unset, it follows the gateway, and the default holds only for a gateway that says nothing.
    #[serde(default)]
    automatic: bool,
    #[serde(flatten)]
    shape: Shape,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Shape {
    Text,
    Name,
    Names,
    Variable,
    Url,
    Boolean,
    Integer { min: usize, max: usize },
    Choice { choices: Vec<String> },
}

impl Field {
    pub fn read(&self, given: &Value) -> Result<Value> {
        let typed = match given {
            Value::Null => String::new(),
            Value::String(text) => text.trim().to_owned(),
            // JavaScript's whole numbers can arrive as floats.
            Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
            Value::Bool(flag) => flag.to_string(),
            Value::Array(names)
                if matches!(self.shape, Shape::Names) && names.iter().all(Value::is_string) =>
            {
                names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(",")
            }
            Value::Array(_) | Value::Object(_) => return Err(self.refuse(say!("given-collection"))),
        };
        if typed.is_empty() {
            return Ok(if self.automatic { Value::Null } else { self.default.clone() });
        }
        self.shape.read(&typed).ok_or_else(|| match self.shape {
            // Either could hold a secret, so it is not repeated.
            Shape::Variable => self.refuse(say!("given-key")),
            Shape::Url if typed.contains(['@', '?']) => self.refuse(say!("given-private-url")),
            _ => self.refuse(say!("given-value", value = &*Filter::default().mask(&given.to_string()))),
        })
    }

    fn refuse(&self, given: Words) -> Failure {
        let Self { name, example, shape, .. } = self;
        let yaml = example.to_string();
        Failure::new(Kind::Settings, say!("bad-setting", name, expected = shape.expected(), given))
            .help(say!("setting-example", name, yaml = &yaml, typed = example.as_str().unwrap_or(&yaml)))
    }
}

impl Shape {
    fn read(&self, typed: &str) -> Option<Value> {
        match self {
            Self::Text => Some(typed.into()),
            Self::Name => (!typed.contains(char::is_control)).then(|| typed.into()),
            Self::Names => Some(names(typed).join(", ").into()),
            Self::Variable => variable_name(typed).map(Value::from),
            Self::Url => Address::parse(typed).map(|address| address.to_string().into()),
            Self::Boolean => boolean(typed).map(Value::from),
            Self::Integer { min, max } => {
                integer(typed).filter(|n| (min..=max).contains(&n)).map(Value::from)
            }
            Self::Choice { choices } => {
                // YAML 1.1 tools save a bare `off` as `false`.
                let typed = if boolean(typed) == Some(false) { "off" } else { typed };
                choices
                    .iter()
                    .find(|choice| choice.eq_ignore_ascii_case(typed))
                    .map(|choice| choice.as_str().into())
            }
        }
    }

    fn expected(&self) -> Words {
        match self {
            Self::Text => say!("expected-text"),
            Self::Name => say!("expected-name"),
            Self::Names => say!("expected-names"),
            Self::Variable => say!("expected-variable"),
            Self::Url => say!("expected-url"),
            Self::Boolean => say!("expected-boolean"),
            Self::Integer { min, max } => say!("expected-integer", min = *min, max = *max),
            Self::Choice { choices } => say!("expected-choice", choices = choices.join(", ")),
        }
    }
}

fn boolean(typed: &str) -> Option<bool> {
    match typed.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

/// With commas of either width, on lines of their own, or as a list that was typed into a text field.
pub fn names(typed: &str) -> Vec<&str> {
    let list = typed.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(typed);
    let names = list.split(|c: char| ",，、;；".contains(c) || c.is_control());
    names.map(|name| name.trim().trim_matches(['"', '\''])).filter(|name| !name.is_empty()).collect()
}

/// Digits, perhaps grouped in threes.
fn integer(typed: &str) -> Option<usize> {
    let groups: Vec<_> = typed.split([',', '_', ' ']).collect();
    groups[1..].iter().all(|group| group.len() == 3).then(|| groups.concat().parse().ok())?
}

/// `NAME`, also when written as a shell would: `$NAME`, `${NAME}`, `$env:NAME` or `%NAME%`.
fn variable_name(typed: &str) -> Option<&str> {
    let name = typed.trim_start_matches("$env:").trim_matches(['$', '{', '}', '%']);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    let is_name = starts_well && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name && !looks_like_key(name)).then_some(name)
}
