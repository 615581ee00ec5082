//! What a name says about its value. Variables, settings and assignments are all judged here.

use super::{shapes, value};

/// Wherever one of these stands in a name, the name has to do with secrets.
pub const STEMS: [&str; 12] = [
    "key",
    "token",
    "secret",
    "pass",
    "pwd",
    "credential",
    "cookie",
    "webhook",
    "auth",
    "bearer",
    "jwt",
    "session",
];

/// Names that are not one identifier.
pub const PHRASES: [(&str, Secrecy); 5] = [
    ("identified by", Secrecy::Password),
    ("&sig", Secrecy::Key),
    ("密码", Secrecy::Password),
    ("密钥", Secrecy::Key),
    ("令牌", Secrecy::Key),
];

const PASSWORD_ENDINGS: [&str; 5] = ["password", "passwd", "passphrase", "secret", "secretkey"];
const PASSWORD_WORDS: [&str; 3] = ["pass", "pwd", "pw"];

const KEY_ENDINGS: [&str; 7] = ["key", "token", "cookie", "cookies", "credential", "credentials", "auth"];

/// Those endings mean many things, unless one of these comes before or the name is a variable's.
#[rustfmt::skip]
const PURPOSES: [&str; 17] = [
    "access", "account", "admin", "api", "app", "auth", "bearer", "bot", "client", "encryption", "license",
    "master", "private", "refresh", "secret", "session", "signing",
];

/// After one of these, even a variable's key only looks things up or is public.
#[rustfmt::skip]
const OTHER_PURPOSES: [&str; 14] = [
    "cache", "config", "foreign", "idempotency", "object", "partition", "primary", "project", "public",
    "publishable", "range", "routing", "site", "sort",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// `PORT`, `author`, `keyboard`
    None,
    /// `TOKEN_URL`, `sort_key`, `password_hash`: only a generated value is a secret.
    Related,
    /// `GH_TOKEN`, `apiKey`
    Key,
    /// `PGPASSWORD`, `client_secret`: even a plain word may be one.
    Password,
}

pub fn secrecy(name: &str) -> Secrecy {
    const RELATED_PARTS: [&str; 8] =
        ["key", "token", "secret", "passw", "passphrase", "credential", "cookie", "webhook"];
    const RELATED_WORDS: [&str; 9] =
        ["pass", "pwd", "pat", "auth", "authorization", "bearer", "jwt", "dsn", "sessionid"];

    if let Some(&(_, secrecy)) = PHRASES.iter().find(|(phrase, _)| phrase.eq_ignore_ascii_case(name)) {
        return secrecy;
    }
    let words: Vec<_> = value::words(name)
        .filter(|word| !word.starts_with(char::is_numeric))
        .map(str::to_ascii_lowercase)
        .collect();
    let Some(last) = words.last() else { return Secrecy::None };
    let joined = words.concat();
    let is_variable = words.len() > 1 && !name.contains(char::is_lowercase);
    let has_purpose = |before: &str| {
        let is_one_of = |purposes: &[&str]| purposes.iter().any(|purpose| before.ends_with(purpose));
        is_one_of(&PURPOSES) || (is_variable && !is_one_of(&OTHER_PURPOSES))
    };

    if PASSWORD_ENDINGS.iter().any(|ending| joined.ends_with(ending))
        || PASSWORD_WORDS.contains(&last.as_str())
    {
        Secrecy::Password
    } else if KEY_ENDINGS.iter().filter_map(|ending| joined.strip_suffix(ending)).any(has_purpose) {
        Secrecy::Key
    } else if words.iter().any(|word| {
        RELATED_PARTS.iter().any(|part| word.contains(part)) || RELATED_WORDS.contains(&word.as_str())
    }) {
        Secrecy::Related
    } else {
        Secrecy::None
    }
}

/// Whether the name is that of an address with a key in it.
pub fn is_hook(name: &str) -> bool {
    value::words(name)
        .any(|word| ["hook", "webhook", "dsn"].iter().any(|hook| word.eq_ignore_ascii_case(hook)))
}

/// Whether it is a setting that stands among credentials, but also in logs and code.
#[rustfmt::skip]
pub fn is_ordinary_setting(name: &str) -> bool {
    value::words(name).any(|word| matches!(word.to_ascii_lowercase().as_str(),
        "arch" | "branch" | "bucket" | "cluster" | "color" | "database" | "date" | "db" | "dir" | "domain" | "driver"
        | "encoding" | "engine" | "env" | "file" | "format" | "host" | "hostname" | "id" | "image" | "index" | "lang"
        | "level" | "locale" | "location" | "mode" | "model" | "name" | "namespace" | "options" | "path" | "prefix"
        | "profile" | "project" | "public" | "queue" | "region" | "schema" | "stage" | "table" | "tag" | "target"
        | "timeout" | "topic" | "type" | "tz" | "user" | "username" | "version" | "zone"))
}

/// Whether an environment variable may hold a secret, by its name or by the look of its value.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let only_looks_so = matches!(name, "PWD" | "SSH_AUTH_SOCK");
    !only_looks_so
        && (secrecy(name) > Secrecy::None
            || shapes::is_token(value)
            || shapes::url_passwords(value).next().is_some())
}

/// Whether what was typed for the name of a variable is rather the key that belongs in it.
pub fn looks_like_key(typed: &str) -> bool {
    let has_digits = |text: &str| text.matches(char::is_numeric).count() >= 3;
    let is_mixed_case = typed.contains(char::is_lowercase) && typed.contains(char::is_uppercase);
    let is_scrambled = |stretch: &str| value::words(stretch).count() * 5 > stretch.len() * 2;
    shapes::is_token(typed)
        || (typed.len() >= 16 && is_mixed_case && has_digits(typed))
        || typed
            .split('_')
            .any(|stretch| stretch.len() >= 16 && (has_digits(stretch) || is_scrambled(stretch)))
}
