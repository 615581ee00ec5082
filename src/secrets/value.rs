//! Judging a value by its look: generated, chosen by a person, or no secret at all.

use std::iter;

/// Nothing shorter can be told from ordinary text.
pub const SHORTEST_SECRET: usize = 6;

/// Words that mark a value as made up for a manual or a test.
#[rustfmt::skip]
const EXAMPLE_WORDS: &[&str] = &[
    "bar", "baz", "change", "changeit", "changeme", "dummy", "example", "fake", "foo", "here", "invalid",
    "masked", "mock", "placeholder", "redacted", "replace", "sample", "test", "testing", "todo", "wrong",
    "xxx", "your",
];

/// What people use for a password when it does not matter. All of it occurs in ordinary code.
#[rustfmt::skip]
const STOCK_WORDS: &[&str] = &[
    "access", "admin", "administrator", "anonymous", "anything", "api", "app", "auth", "bearer",
    "clickhouse", "credential", "credentials", "database", "db", "default", "demo", "dev", "develop",
    "developer", "development", "disabled", "docker", "elastic", "elasticsearch", "empty", "enabled",
    "false", "first", "grafana", "guest", "hidden", "id", "include", "key", "keycloak", "laravel",
    "litellm", "lm", "local", "localhost", "mariadb", "master", "minio", "minioadmin", "mongo", "mongodb",
    "my", "mysql", "name", "needed", "new", "no", "none", "not", "null", "old", "ollama", "openai",
    "optional", "oracle", "origin", "pass", "passphrase", "passwd", "password", "postgres", "postgresql",
    "private", "prod", "production", "public", "pw", "pwd", "rabbitmq", "redis", "required", "root", "same",
    "secret", "secure", "some", "staging", "string", "studio", "the", "token", "true", "undefined",
    "unknown", "unused", "user", "username", "value", "wordpress",
];

/// Numbers that programmers put in names: `utf8`, `Base64`, `sha256`, `x509`.
const NUMBERS_IN_NAMES: [&str; 11] =
    ["8", "16", "32", "64", "128", "256", "384", "509", "512", "1024", "25519"];

/// `parseHTTP2_frame` as `parse`, `HTTP`, `2`, `frame`. Only ASCII letters and digits count.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let count =
            |from: usize, class: fn(&u8) -> bool| bytes[from..].iter().take_while(|byte| class(byte)).count();
        let length = match (bytes.first()?.is_ascii_digit(), count(0, u8::is_ascii_uppercase)) {
            (true, _) => count(0, u8::is_ascii_digit),
            (false, capitals @ (0 | 1)) => capitals + count(capitals, u8::is_ascii_lowercase),
            (false, capitals) => {
                capitals - usize::from(bytes.get(capitals).is_some_and(u8::is_ascii_lowercase))
            }
        };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

/// Whether some stretch of it changes between capitals, small letters and digits as no name does, or is long
/// and cannot be read aloud.
pub fn is_random(value: &str) -> bool {
    value.split(|c: char| !c.is_ascii_alphanumeric()).filter(|stretch| stretch.len() >= 8).any(|stretch| {
        let (mut count, mut readable) = (0, 0);
        for word in words(stretch) {
            count += 1;
            readable += if is_readable(word, stretch) { word.len() } else { 0 };
        }
        let is_number = count == 1 && stretch.starts_with(char::is_numeric);
        (count >= 4 && count * 3 > stretch.len())
            || (stretch.len() >= 16 && readable * 2 <= stretch.len() && !is_number)
    })
}

