//! A gateway's own account of a failure, in whichever shape it comes, and what the user can do about it.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{LOCATION, RETRY_AFTER};
use serde_json::Value;

use super::Gateway;
use super::network::body_start;
use crate::failure::{Failure, Kind};

const MAX_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_QUOTED_CHARS: usize = 600;

pub const SIGN_IN: &str = "A Tabbit gateway does this when its sign-in has expired: sign in to Tabbit again, \
                           renew the gateway's cookie and restart it.";

#[derive(Debug, Default)]
pub struct Complaint {
    /// `None` inside a reply that began as a success.
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    words: String,
    /// The body's own code and type, such as `492` or `exceed_context_size_error`.
    labels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Tabbit's 492.
    Refused,
    /// Tabbit's 493.
    Outdated,
    Loading,
    Busy,
    Quota,
    TooLong,
    SignIn,
    Key,
    Model,
    Moved,
    Path,
    Other,
}

impl Complaint {
    pub async fn read(response: Response) -> Self {
        let header = |name| response.headers().get(name)?.to_str().ok();
        let status = Some(response.status().as_u16());
        let retry_after = header(RETRY_AFTER).and_then(delay);
        // A sign-in page's query can hold a token.
        let target = header(LOCATION).and_then(|target| target.split('?').next());
        let said = match target.filter(|_| response.status().is_redirection()) {
            Some(target) => Self { words: format!("Redirect to {target}"), ..Self::default() },
            None => Self::parse(&body_start(response, MAX_BYTES, BODY_TIMEOUT).await),
        };
        Self { status, retry_after, ..said }
    }

    pub fn parse(body: &[u8]) -> Self {
        let text = String::from_utf8_lossy(body);
        let json: Value = serde_json::from_str(text.trim().trim_start_matches("data:")).unwrap_or_default();
        let places = [&json["error"], &json["detail"], &json["choices"][0]["error"], &json];
        let words = places
            .iter()
            .flat_map(|&place| [place, &place["message"], &place["msg"]])
            .find_map(|words| words.as_str().filter(|words| !words.trim().is_empty()));
        let labels = places.iter().flat_map(|place| [&place["code"], &place["type"]]);
        let labels = labels.filter(|label| !label.is_null()).map(|label| label.to_string().replace('"', ""));
        // Written out afresh, JSON holds no escapes that could disguise the key.
        let whole = || if json.is_null() { text.to_string() } else { json.to_string() };
        Self { words: words.map_or_else(whole, String::from), labels: labels.collect(), ..Self::default() }
    }

    pub fn is_loading(&self) -> bool {
        self.cause() == Cause::Loading
    }

    pub fn cause(&self) -> Cause {
        let said = format!("{} {}", self.words, self.labels.join(" ")).to_lowercase().replace('_', " ");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let inner = self.labels.iter().find_map(|label| label.parse::<u16>().ok());
        let is = |code| self.status == Some(code) || inner == Some(code);
        let too_long =
            ["context size", "context length", "context window", "too long", "too large", "过长", "太长"];
        let signed_out = ["cookie", "login", "log in", "logged", "sign in", "sign-in", "signed", "登录"];
        match self.status {
            Some(300..400) => Cause::Moved,
            _ if is(492) || names_code(&said, "492") => Cause::Refused,
            _ if is(493) || names_code(&said, "493") => Cause::Outdated,
            _ if says(&["insufficient quota", "insufficient balance"]) || is(402) => Cause::Quota,
            _ if is(429) => Cause::Busy,
            _ if is(503) && says(&["loading"]) && !says(&["error loading", "failed"]) => Cause::Loading,
            _ if is(413) || (says(&too_long) && !says(&["took too long", "taking too long"])) => {
                Cause::TooLong
            }
            _ if says(&signed_out) => Cause::SignIn,
            Some(401 | 403) => Cause::Key,
            // The gateway took our key, so it is Tabbit that refused the gateway's.
            _ if is(401) || is(403) || names_code(&said, "401") => Cause::SignIn,
            Some(400 | 404 | 422) | None
                if says(&["model"]) && says(&["not ", "unknown", "invalid", "unsupported"]) =>
            {
                Cause::Model
            }
            Some(404 | 405) => Cause::Path,
            _ => Cause::Other,
        }
    }
}

