//! The gateway's reply, streamed to DSH's model adapter.

use std::sync::Arc;

use napi_derive::napi;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::plugin::Plugin;
use super::{Cancel, to_js};
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::gateway::{Completion, Delta};

/// DSH logs and renders every chunk, so deltas that are already waiting go over as one.
#[derive(Default, Serialize)]
struct Batch {
    reasoning: String,
    text: String,
    /// DSH's closing chunks, once the reply has ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    closing: Vec<Value>,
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
    /// Sends the request that this session's child has just admitted.
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin, session: String, cancel: &Cancel) -> Self {
        let pipe = Arc::<Pipe>::default();
        let (brain, cancel, reply) = (Arc::clone(&plugin.0), cancel.0.clone(), Self(Arc::clone(&pipe)));
        napi::bindgen_prelude::spawn(async move {
            let thinking = async {
                let child = brain.roster.get(&session).ok_or_else(not_a_child)?;
                child.think(brain.gateway(), |delta| pipe.fill(|batch| batch.push(delta))).await
            };
            let outcome = until_cancelled(&cancel, thinking).await;
            tracing::info!(tasks = Handle::current().metrics().num_alive_tasks(), "reply closed");
            pipe.fill(|batch| batch.closing = closing(outcome));
        });
        reply
    }

    /// Everything that has arrived since the last call, as soon as there is anything.
    #[napi(ts_return_type = "Promise<Wire.Batch>")]
    pub async fn next(&self) -> Value {
        self.0.filled.notified().await;
        to_js(std::mem::take(&mut *self.0.waiting.lock()))
    }
}

impl Pipe {
    fn fill(&self, add: impl FnOnce(&mut Batch)) {
        add(&mut self.waiting.lock());
        self.filled.notify_one();
    }
}

impl Batch {
    fn push(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Reasoning(piece) => self.reasoning.push_str(piece),
            Delta::Text(piece) => self.text.push_str(piece),
            Delta::Restart | Delta::Queued => {}
        }
    }
}

fn closing(outcome: Result<Completion>) -> Vec<Value> {
    let finish = |reason| json!({ "type": "finish", "reason": reason });
    match outcome {
        Ok(completion) => {
            let usage = completion.usage.map(|usage| {
                json!({ "type": "usage", "usage": {
                    "inputTokens": usage.input, "cacheReadTokens": usage.cached,
                    "outputTokens": usage.output, "reasoningTokens": usage.reasoning,
                }})
            });
            usage.into_iter().chain([finish(json!({ "kind": "stop" }))]).collect()
        }
        Err(failure) => vec![finish(json!({
            "kind": if failure.kind == Kind::Cancelled { "aborted" } else { "error" },
            "failure": { "message": failure.summary(), "code": failure.kind.code() },
        }))],
    }
}

fn not_a_child() -> Failure {
    Failure::new(Kind::Usage, "The model provider tabbit-brain serves only the plugin's own children.")
        .help("Delegate with subagent_tabbit.")
}
