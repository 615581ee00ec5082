//! YAML as a JSON value, read as DSH reads it. Each further type to deserialize would add a copy of the reader.

use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use serde_saphyr::{NonFiniteFloatPolicy, Tagged, UserMessageFormatter};

/// A `!!js` expression becomes a map with this one key.
const CODE: &str = "!!js";

/// An error says where and what, and quotes nothing.
pub fn parse(text: &str) -> Result<Value, String> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        // A snippet could show a key.
        with_snippet: false,
    };
    match serde_saphyr::from_str_with_options::<Option<Node>>(text, options) {
        Ok(root) => Ok(root.map(|Node(value)| value).unwrap_or_default()),
        Err(error) => Err(error.render_with_formatter(&UserMessageFormatter)),
    }
}

/// The expression, if the value is tagged `!!js`.
pub fn code(value: &Value) -> Option<&Value> {
    value.get(CODE)
}

/// Deserializing a `Value` would drop the tags, and take code for text.
struct Node(Value);

struct Untagged(Value);

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(match Tagged::deserialize(deserializer)? {
            Tagged(Untagged(code), Some(tag)) if tag.ends_with("js") => Self(json!({ CODE: code })),
            Tagged(Untagged(value), _) => Self(value),
        })
    }
}

impl<'de> Deserialize<'de> for Untagged {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($visit:ident($scalar:ty)),*) => {$(
        fn $visit<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(scalar.into())
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_u128<E>(self, huge: u128) -> Result<Value, E> {
        Ok(huge.to_string().into())
    }

    fn visit_i128<E>(self, huge: i128) -> Result<Value, E> {
        Ok(huge.to_string().into())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|Node(value)| value))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some((Untagged(key), Node(value))) = entries.next_entry()? {
            map.insert(key.as_str().map_or_else(|| key.to_string(), Into::into), value);
        }
        Ok(map.into())
    }
}