/// `Tabbit error 492` names a code; `492 tokens` and `1,492` do not.
fn names_code(said: &str, code: &str) -> bool {
    said.match_indices(code).any(|(at, _)| {
        let (before, after) =
            (said[..at].trim_end_matches([' ', ':', '=', '"', '\\']), &said[at + code.len()..]);
        let introduced = ["code", "error", "status", "http", "tabbit", "错误", "错误码", "[", "("];
        let counts = ["token", "char", "byte", "ms"].iter().any(|unit| after.trim_start().starts_with(unit));
        (before.is_empty() || introduced.iter().any(|word| before.ends_with(word)))
            && !after.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !counts
    })
}

/// `Retry-After`, in seconds or as a date.
fn delay(header: &str) -> Option<Duration> {
    match header.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => httpdate::parse_http_date(header).ok()?.duration_since(SystemTime::now()).ok(),
    }
}

impl Gateway {
    pub(super) fn refused(&self, complaint: &Complaint) -> Failure {
        let code = complaint
            .labels
            .iter()
            .find(|label| label.parse::<u16>().is_ok_and(|code| Some(code) != complaint.status));
        let message = format!(
            "The gateway at {} {}{}{}",
            self.address(),
            complaint.status.map_or("reported an error".into(), |status| format!("answered HTTP {status}")),
            code.map(|code| format!(" (code {code})")).unwrap_or_default(),
            self.quote(&complaint.words),
        );
        let cause = complaint.cause();
        let kind = match cause {
            Cause::Refused | Cause::TooLong => Kind::TooLarge,
            Cause::Key | Cause::Model | Cause::Moved | Cause::Path => Kind::Settings,
            _ => Kind::NoAnswer,
        };
        Failure::new(kind, message).help(self.remedy(cause))
    }

    /// Ends a sentence with the gateway's words: on one line, of bounded length and without the key.
    pub(super) fn quote(&self, words: &str) -> String {
        let words = self.key.redact(words);
        let words =
            words.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        let line = words.collect::<Vec<_>>().join(" ");
        match line.char_indices().nth(MAX_QUOTED_CHARS) {
            _ if line.is_empty() => ".".into(),
            Some((end, _)) => format!(": \"{}…\".", &line[..end]),
            None => format!(": \"{line}\"."),
        }
    }

    fn remedy(&self, cause: Cause) -> String {
        let variable = &self.settings.gateway_api_key_env;
        match cause {
            Cause::Refused => "Code 492 means that the quota is spent, the input is too long or the model is not \
                               allowed. Do not send it again as it is: wait for quota, lower inputLimitChars or \
                               change agentModel."
                .into(),
            Cause::Outdated => "Code 493 means that the gateway's Tabbit version is out of date. Update the gateway.".into(),
            Cause::Loading => "Try again when the model has loaded, or raise gatewayStartTimeoutMs.".into(),
            Cause::Busy => "Try again later, or lower maxConcurrency.".into(),
            Cause::Quota => "Top up the account behind the gateway, or change agentModel.".into(),
            Cause::TooLong => "Send less, and lower inputLimitChars to what this gateway takes.".into(),
            Cause::SignIn => format!("{SIGN_IN} If it is the gateway that wants a key, set {variable}."),
            Cause::Key if self.key.value().is_some() => {
                format!("Correct the key in {variable}, or name another in gatewayApiKeyEnv.")
            }
            Cause::Key => format!("No key was sent. Set {variable}, or name another variable in gatewayApiKeyEnv."),
            Cause::Model => "Set agentModel to a name from `dsh-tabbit-brain models`.".into(),
            Cause::Moved => "The redirect was not followed. If you trust its target, put that in gatewayUrl.".into(),
            Cause::Path => format!("Check that gatewayUrl is an OpenAI-compatible API: {} is expected.", self.address().chat()),
            Cause::Other => "Check the gateway's log, then try again or change agentModel.".into(),
        }
    }
}