fn is_readable(word: &str, stretch: &str) -> bool {
    let is_vowel = |letter: &u8| b"aeiouy".contains(&letter.to_ascii_lowercase());
    let letters = word.as_bytes();
    let is_abbreviation = word.len() < stretch.len() && !word.contains(char::is_lowercase);
    (3..24).contains(&word.len())
        && !is_abbreviation
        && letters.iter().any(is_vowel)
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// Whether it is long and random enough to be a secret on no other evidence.
pub fn is_generated(value: &str) -> bool {
    value.len() >= 16 && (is_random(value) || is_peppered(value)) && !is_location(value)
}

/// Whether it was drawn from signs as well, as Django's keys and those of password managers are.
fn is_peppered(value: &str) -> bool {
    let signs = ['!', '@', '#', '%', '^', '&', '*', '+', '=', '$'];
    signs.iter().filter(|&&sign| value.contains(sign)).count() >= 3
        && words(value).filter(|word| word.len() <= 2).count() >= 8
        && !value.contains(char::is_whitespace)
}

/// Whether it has what people add to a word to make a password: a number or a sign.
pub fn is_decorated(value: &str) -> bool {
    let is_own_number = |word: &str| word.starts_with(char::is_numeric) && !NUMBERS_IN_NAMES.contains(&word);
    value.contains(char::is_alphabetic)
        && (words(value).any(is_own_number)
            || value.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+', '~']))
}

/// Whether it has the marks of an expression or a template, which a person's password seldom has.
pub fn is_code(value: &str) -> bool {
    value.contains(['[', '{', '(', '\\']) || value.contains(".$") || value.contains("->")
}

/// Whether it runs through part of the alphabet or the digits, as made-up keys and much else do.
pub fn has_alphabet(value: &str) -> bool {
    value.as_bytes().windows(8).any(|run| run.windows(2).all(|pair| pair[0].wrapping_add(1) == pair[1]))
}

/// Whether it calls itself an example, and has no number of its own that says otherwise.
pub fn is_example(value: &str) -> bool {
    let has_own_number =
        words(value).any(|word| word.len() >= 2 && word.starts_with(char::is_numeric) && !is_counting(word));
    let says_so = value.contains("...") || words(value).any(|word| is_listed(word, EXAMPLE_WORDS));
    says_so && !has_own_number && !is_generated(value)
}

/// Whether it is made of stock words alone: `postgres`, `my-secret-key`, `********`.
pub fn is_stock(value: &str) -> bool {
    value.is_ascii()
        && words(value).all(|word| is_listed(word, STOCK_WORDS) || is_listed(word, EXAMPLE_WORDS))
}

/// Whether it is stock words and counting, as tests have it: `pass4321`, `12345678`.
pub fn is_stock_with_counting(value: &str) -> bool {
    value.is_ascii() && words(value).all(|word| is_stock(word) || is_counting(word))
}

fn is_counting(word: &str) -> bool {
    "01234567890 9876543210".contains(word)
}

/// Whether it fills the place of a key where none is needed: `ollama`, `lm-studio`, `not-needed`.
/// A longer phrase of stock words is not found in code, and may be someone's real password.
pub fn is_stand_in(value: &str) -> bool {
    is_stock(value) && (value.len() <= 10 || !value.contains('-') || !value.contains(char::is_alphabetic))
}

pub fn has_stock_word(value: &str) -> bool {
    words(value).any(|word| is_listed(word, STOCK_WORDS))
}

/// Whether it only says where the value will come from: `$NAME`, `${NAME}`, `{{ name }}`, `<name>`, `%s`.
pub fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_:.".contains(c))
            && !(name.contains(char::is_lowercase) && is_decorated(name))
    };
    let is_enclosed = |(open, close)| value.starts_with(open) && value.ends_with(close);
    let looks_so = [('<', '>'), ('{', '}'), ('[', ']'), ('%', '%')].into_iter().any(is_enclosed)
        || ["${", "$(", "{{", "#{", "%(", "<%"].iter().any(|opening| value.contains(opening))
        || value.strip_prefix(['$', '%']).is_some_and(is_name);
    looks_so && !is_peppered(value)
}

/// Whether it is a path or an address. Base64 can start with a slash too, but has capitals and no dot.
pub fn is_location(value: &str) -> bool {
    let is_base64 = value.contains(char::is_uppercase) && !value.contains(['.', '-', '_']);
    value.contains("://")
        || ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.get(1..3) == Some(r":\")
        || (value.starts_with('/') && !(is_base64 && is_random(value)))
}

fn is_listed(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
