//! DSH's YAML files as JSON values, read as DSH reads them.

use std::path::Path;
use std::{env, fs, io};

use once_cell::sync::Lazy;
use regex::Regex;
use serde_json::{Value, json};

use crate::failure::{Failure, Kind, Result};
use crate::text::regex;
use crate::yaml::code;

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
    crate::yaml::parse(text).map_err(|reason| {
        malformed(file, &format!("is not valid YAML: {reason}"))
            .help("Correct that line. Indent with spaces, and put a path with backslashes in single quotes.")
    })
}

pub fn malformed(file: &Path, flaw: &str) -> Failure {
    Failure::new(Kind::Settings, format!("{} {flaw}.", file.display()))
        .help("Correct it; DSH cannot read it either.")
}

/// The value, or `None` for code that only DSH can run. Reading a variable is all the code that we follow.
pub fn evaluated(value: &Value) -> Option<Value> {
    let Some(code) = code(value).and_then(Value::as_str) else { return Some(value.clone()) };
    let parts = VARIABLE.captures(code.trim())?;
    let set = env::var(&parts["name"]).ok().filter(|text| parts.name("or").is_none() || !text.is_empty());
    Some(json!(set.or_else(|| Some(parts.name("fallback")?.as_str().into()))))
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
