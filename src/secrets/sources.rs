//! The values that we can know: DSH's credentials, the environment's secrets, and credential files.

use std::collections::HashSet;
use std::env;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::known::Known;
use super::names::{Secrecy, is_hook, is_ordinary_setting, is_secret_variable, secrecy};
use super::{shapes, value};
use crate::paths;

const MAX_FILE_BYTES: u64 = 1 << 20;
const SHORTEST_PLAIN_PASSWORD: usize = 8;
const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The environment, and the three files that DSH takes credentials from.
pub fn add_personal(known: &mut Known) {
    let variables: Vec<_> = env::vars_os().collect();
    let variables = variables.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)));
    let (secret, public): (Vec<_>, Vec<_>) =
        variables.partition(|(name, value)| is_secret_variable(name, value));
    let mut settings: Vec<_> = public.into_iter().map(|(_, value)| (Secrecy::None, value)).collect();
    for (name, value) in secret {
        add_hook(known, name, value);
        settings.push((secrecy(name), value));
        settings.extend(shaped(value));
    }
    add_settings(known, &settings);

    let home = paths::dsh_home();
    if let Some(store) = read(&home.join(".credentials.yaml")) {
        add_text(known, &store, secrecy_in_store);
    }
    add_file(known, &home.join(".env"));
    add_file(known, Path::new(".env"));
}

pub fn add_file(known: &mut Known, file: &Path) {
    let Some(text) = read(file) else { return };
    add_text(known, &text, secrecy_among_credentials);

    let name = file.file_name().unwrap_or_default();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let password = if name == ".pgpass" {
            line.splitn(5, ':').nth(4)
        } else if name == ".netrc" || name == "_netrc" {
            line.split_whitespace().skip_while(|&word| word != "password").nth(1)
        } else {
            // The file is the secret, as with `master.key`.
            (line == text.trim() && !line.contains([' ', '=', ':'])).then_some(line)
        };
        add_value(known, password.unwrap_or_default());
    }
}

/// Adds a value that is a credential for certain, unless it is a stand-in such as `ollama`.
pub fn add_credential(known: &mut Known, secret: &str) {
    for line in secret.lines().map(str::trim).filter(|line| !line.starts_with("-----")) {
        let line = line.strip_prefix("Bearer ").unwrap_or(line);
        if !value::is_stand_in(line) {
            known.add(line);
            known.add(&utf8_percent_encode(line, URL_RESERVED).to_string());
            known.add(&line.replace('\\', r"\\").replace('"', r#"\""#));
        }
    }
}

/// Adds a value that stands where a secret would, unless it is a short word or only points to one.
fn add_value(known: &mut Known, value: &str) {
    let is_short_word = value.len() < SHORTEST_PLAIN_PASSWORD && !value::is_decorated(value);
    if !is_short_word && !value::is_reference(value) && !value::is_location(value) {
        add_credential(known, value);
    }
}

/// In a `.env`, a value that looks like a password needs no telling name.
fn secrecy_among_credentials(name: &str, value: &str) -> Secrecy {
    let is_variable = !name.is_empty() && !name.contains(char::is_lowercase);
    let is_password_like = value.len() >= SHORTEST_PLAIN_PASSWORD
        && !value.contains([' ', '.', '/', ':', ','])
        && value::is_decorated(value);
    if is_variable && is_password_like && !is_ordinary_setting(name) {
        Secrecy::Password
    } else {
        secrecy(name)
    }
}

/// DSH names each credential as a variable. Newer releases keep records beside them.
fn secrecy_in_store(name: &str, _value: &str) -> Secrecy {
    if name.contains(char::is_lowercase) { secrecy(name) } else { Secrecy::Password }
}

fn add_text(known: &mut Known, text: &str, judge: fn(&str, &str) -> Secrecy) {
    let mut settings: Vec<_> = shaped(text).collect();
    for (name, value) in text.lines().flat_map(settings_in) {
        add_hook(known, name, value);
        settings.push((judge(name, value), value));
    }
    add_settings(known, &settings);
    // A certificate is as random as a key, and is public.
    if !text.contains("-----BEGIN CERTIFICATE") {
        let words = text.split(|c: char| c.is_whitespace() || "\"'`,;:=\\".contains(c));
        for word in words {
            // Of an address, only a key within it is secret.
            let parts = word.split(|c| word.starts_with("//") && "/?&@.".contains(c));
            parts.filter(|part| value::is_generated(part)).for_each(|part| known.add(part));
        }
    }
}

/// The path of a hook's address is its key.
fn add_hook(known: &mut Known, name: &str, address: &str) {
    if let Some((_, rest)) = address.split_once("://")
        && let Some(path) = rest.find('/').map(|start| &rest[start..])
        && is_hook(name)
        && value::is_decorated(path)
    {
        known.add(path);
    }
}

/// What would be masked where it stands. Once known, it is also found alone or shortened.
fn shaped(text: &str) -> impl Iterator<Item = (Secrecy, &str)> {
    let found = shapes::find(text).into_iter().map(|finding| &text[finding.range]);
    found.chain(shapes::url_passwords(text)).map(|secret| (Secrecy::Password, secret))
}

fn add_settings(known: &mut Known, settings: &[(Secrecy, &str)]) {
    // A plain word that also names the user or the database is all over the project.
    let public: HashSet<_> =
        settings.iter().filter(|(secrecy, _)| *secrecy == Secrecy::None).map(|(_, value)| *value).collect();
    for &(secrecy, value) in settings {
        let is_secret = match secrecy {
            Secrecy::None => false,
            Secrecy::Related => value::is_generated(value),
            Secrecy::Key | Secrecy::Password => !public.contains(value) || value::is_decorated(value),
        };
        if is_secret {
            add_value(known, value);
            add_value(known, &percent_decode_str(value).decode_utf8_lossy());
        }
    }
}

/// The names and values on a line of a `.env`, INI, YAML, TOML or JSON file. Those commented out count too.
fn settings_in(line: &str) -> Vec<(&str, &str)> {
    let mut settings = Vec::new();
    let mut rest = line;
    while let Some((before, after)) = rest.split_once(['=', ':']) {
        let before = before.trim_end_matches([' ', '\t', '"', '\'']);
        let name =
            before.rsplit(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).next().unwrap_or_default();
        let after = after.trim_start();
        if let Some(value) = quoted(after) {
            settings.push((name, value));
            rest = &after[1 + value.len()..];
        } else if line.starts_with('{') || name.is_empty() {
            // More may follow a number in JSON, or the address that starts a line of `.npmrc`.
            rest = after;
        } else {
            settings.push((name, after.split(" #").next().unwrap_or_default().trim_end()));
            break;
        }
    }
    settings
}

/// The content of the string literal that `text` starts with.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let mut escaped = false;
    let end = text[1..].find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped && quote == '"';
        closes
    })?;
    Some(&text[1..=end])
}

/// A file that cannot be read by us cannot be printed by a check either.
fn read(file: &Path) -> Option<String> {
    // Opening a pipe, which is how some vaults serve a `.env`, would wait for its writer.
    if !file.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(File::open(file).ok()?.take(MAX_FILE_BYTES)).read_to_end(&mut bytes).ok()?;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into())
}
