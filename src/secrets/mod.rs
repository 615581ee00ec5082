//! The one filter for all that goes to a model or a log.

mod files;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

pub use files::{PRIVATE_KEY, is_credential};
use once_cell::sync::Lazy;
use regex::Regex;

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

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A placeholder that stands for none of the file's own secrets: it was altered, or copied from elsewhere.
#[derive(Debug, PartialEq, Eq)]
pub struct UnknownPlaceholder(pub String);

/// Masks the texts of one call. Clones share their count.
#[derive(Clone, Default)]
pub struct Filter {
    /// Longest first, as one may hold another.
    known: Arc<[String]>,
    masked: Arc<AtomicUsize>,
}

impl Filter {
    /// Knows `credentials`, the environment's secrets and those in the workspace's credential files.
    pub fn new(workspace: Option<&Path>, credentials: &[String]) -> Self {
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let mut known = credentials.to_vec();
        known.extend(variables.filter(|(name, _)| SECRET_NAME.is_match(name)).map(|(_, value)| value));
        let files = workspace.into_iter().flat_map(fs::read_dir).flatten().flatten().map(|file| file.path());
        for text in files.filter(|file| is_credential(file)).flat_map(fs::read_to_string) {
            for (_, [name, value]) in SETTING.captures_iter(&text).map(|setting| setting.extract()) {
                // Words such as "production" are in these files too, and masking them would hide the error.
                if SECRET_NAME.is_match(name) || value.len() >= 16 || value.contains(char::is_numeric) {
                    known.push(value.into());
                }
            }
        }
        known.retain(|value| value.len() >= 6);
        known.sort_unstable_by_key(|value| Reverse(value.len()));
        Self { known: known.into(), masked: Arc::default() }
    }

    /// The text with a placeholder for each secret. Masking it again changes nothing.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let replacement = format!("${{keep}}{MASK}${{after}}");
        let masked = self.known.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK));
        let masked = SHAPES.iter().fold(masked, |text, shape| shape.replace_all(&text, &replacement).into());
        let added = masked.matches(MASK).count().saturating_sub(text.matches(MASK).count());
        self.masked.fetch_add(added, Ordering::Relaxed);
        masked.into()
    }

    /// `edited`, which a model wrote after reading `mask(original)`, with the secrets of `original` put back.
    pub fn restore(&self, edited: &str, original: &str) -> Result<String, UnknownPlaceholder> {
        if edited == self.mask(original) {
            return Ok(original.into());
        }
        if edited.matches(MASK).count() > original.matches(MASK).count() {
            return Err(UnknownPlaceholder(MASK.into()));
        }
        Ok(edited.into())
    }

    /// How many secrets have been masked so far.
    pub fn masked(&self) -> usize {
        self.masked.load(Ordering::Relaxed)
    }
}
