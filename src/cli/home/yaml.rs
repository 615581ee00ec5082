//! DSH's YAML files as JSON values, read as DSH reads them.

use std::path::Path;
use std::{env, fmt, fs, io};

use once_cell::sync::Lazy;
use regex::Regex;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use serde_saphyr::{NonFiniteFloatPolicy, Tagged};

use crate::failure::{Failure, Kind, Result};
use crate::text::regex;

/// A `!!js` expression becomes a map with this one key.
const CODE: &str = "!!js";

/// `process.env.NAME`, perhaps with `?? 'text'` or `|| 'text'`.
static VARIABLE: Lazy<Regex> = Lazy::new(|| {
    let pattern =
        r#"^process\.env\.(?<name>\w+)(?:\s*(?:\?\?|(?<or>\|\|))\s*['"](?<fallback>[^'"\\]*)['"])?$"#;
    regex(pattern)
});

/// A missing file is an empty one.
pub fn bytes(file: &Path) -> Result<Vec<u8>> {
    match fs::read(file) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Failure::new(Kind::Settings, format!("{} cannot be read: {error}.", file.display()))
                .help("Check its permissions."))
        }
        read => Ok(read.unwrap_or_default()),
    }
}

pub fn read(file: &Path) -> Result<Value> {
    parse(&String::from_utf8_lossy(&bytes(file)?), file)
}

pub fn parse(text: &str, file: &Path) -> Result<Value> {
    if text.contains('\0') {
        return Err(malformed(file, "is not UTF-8 text").help("Save it as UTF-8."));
    }
    let options = serde_saphyr::options! {
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        // A snippet could show a key.
        with_snippet: false,
    };
    let parsed = serde_saphyr::from_str_with_options::<Option<Node>>(text, options);
    let root = parsed.map_err(|error| {
        let reason = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        malformed(file, &format!("is not valid YAML: {reason}"))
            .help("Correct that line. Indent with spaces, and put a path with backslashes in single quotes.")
    })?;
    Ok(root.map(|Node(value)| value).unwrap_or_default())
}

pub fn malformed(file: &Path, flaw: &str) -> Failure {
    Failure::new(Kind::Settings, format!("{} {flaw}.", file.display()))
        .help("Correct it; DSH cannot read it either.")
}

/// The value, or `None` for code that only DSH can run. Reading a variable is all the code that we follow.
pub fn evaluated(value: &Value) -> Option<Value> {
    let Some(code) = value[CODE].as_str() else { return Some(value.clone()) };
    let parts = VARIABLE.captures(code.trim())?;
    let set = env::var(&parts["name"]).ok().filter(|text| parts.name("or").is_none() || !text.is_empty());
    Some(json!(set.or_else(|| Some(parts.name("fallback")?.as_str().into()))))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Value {
        parse(text, Path::new("settings.yaml")).unwrap()
    }

    #[test]
    fn whatever_dsh_reads_is_read() {
        assert_eq!(parsed("\u{feff}a:\r\n  b: off\r\nc:\r\n"), json!({ "a": { "b": "off" }, "c": null }));
        assert_eq!(
            parsed("a: &x [.inf, 1.5, -1]\n7: *x"),
            json!({ "a": [".inf", 1.5, -1], "7": [".inf", 1.5, -1] })
        );
        assert_eq!(parsed("id: 99999999999999999999999"), json!({ "id": "99999999999999999999999" }));
        for empty in ["", "# nothing yet\n", "---\n"] {
            assert_eq!(parsed(empty), Value::Null);
        }
    }

    #[test]
    fn code_is_never_taken_for_text() {
        let row = parsed(
            "- { a: !!js ctx.url, b: !!js process.env.CARGO_PKG_NAME, c: !!js process.env.NOT_SET ?? 'x', d: ctx.url }",
        );
        let values = ["a", "b", "c", "d"].map(|name| evaluated(&row[0][name]));
        assert_eq!(values, [None, Some(json!("dsh-tabbit-brain")), Some(json!("x")), Some(json!("ctx.url"))]);
    }

    #[test]
    fn a_broken_file_is_named_with_its_line_and_not_quoted() {
        let message =
            parse("a: 1\nKEY: \"sk-secret\n", Path::new("keys.yaml")).unwrap_err().message.to_string();
        assert!(message.starts_with("keys.yaml") && message.contains("line 2"), "{message}");
        assert!(!message.contains("secret"), "{message}");
    }
}
