//! What the host reads out of DSH's messages and logs.

use napi_derive::napi;

use crate::dsh::history;
use crate::engine::route::RouteOverride;

#[napi(object)]
pub struct ChildMessage {
    pub id: String,
    pub source: String,
    pub text: String,
    pub attachments: u32,
}

#[napi(discriminant_case = "camelCase")]
pub enum LogEntry {
    SetUp { provider: Option<String>, route: Option<AgentOptions>, persona: Option<String> },
    Asked { message: ChildMessage },
    Answered { text: String },
    Ended { code: Option<String> },
}

#[napi(object)]
pub struct Ending {
    pub reason: String,
    pub error: Option<String>,
    pub text: String,
}

/// A route, or some of one, as DSH's agent options hold it.
#[napi(object)]
#[derive(Default)]
pub struct AgentOptions {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub max_tokens: Option<u32>,
}

impl From<ChildMessage> for history::ChildMessage {
    fn from(ChildMessage { id, source, text, attachments }: ChildMessage) -> Self {
        Self { id, source, text, attachments }
    }
}

impl From<history::ChildMessage> for ChildMessage {
    fn from(history::ChildMessage { id, source, text, attachments }: history::ChildMessage) -> Self {
        Self { id, source, text, attachments }
    }
}

impl From<LogEntry> for history::LogEntry {
    fn from(entry: LogEntry) -> Self {
        match entry {
            LogEntry::SetUp { provider, route, persona } => {
                Self::SetUp { provider, route: route.map(Into::into), persona }
            }
            LogEntry::Asked { message } => Self::Asked(message.into()),
            LogEntry::Answered { text } => Self::Answered(text),
            LogEntry::Ended { code } => Self::Ended(code),
        }
    }
}

impl From<Ending> for history::Ending {
    fn from(Ending { reason, error, text }: Ending) -> Self {
        Self { reason, error, text }
    }
}

impl From<AgentOptions> for RouteOverride {
    fn from(AgentOptions { provider, model, max_tokens }: AgentOptions) -> Self {
        Self { provider, model, max_tokens }
    }
}

impl AgentOptions {
    pub(super) fn of(route: impl Into<RouteOverride>) -> Self {
        let RouteOverride { provider, model, max_tokens } = route.into();
        Self { provider, model, max_tokens }
    }
}
