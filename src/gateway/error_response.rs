//! A gateway's own account of a failure, in whichever shape it comes.

use std::time::{Duration, SystemTime};

use reqwest::Response;
use reqwest::header::{LOCATION, RETRY_AFTER};
use serde_json::Value;

use super::network::body_start;

const MAX_BYTES: usize = 64 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct ErrorResponse {
    /// `None` inside a reply that began as a success.
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
    pub words: String,
    /// The body's own code, type and faulty parameter, such as `492` or `exceed_context_size_error`.
    pub labels: Vec<String>,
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
        let labels = places.iter().flat_map(|place| [&place["code"], &place["type"], &place["param"]]);
        let labels = labels.filter(|label| !label.is_null()).map(|label| label.to_string().replace('"', ""));
        // Written out afresh, JSON holds no escapes that could disguise the key.
        let whole = || if json.is_null() { text.to_string() } else { json.to_string() };
        Self { words: words.map_or_else(whole, String::from), labels: labels.collect(), ..Self::default() }
    }

    /// A numeric code in the body, unless it only repeats the status.
    pub fn code(&self) -> Option<u16> {
        self.labels.iter().filter_map(|label| label.parse().ok()).find(|&code| Some(code) != self.status)
    }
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
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(delay("2"), Some(Duration::from_secs(2)));
        assert!(delay("Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > Duration::from_hours(1));
        assert_eq!([delay("-1"), delay("NaN"), delay("soon")], [None; 3]);
    }
}
