//! A check's output, made fit to leave the machine: secrets masked first, and only then cut to its end.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::{env, fs};

use once_cell::sync::Lazy;
use regex::Regex;

use crate::material::PRIVATE_KEY;
use crate::text::units;

const MASK: &str = "[masked]";
const SECRET_WORDS: &str = "secret|token|passw(?:or)?d|passphrase|credential|(?:api|access|private)[_-]?key";

static SECRET_NAME: Lazy<Regex> = Lazy::new(|| regex(&format!("(?i){SECRET_WORDS}|_(?:key|pass|auth|dsn)$")));

/// `NAME=value` and `"name": "value"`, as credential files hold them.
static SETTING: Lazy<Regex> =
    Lazy::new(|| regex(r#"([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))"#));

/// What looks like a secret wherever it came from. The group `keep` is left standing.
static SHAPES: Lazy<[Regex; 7]> = Lazy::new(|| {
    [
        format!(r"(?:{}{})(?s:.*?)(?:-----END[A-Z0-9 ]*-----|\z)", PRIVATE_KEY.as_str(), "\n"),
        r"(?-u:\b)(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AIza)[\w-]*[A-Za-z0-9]{16}[\w-]*".into(),
        r"(?-u:\b)(?:A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)".into(),
        r#"(?<keep>Bearer |(?i:authorization)["']?: *["']?\w+ )[\w.~+/=-]{8,}"#.into(),
        r"(?<keep>://[^\s/:@]*:)[^\s/]+(?<after>@)".into(),
        format!(r#"(?i)(?<keep>(?:{SECRET_WORDS})\w*["']?[ \t]*[=:][ \t]*["'])[^\s"']{{8,}}"#),
        format!(r#"(?i)(?<keep>(?:{SECRET_WORDS}|_key)(?:_\w+)?=|(?:passw(?:or)?d|secret|[_-]token|[_-]key): )[^\s"'=]\S{{5,}}"#),
    ]
    .map(|pattern| regex(&pattern))
});

static COLOUR: Lazy<Regex> = Lazy::new(|| regex(r"\x1B\[[0-9;?]*[A-Za-z]"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub struct Mask {
    /// Longest first, as one may hold another.
    known: Vec<String>,
}

impl Mask {
    /// Learns the secrets that a check could print: those in the environment and in these credential files.
    pub fn learn(files: &[PathBuf]) -> Self {
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let mut known: Vec<_> =
            variables.filter(|(name, _)| SECRET_NAME.is_match(name)).map(|(_, value)| value).collect();
        for text in files.iter().flat_map(fs::read_to_string) {
            for (_, [name, value]) in SETTING.captures_iter(&text).map(|setting| setting.extract()) {
                // Words such as "production" are in these files too, and masking them would hide the error.
                if SECRET_NAME.is_match(name) || value.len() >= 16 || value.contains(char::is_numeric) {
                    known.push(value.into());
                }
            }
            // Some of these files are nothing but the secret.
            known.extend(
                text.lines()
                    .map(str::trim)
                    .filter(|line| !SETTING.is_match(line) && line.len() >= 16)
                    .map(Into::into),
            );
        }
        known.retain(|value| value.len() >= 6);
        known.sort_unstable_by_key(|value| Reverse(value.len()));
        Self { known }
    }

    pub fn apply(&self, text: &str) -> String {
        let text = COLOUR.replace_all(text, "").into_owned();
        let replacement = format!("${{keep}}{MASK}${{after}}");
        let text = self.known.iter().fold(text, |text, secret| text.replace(secret, MASK));
        SHAPES.iter().fold(text, |text, shape| shape.replace_all(&text, &replacement).into_owned())
    }
}

/// The ends of both streams in at most `room` units, so that neither crowds out the other.
pub fn ends([out, err]: [&str; 2], room: usize) -> String {
    let (out, err, room) = (out.trim_end(), err.trim_end(), room.saturating_sub(1));
    let err = tail(err, room - units(out).min(room / 2));
    format!("{}\n{err}", tail(out, room - units(&err))).trim_matches('\n').to_owned()
}

/// The end of a text in at most `room` units, marked if anything is missing.
pub fn tail(text: &str, room: usize) -> String {
    if units(text) <= room {
        return text.into();
    }
    let mut size = 0;
    let fitting = text.char_indices().rev().take_while(|(_, c)| {
        size += c.len_utf16();
        size < room
    });
    fitting.last().map_or_else(String::new, |(start, _)| format!("…{}", &text[start..]))
}

/// The start of a text, marked if anything is missing.
pub fn head(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::seeded;

    #[test]
    fn secrets_are_masked_by_their_shape() {
        let (mask, secret) = (Mask::learn(&[]), "Zq7".repeat(14));
        let key = format!("-----BEGIN {0}-----\n@@\n@@\n-----END {0}-----", "PRIVATE KEY");
        for shape in [
            "sk-@@",
            "ghp_@@",
            "Authorization: Basic @@",
            "pg://me:@@@db",
            "DB_PASSWORD=@@",
            "\"apiKey\": \"@@\"",
            &key,
        ] {
            let masked = mask.apply(&format!("before {} after", shape.replace("@@", &secret)));
            assert!(
                !masked.contains("Zq7") && masked.starts_with("before ") && masked.ends_with(" after"),
                "{masked}"
            );
        }
    }

    #[test]
    fn ordinary_errors_stay_readable() {
        let error =
            "Unexpected token: identifier at http://localhost:3000/a@b\nassert token == expected_token";
        assert_eq!(Mask::learn(&[]).apply(&format!("\x1B[31m{error}\x1B[0m")), error);
    }

    #[test]
    fn a_flood_on_one_stream_does_not_hide_the_other() {
        assert_eq!(ends(["1 failed\n", &"warning ".repeat(500)], 20), "1 failed\n…ng warning");
    }

    proptest::proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_ends_fit_their_room(out in "[a😀\n]{0,40}", err in "[b中]{0,40}", room in 0..100usize) {
            assert!(units(&ends([&out, &err], room)) <= room);
        }
    }
}
