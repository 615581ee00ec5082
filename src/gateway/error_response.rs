//! A gateway's own account of a failure, in whichever shape it comes.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{LOCATION, RETRY_AFTER};
use serde_json::Value;

use super::network::body_start;

const MAX_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct ErrorResponse {
    /// `None` inside a reply that began as a success.
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    pub words: String,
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

impl ErrorResponse {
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
        let text = String::from_utf8_lossy(&body[..body.len().min(MAX_BYTES)]);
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

    /// A numeric code in the body, unless it only repeats the status.
    pub fn code(&self) -> Option<u16> {
        self.labels.iter().filter_map(|label| label.parse().ok()).find(|&code| Some(code) != self.status)
    }

    pub fn is_loading(&self) -> bool {
        self.cause() == Cause::Loading
    }

    pub fn cause(&self) -> Cause {
        let said = format!("{} {}", self.words, self.labels.join(" ")).to_lowercase().replace('_', " ");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
        let is = |code| self.status == Some(code) || self.code() == Some(code);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_found_in_every_shape_of_body() {
        let cases = [
            (502, r#"{"error":{"message":"no","code":492}}"#, Cause::Refused),
            (503, r#"{"error":{"message":"loading","code":"492"}}"#, Cause::Refused),
            (429, r#"{"detail":"Tabbit API error 492: quota"}"#, Cause::Refused),
            (502, r#"{"error":"upstream said {\"code\": 493}"}"#, Cause::Outdated),
            (400, r#"{"error":{"message":"request (492 tokens) exceeds the context size"}}"#, Cause::TooLong),
            (429, "Used 1,492 of 1,500; retry in 492ms", Cause::Busy),
            (429, r#"{"error":{"message":"Pay up","type":"insufficient_quota"}}"#, Cause::Quota),
            (400, r#"{"object":"error","message":"maximum context length is 8192"}"#, Cause::TooLong),
            (504, "The model took too long", Cause::Other),
            (503, "Error loading model", Cause::Other),
            (502, r#"{"error":{"message":"Unauthorized","code":401}}"#, Cause::SignIn),
            (401, r#"{"error":{"message":"Tabbit login required"}}"#, Cause::SignIn),
            (401, "", Cause::Key),
            (404, r#"{"error":"model 'x' not found"}"#, Cause::Model),
            (404, "<h1>Not Found</h1>", Cause::Path),
        ];
        for (status, body, cause) in cases {
            assert_eq!(
                ErrorResponse { status: Some(status), ..ErrorResponse::parse(body.as_bytes()) }.cause(),
                cause,
                "{body}"
            );
        }
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(delay("2"), Some(Duration::from_secs(2)));
        assert!(delay("Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > Duration::from_hours(1));
        assert_eq!([delay("-1"), delay("NaN"), delay("soon")], [None; 3]);
    }
}
