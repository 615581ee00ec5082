//! Wording a failed request: what the gateway did, in its own words where it gave any, and the next step.

use thousands::Separable;

use super::cause::Cause;
use super::endpoint::Endpoint;
use super::error_response::ErrorResponse;
use super::health::Absence;
use super::reply::{Fault, MAX_TEXT_BYTES};
use super::servers::Server;
use crate::failure::{Failure, Kind};
use crate::text::{figure, one_line};

const MAX_QUOTED_CHARS: usize = 600;
/// All of a runaway reply would swamp whoever reads the failure.
const RUNAWAY_SAMPLE_BYTES: usize = 4_000;

const SIGN_IN: &str = "A Tabbit gateway does this when its sign-in has expired: sign in to Tabbit again, \
                       renew the gateway's cookie and restart it.";

const LARGER_CONTEXT: &str = "Send less, or give the model a larger context: OLLAMA_CONTEXT_LENGTH for Ollama, \
                              -c for llama.cpp.";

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
        let failure = match fault {
            Fault::ErrorResponse(response) => self.refused(&response),
            Fault::Unanswered(cause) => self.unreachable(&Absence::Obstructed(cause)),
            Fault::Silent => {
                let ms = self.endpoint.settings.request_timeout.as_millis().separate_with_commas();
                self.failure(Kind::Interrupted, &format!("was silent for {ms} ms."))
                    .help("If the model needs longer to think, raise requestTimeoutMs.")
            }
            Fault::BrokeOff(cause) => {
                let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
                self.failure(Kind::Interrupted, &format!("broke off before the answer was complete{cause}."))
                    .help("Try again. If it happens again, check the gateway's log or change agentModel.")
            }
            Fault::InputCut { tokens } => {
                let what =
                    format!("cut the request to {} tokens, so its answer was discarded.", figure(tokens));
                self.failure(Kind::TooLarge, &what).help(self.remedy(Cause::TooLong))
            }
            Fault::Refusal(words) => self
                .no_answer(&format!("says that the model declined the task{}", self.quote(&words)))
                .help("Reword the task, or change agentModel."),
            Fault::Empty if self.server.counts_tokens() => {
                self.no_answer("gave an empty answer.").help("Try again, or change agentModel.")
            }
            Fault::Empty => {
                self.no_answer("gave an empty answer.").help(format!("{SIGN_IN} Otherwise check agentModel."))
            }
            Fault::OnlyReasoning => self
                .no_answer("gave reasoning but an empty answer.")
                .help("Try again with a smaller task, or change agentModel."),
            Fault::TokenLimit => self
                .failure(Kind::TokenLimit, "stopped at the model's token limit.")
                .help("Ask for a shorter answer, raise the gateway's own limit, or change agentModel."),
            Fault::Stopped(reason) => self
                .no_answer(&format!("ended the answer early, with the finish reason{}", self.quote(&reason)))
                .help("Reword the task, or change agentModel."),
            Fault::Foreign(text) => self
                .no_answer(&format!("sent something that is not a chat completion{}", self.quote(&text)))
                .help("Check that gatewayUrl is an OpenAI-compatible API."),
            Fault::Runaway => {
                partial.truncate(partial.floor_char_boundary(RUNAWAY_SAMPLE_BYTES));
                self.no_answer(&format!(
                    "sent a runaway reply: the limit is {} MiB of text.",
                    MAX_TEXT_BYTES >> 20
                ))
                .help("Ask for a shorter answer, or change agentModel.")
            }
        };
        failure.partial(partial)
    }

    pub fn unreachable(&self, absence: &Absence) -> Failure {
        let address = self.endpoint.address();
        if let Absence::Obstructed(cause) = absence {
            return Failure::new(
                Kind::Unreachable,
                format!("The gateway at {address} cannot be reached: {cause}."),
            )
            .help("Check the scheme, host and port in gatewayUrl, and that the gateway stays up.");
        }
        let remedy = match (
            self.endpoint.settings.gateway_auto_start,
            self.endpoint.settings.gateway_start_command.is_empty(),
        ) {
            (false, true) => "set gatewayAutoStart and gatewayStartCommand",
            (false, false) => "turn on gatewayAutoStart",
            (true, true) => "set gatewayStartCommand",
            (true, false) => "run `dsh-tabbit-brain gateway start`",
        };
        Failure::new(Kind::Unreachable, format!("No gateway is running at {address}."))
            .help(format!("Start it, or {remedy}. If it is elsewhere, change gatewayUrl."))
    }

    pub fn refused(&self, response: &ErrorResponse) -> Failure {
        let how =
            response.status.map_or("reported an error".into(), |status| format!("answered HTTP {status}"));
        let code = response.code().map(|code| format!(" (code {code})")).unwrap_or_default();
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
        let wait = response
            .retry_after
            .map(|wait| format!(" It asks to wait {} s.", wait.as_secs().separate_with_commas()));
        let what = format!("{how}{code}{}{}", self.quote(&response.words), wait.unwrap_or_default());
        self.failure(kind, &what).help(self.remedy(cause))
    }

    fn remedy(&self, cause: Cause) -> String {
        let variable = &self.endpoint.settings.gateway_api_key_env;
        match cause {
            Cause::Declined => {
                "Code 492 means that the quota is spent, the input is too long or the model is \
                               not allowed. Do not send it again as it is: wait for quota, lower \
                               inputLimitChars, change agentModel or set fallbackModels."
                    .into()
            }
            Cause::Outdated => "Code 493 means that the gateway is out of date. Update it.".into(),
            Cause::Loading => "Try again when the model has loaded, or raise gatewayStartTimeoutMs.".into(),
            Cause::Busy => "Try again later, or lower maxConcurrency.".into(),
            Cause::Quota => {
                "Its quota is spent. Wait or top it up, or name other models in fallbackModels.".into()
            }
            Cause::TooLong | Cause::ContextFull if self.server.counts_tokens() => {
                format!("{LARGER_CONTEXT} A lower inputLimitChars makes a split's parts smaller.")
            }
            Cause::TooLong | Cause::ContextFull => {
                "Send less, and lower inputLimitChars to what this gateway takes.".into()
            }
            Cause::SignIn => format!("{SIGN_IN} If it is the gateway that wants a key, set {variable}."),
            Cause::Key if self.endpoint.key.value().is_some() => {
                format!("Correct the key in {variable}, or name another in gatewayApiKeyEnv.")
            }
            Cause::Key => format!("No key was sent. Set {variable}, or name another in gatewayApiKeyEnv."),
            Cause::Model => "Set agentModel to a name from `dsh-tabbit-brain models`.".into(),
            Cause::Moved => "It was not followed. If you trust its target, put that in gatewayUrl.".into(),
            Cause::Path => format!("Check gatewayUrl: requests go to {}.", self.endpoint.address().chat()),
            Cause::Unsupported(_) | Cause::Other => {
                "Check the gateway's log, then try again or change agentModel.".into()
            }
        }
    }

    fn no_answer(&self, what: &str) -> Failure {
        self.failure(Kind::NoAnswer, what)
    }

    fn failure(&self, kind: Kind, what: &str) -> Failure {
        Failure::new(kind, format!("The gateway at {} {what}", self.endpoint.address()))
    }

    /// Ends a sentence with the gateway's words: on one line, of bounded length and without the key.
    fn quote(&self, words: &str) -> String {
        let line = one_line(&self.endpoint.key.redact(words), MAX_QUOTED_CHARS);
        if line.is_empty() { ".".into() } else { format!(": \"{line}\".") }
    }
}
