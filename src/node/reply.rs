//! The gateway's reply, streamed to DSH's model adapter.

use std::sync::Arc;

use napi_derive::napi;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::Cancel;
use super::plugin::Plugin;
use crate::dsh::retry;
use crate::failure::{Failure, Kind, Result, spawned, until_cancelled};
use crate::gateway::{self, Delta};
use crate::words::{Language, Reader};

/// DSH logs and renders every chunk, so deltas that are already waiting go over as one.
#[napi(object)]
#[derive(Default)]
pub struct Batch {
    pub reasoning: String,
    pub text: String,
    /// Whether the text of earlier batches is void.
    pub restarts: bool,
    pub usage: Option<Usage>,
    /// Set once the reply has ended.
    pub finish: Option<Finish>,
}

#[napi(object)]
pub struct Usage {
    pub input_tokens: u32,
    pub cache_read_tokens: u32,
    pub output_tokens: u32,
    pub reasoning_tokens: u32,
}

#[napi(object)]
pub struct Finish {
    pub kind: String,
    pub failure: Option<ModelFailure>,
}

#[napi(object)]
pub struct ModelFailure {
    pub message: String,
    pub code: String,
}

#[derive(Default)]
struct Pipe {
    waiting: Mutex<Batch>,
    filled: Notify,
}

#[napi]
pub struct Reply(Arc<Pipe>);

#[napi]
impl Reply {
    /// Sends the request that this session's child has just admitted. Only the child's page shows the failure that
    /// DSH is given, so that is worded in the page's `language`.
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin, session: String, language: String, cancel: &Cancel) -> Self {
        let (pipe, language) = (Arc::<Pipe>::default(), Language::of(&language));
        let Some((delegation, turn)) = plugin.0.registry.take_request(&session) else {
            pipe.close(Err(not_a_child()), language);
            return Self(pipe);
        };
        let (registry, cancel, reply) =
            (plugin.0.registry.clone(), cancel.0.clone(), Self(Arc::clone(&pipe)));
        let (deltas, watcher, child) = (Arc::clone(&pipe), registry.clone(), session.clone());
        let on_delta = move |delta: Delta<'_>| match delta {
            Delta::Queued => watcher.request_queued(&child),
            Delta::Sent => watcher.request_sent(&child),
            _ => deltas.push(delta),
        };
        let settings = plugin.0.settings();
        let asking = async move { until_cancelled(&cancel, turn?.run(on_delta)).await };
        napi::bindgen_prelude::spawn(async move {
            let outcome = spawned(asking).await;
            tracing::info!(tasks = Handle::current().metrics().num_alive_tasks(), "reply closed");
            if let Ok(settings) = settings {
                let has_failed = outcome.as_ref().is_err_and(|failure| failure.kind != Kind::Cancelled);
                retry::note_turn(&session, &settings, has_failed);
            }
            let usage = outcome.as_ref().map(|(_, usage)| *usage).map_err(Clone::clone);
            registry.replied(&session, &delegation, outcome.map(|(answer, _)| answer));
            pipe.close(usage, language);
        });
        reply
    }

    /// Everything that has arrived since the last call, as soon as there is anything.
    #[napi]
    pub async fn next(&self) -> Batch {
        self.0.filled.notified().await;
        std::mem::take(&mut *self.0.waiting.lock())
    }
}

impl Pipe {
    fn push(&self, delta: Delta<'_>) {
        match delta {
            Delta::Reasoning(piece) => self.waiting.lock().reasoning.push_str(piece),
            Delta::Text(piece) => self.waiting.lock().text.push_str(piece),
            Delta::Restart => {
                let mut batch = self.waiting.lock();
                batch.text.clear();
                batch.restarts = true;
            }
            Delta::Queued | Delta::Sent => return,
        }
        self.filled.notify_one();
    }

    fn close(&self, outcome: Result<Option<gateway::Usage>>, language: Language) {
        let mut batch = self.waiting.lock();
        batch.finish = Some(match outcome {
            Ok(usage) => {
                batch.usage = usage.map(Usage::from);
                Finish { kind: "stop".into(), failure: None }
            }
            Err(failure) => Finish {
                kind: if failure.kind == Kind::Cancelled { "aborted" } else { "error" }.into(),
                failure: Some(ModelFailure {
                    message: for_page(&failure, language),
                    code: failure.kind.code().into(),
                }),
            },
        });
        self.filled.notify_one();
    }
}

impl From<gateway::Usage> for Usage {
    fn from(usage: gateway::Usage) -> Self {
        Self {
            input_tokens: usage.input,
            cache_read_tokens: usage.cached,
            output_tokens: usage.output,
            reasoning_tokens: usage.reasoning,
        }
    }
}

/// In English it is whole. A translation leaves out the sentences that have none.
fn for_page(failure: &Failure, language: Language) -> String {
    let words = match language {
        Language::En => failure.summary(),
        Language::Zh => failure.message.opening().then(failure.help.translated()),
    };
    words.to(Reader::Command(language))
}

fn not_a_child() -> Failure {
    Failure::new(Kind::Usage, "The model provider tabbit-brain serves only the plugin's own children.")
        .help("Delegate with subagent_tabbit.")
}
