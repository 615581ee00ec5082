//! Wording a failed request: what the gateway did, in its own words where it gave any, and the next step.

use super::cause::Cause;
use super::endpoint::Endpoint;
use super::error_response::ErrorResponse;
use super::health::Absence;
use super::reply::{Fault, MAX_TEXT_BYTES};
use super::servers::Server;
use crate::failure::{Failure, Kind};
use crate::text::one_line;
use crate::words::{Words, say};

const MAX_QUOTED_CHARS: usize = 600;
/// All of a runaway reply would swamp whoever reads the failure.
const RUNAWAY_SAMPLE_BYTES: usize = 4_000;

pub struct Explainer<'a> {
    endpoint: &'a Endpoint,
    server: &'static Server,
}

impl<'a> Explainer<'a> {
    pub fn new(endpoint: &'a Endpoint, server: &'static Server) -> Self {
        Self { endpoint, server }
    }

    pub fn fault(&self, fault: Fault, partial: &str) -> Failure {
        let mut partial = self.endpoint.key.redact(partial);
        let url = self.url();
        let no_answer = |message, help: Words| Failure::new(Kind::NoAnswer, message).help(help);
        let failure = match fault {
            Fault::ErrorResponse(response) => self.refused(&response),
            Fault::Unanswered(cause) => self.unreachable(&Absence::Obstructed(cause)),
            Fault::Silent => {
                let silent = say!("gateway-silent", url, ms = self.endpoint.settings.request_timeout);
                Failure::new(Kind::Interrupted, silent).help(say!("raise-timeout"))
            }
            Fault::BrokeOff(cause) => {
                let cause = cause.map(|cause| format!(" ({cause})"));
                Failure::new(Kind::Interrupted, say!("gateway-broke-off", url, cause))
                    .help(say!("retry-or-check-log"))
            }
            Fault::InputCut { tokens } => {
                Failure::new(Kind::TooLarge, say!("gateway-cut-input", url, tokens))
                    .help(self.remedy(Cause::TooLong))
            }
            Fault::Refusal(words) => {
                no_answer(say!("model-declined", url, said = self.quote(&words)), say!("reword-task"))
            }
            Fault::Empty if self.server.counts_tokens() => {
                no_answer(say!("gateway-empty", url), say!("retry-or-change-model"))
            }
            Fault::Empty => no_answer(say!("gateway-empty", url), say!("sign-in-or-check-model")),
            Fault::OnlyReasoning => no_answer(say!("gateway-only-reasoning", url), say!("retry-smaller")),
            Fault::TokenLimit => Failure::new(Kind::TokenLimit, say!("gateway-token-limit", url))
                .help(say!("ask-shorter-or-raise-limit")),
            Fault::Stopped(reason) => {
                no_answer(say!("gateway-stopped-early", url, said = self.quote(&reason)), say!("reword-task"))
            }
            Fault::Foreign(text) => {
                no_answer(say!("gateway-foreign", url, said = self.quote(&text)), say!("check-api"))
            }
            Fault::Runaway => {
                partial.truncate(partial.floor_char_boundary(RUNAWAY_SAMPLE_BYTES));
                no_answer(say!("gateway-runaway", url, mebibytes = MAX_TEXT_BYTES >> 20), say!("ask-shorter"))
            }
        };
        failure.partial(partial)
    }

    pub fn unreachable(&self, absence: &Absence) -> Failure {
        let (url, settings) = (self.url(), &self.endpoint.settings);
        if let Absence::Obstructed(cause) = absence {
            return Failure::new(Kind::Unreachable, say!("gateway-obstructed", url, cause))
                .help(say!("check-address"));
        }
        let remedy = match (settings.gateway_auto_start, settings.gateway_start_command.is_empty()) {
            (false, true) => say!("remedy-set-both"),
            (false, false) => say!("remedy-turn-on"),
            (true, true) => say!("remedy-set-command"),
            (true, false) => say!("remedy-launch"),
        };
        Failure::new(Kind::Unreachable, say!("no-gateway", url)).help(say!("start-gateway", remedy))
    }

    pub fn refused(&self, response: &ErrorResponse) -> Failure {
        let cause = response.cause();
        let kind = match cause {
            Cause::TooLong | Cause::ContextFull => Kind::TooLarge,
            Cause::Declined => Kind::Declined,
            Cause::Quota => Kind::QuotaSpent,
            Cause::Model => Kind::ModelUnavailable,
            Cause::Busy | Cause::Loading => Kind::Busy,
            Cause::Other if response.status.is_none_or(|status| status >= 500) => Kind::Interrupted,
            Cause::Key => Kind::Key,
            Cause::Moved | Cause::Path => Kind::Settings,
            _ => Kind::NoAnswer,
        };
        let (url, said) = (self.url(), self.quote(&response.words));
        let code = response.code().map(|code| say!("error-code", code = code.to_string()));
        let message = match response.status {
            Some(status) => say!("gateway-answered", url, status = status.to_string(), code, said),
            None => say!("gateway-reported", url, code, said),
        };
        let seconds = response.retry_after.and_then(|wait| usize::try_from(wait.as_secs()).ok());
        let wait = seconds.map(|seconds| say!("asks-to-wait", seconds));
        Failure::new(kind, message).and(wait).help(self.remedy(cause))
    }

    fn remedy(&self, cause: Cause) -> Words {
        let key = say!("key-place", name = &self.endpoint.settings.gateway_api_key_env);
        match cause {
            Cause::Declined => say!("remedy-declined"),
            Cause::Outdated => say!("remedy-outdated"),
            Cause::Loading => say!("remedy-loading"),
            Cause::Busy => say!("remedy-busy"),
            Cause::Quota => say!("remedy-quota"),
            Cause::TooLong | Cause::ContextFull if self.server.counts_tokens() => say!("remedy-context"),
            Cause::TooLong | Cause::ContextFull => say!("remedy-too-long"),
            Cause::SignIn => say!("remedy-sign-in", key),
            Cause::Key if self.endpoint.key.value().is_some() => say!("remedy-wrong-key", key),
            Cause::Key => say!("remedy-no-key", key),
            Cause::Model => say!("remedy-model"),
            Cause::Moved => say!("remedy-moved"),
            Cause::Path => say!("remedy-path", url = self.endpoint.address().chat().as_str()),
            Cause::Unsupported(_) | Cause::Other => say!("remedy-other"),
        }
    }

    fn url(&self) -> String {
        self.endpoint.address().to_string()
    }

    /// Ends a sentence with the gateway's words: on one line, of bounded length and without the key.
    fn quote(&self, words: &str) -> Words {
        let words = one_line(&self.endpoint.key.redact(words), MAX_QUOTED_CHARS);
        if words.is_empty() { say!("said-nothing") } else { say!("said", words) }
    }
}
