//! Why a gateway refused a request.
//!
//! Codes, types and statuses count first. Words count only as whole phrases that name their subject, so that an
//! error which merely mentions a model or a size gets no advice about one.

use std::time::Duration;

use once_cell::sync::Lazy;
use regex::Regex;

use super::error_response::ErrorResponse;
use super::request::Feature;
use crate::text::regex;

/// A rate limit that lasts longer than this is a quota.
const LONGEST_RATE_LIMIT: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Tabbit's 492.
    Declined,
    /// Tabbit's 493.
    Outdated,
    Loading,
    Busy,
    Quota,
    TooLong,
    /// The context ran out during the work, perhaps because other requests share it.
    ContextFull,
    Unsupported(Feature),
    SignIn,
    Key,
    Model,
    Moved,
    Path,
    Other,
}

type Phrases = Lazy<Regex>;

/// Phrases are matched in lower case, with spaces for underscores.
fn any_of(phrases: &[&str]) -> Regex {
    regex(&phrases.join("|"))
}

static QUOTA: Phrases = Lazy::new(|| {
    any_of(&[
        "insufficient (user )?(quota|balance|credits?|funds)",
        "(quota|budget|credits?|(daily|weekly|monthly|usage) limit) (is |has been |was )?(exceeded|exhausted|spent|reached|used up)",
        "(exceeded|exhausted|reached|out of) (your |the )?(current |daily |free )?(quota|credits|usage limit)",
        "credit balance is too low",
        "(额度|配额|余额|次数)已?(不足|用完|用尽|耗尽)",
    ])
});
static PER_MINUTE: Phrases = Lazy::new(|| any_of(&["per[ -](min|second)", "[rt]pm"]));
static CONTEXT_FULL: Phrases = Lazy::new(|| any_of(&["context size has been exceeded", "kv cache"]));
static TOO_LONG: Phrases = Lazy::new(|| {
    any_of(&[
        "(exceed|maximum|longer than|greater than|overflow)[^.]{0,40}context (size|length|window)",
        "context (size|length|window)[^.]{0,20}(exceed|overflow)",
        "(input|prompt|messages?|request|content|text|payload|body|entity) (is |are |was )?too (long|large)",
        "(输入|内容|消息|文本|请求).{0,4}(过长|太长)",
    ])
});
static SIGNED_OUT: Phrases = Lazy::new(|| {
    any_of(&[
        "cookie",
        r"(?-u:\b)((log|sign)[ -]?in|(logged|signed)[ -](in|out))(?-u:\b)",
        "session (has )?expired",
        "登录",
    ])
});
static NO_MODEL: Phrases = Lazy::new(|| {
    any_of(&[
        r#"(^|the |[:.] )model:?( ["'`]?[^ ]+( [^ ]+)??["'`]?)?? (is |was )?(not (found|available|supported|allowed|loaded)|does not exist|unavailable)"#,
        "model (not (found|available)|unavailable)",
        "(unknown|invalid|unsupported|no such|not a valid) model($|[:.,]| (name|id)| [\"'`]| [^ ]+$)",
        "(no|not have) access to (the |this )?model",
        "no (available channels?|endpoints found|healthy deployments)",
        "模型.{0,40}(不存在|不可用|无可用渠道)",
    ])
});
static NO_SYSTEM_ROLE: Phrases = Lazy::new(|| {
    any_of(&[
        "(system|developer).? (role|message|prompt|instruction)s? (is |are )?(not |un)(supported|allowed|enabled)",
        "(not support|unsupported|invalid|unknown)[^.]{0,30}(role[^.]{0,12}system|system.? (role|message|prompt)|'system')",
        "role.{0,4}system.{0,6}(not |un)(supported|allowed)",
        "roles must alternate|only user and assistant roles",
    ])
});
static NO_STREAMING: Phrases = Lazy::new(|| {
    any_of(&[
        "stream(ing)?.? (is )?(not |un)supported",
        "(not support|unsupported (parameter|value):?) .?stream",
    ])
});
static CODE: Phrases = Lazy::new(|| {
    regex(r#"(?:^|code|error|status|http|tabbit|错误码?|[\[(])[ :="\\]*([0-9]{3})( ?[0-9a-z]*)"#)
});

impl ErrorResponse {
    pub fn cause(&self) -> Cause {
        let said = format!("{}. {}", self.words, self.labels.join(". ")).to_lowercase().replace('_', " ");
        let said = said.trim_end_matches(['.', ' ']);
        let says = |phrases: &Phrases| phrases.is_match(said);
        let is = |code| self.status == Some(code) || self.code() == Some(code);
        let is_invalid = is(400) || is(422);
        let is_rate_limit =
            self.retry_after.map_or_else(|| says(&PER_MINUTE), |wait| wait <= LONGEST_RATE_LIMIT);
        match self.status {
            Some(300..=399) => Cause::Moved,
            _ if is(492) || names_code(said, "492") => {
                if says(&TOO_LONG) && !said.contains("quota") {
                    Cause::TooLong
                } else {
                    Cause::Declined
                }
            }
            _ if is(493) || names_code(said, "493") => Cause::Outdated,
            _ if is(402) || self.labels.iter().any(|label| label == "insufficient_quota") => Cause::Quota,
            _ if says(&QUOTA) && !is_rate_limit => Cause::Quota,
            _ if is(429) && self.retry_after.is_some() && !is_rate_limit => Cause::Quota,
            _ if is(429) || is(529) => Cause::Busy,
            _ if is(503) && is_loading(said) => Cause::Loading,
            _ if says(&CONTEXT_FULL) => Cause::ContextFull,
            _ if is(413) || says(&TOO_LONG) => Cause::TooLong,
            _ if is_invalid && let Some(feature) = unsupported_option(said) => Cause::Unsupported(feature),
            // A chat template that raises an error is a 500.
            _ if says(&NO_SYSTEM_ROLE) => Cause::Unsupported(Feature::SystemRole),
            _ if says(&NO_MODEL) => Cause::Model,
            _ if !is_invalid && says(&SIGNED_OUT) => Cause::SignIn,
            Some(401 | 403) => Cause::Key,
            // The gateway took our key, so it is Tabbit that refused the gateway's.
            _ if is(401) || is(403) || names_code(said, "401") => Cause::SignIn,
            Some(404 | 405) => Cause::Path,
            Some(500..) if self.retry_after.is_some() => Cause::Busy,
            _ if is(503) && (said.contains("busy") || said.contains("overloaded")) => Cause::Busy,
            _ => Cause::Other,
        }
    }
}

fn is_loading(said: &str) -> bool {
    said.contains("loading") && !said.contains("error loading") && !said.contains("failed")
}

/// An invalid request that names one of our options is invalid because of it.
fn unsupported_option(said: &str) -> Option<Feature> {
    if said.contains("stream options") || said.contains("include usage") {
        Some(Feature::StreamOptions)
    } else if said.contains("max completion tokens") {
        Some(Feature::MaxTokens)
    } else if NO_STREAMING.is_match(said) {
        Some(Feature::Streaming)
    } else {
        // The only field of ours that is not as old as the API.
        said.contains("extra inputs").then_some(Feature::StreamOptions)
    }
}

/// `Tabbit error 492` names a code; `492 tokens` and `1,492` do not.
fn names_code(said: &str, code: &str) -> bool {
    CODE.captures_iter(said).any(|found| {
        let (_, [number, after]) = found.extract();
        let counts = ["token", "char", "byte", "ms"].iter().any(|unit| after.trim_start().starts_with(unit));
        number == code && (after.is_empty() || after.starts_with(' ')) && !counts
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_found_in_every_shape_of_body() {
        let options = Cause::Unsupported(Feature::StreamOptions);
        let role = Cause::Unsupported(Feature::SystemRole);
        let cases = [
            (502, r#"{"error":{"message":"no","code":492}}"#, Cause::Declined),
            (503, r#"{"error":{"message":"loading","code":"492"}}"#, Cause::Declined),
            (429, r#"{"detail":"Tabbit API error 492: quota"}"#, Cause::Declined),
            (502, r#"{"error":{"message":"Input is too long","code":492}}"#, Cause::TooLong),
            (502, r#"{"error":"upstream said {\"code\": 493}"}"#, Cause::Outdated),
            (400, r#"{"error":{"message":"request (492 tokens) exceeds the context size"}}"#, Cause::TooLong),
            (400, r#"{"object":"error","message":"maximum context length is 8192"}"#, Cause::TooLong),
            (400, r#"{"error":{"message":"No.","code":"context_length_exceeded"}}"#, Cause::TooLong),
            (500, "Context size has been exceeded.", Cause::ContextFull),
            (429, "Used 1,492 of 1,500; retry in 492ms", Cause::Busy),
            (429, "Quota exceeded for requests per minute", Cause::Busy),
            (503, "server busy, please try again", Cause::Busy),
            (429, r#"{"error":{"message":"Pay up","type":"insufficient_quota"}}"#, Cause::Quota),
            (403, "今日额度已用完", Cause::Quota),
            (502, r#"{"error":{"message":"Unauthorized","code":401}}"#, Cause::SignIn),
            (401, r#"{"error":{"message":"Tabbit login required"}}"#, Cause::SignIn),
            (401, "", Cause::Key),
            (404, r#"{"error":"model 'x' not found"}"#, Cause::Model),
            (404, "The model `gpt 9` does not exist or you do not have access to it.", Cause::Model),
            (400, r#"{"error":{"message":"No.","code":"model_not_found"}}"#, Cause::Model),
            (400, "Invalid model name passed in model=x", Cause::Model),
            (400, "Unknown model x", Cause::Model),
            (404, "<h1>Not Found</h1>", Cause::Path),
            (422, r#"{"detail":[{"loc":["body","stream_options"],"msg":"Not permitted"}]}"#, options),
            (400, r#"{"error":{"message":"Unknown parameter.","param":"stream_options"}}"#, options),
            (400, "System role not supported", role),
            (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model.", role),
            (500, "Conversation roles must alternate user/assistant", role),
        ];
        for (status, body, cause) in cases {
            assert_eq!(cause_of(status, body), cause, "{body}");
        }
    }

    #[test]
    fn words_that_only_come_up_are_no_cause() {
        let cases = [
            (504, "The model took too long"),
            (503, "Error loading model"),
            (400, "This model does not support images"),
            (400, "temperature is not valid for this model"),
            (400, "Sampling with this model is not supported"),
            (400, "Invalid model output was produced"),
            (400, "The tool name is too long"),
            (500, "The error has been logged; expected an unsigned integer"),
            (500, "Could not reach the quota service"),
        ];
        for (status, body) in cases {
            assert_eq!(cause_of(status, body), Cause::Other, "{body}");
        }
    }

    fn cause_of(status: u16, body: &str) -> Cause {
        ErrorResponse { status: Some(status), ..ErrorResponse::parse(body.as_bytes()) }.cause()
    }
}
