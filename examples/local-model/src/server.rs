//! The part of OpenAI's API that a streaming client needs.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use axum::extract::{State, rejection::JsonRejection};
use axum::response::{IntoResponse, Response, Sse, sse::Event};
use axum::routing::{get, post};
use axum::{Json, Router, http::StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc};
use tokio_stream::{StreamExt, wrappers::UnboundedReceiverStream};

use crate::hub::MODEL;
use crate::model::{Finish, Listener, Message, Model};

#[tokio::main(flavor = "current_thread")]
pub async fn serve(model: Model, port: u16) -> Result<()> {
    let models = json!({ "object": "list", "data": [{ "id": MODEL, "object": "model" }] });
    let app = Router::new()
        .route("/healthz", get(Json(json!({ "ok": true }))))
        .route("/v1/models", get(Json(models)))
        .route("/v1/chat/completions", post(chat))
        .with_state(Arc::new(model));
    let socket = TcpListener::bind(("127.0.0.1", port)).await;
    let socket = socket.with_context(|| format!("cannot listen on port {port}"))?;
    eprintln!("Serving {MODEL} at http://{}", socket.local_addr()?);
    Ok(axum::serve(socket, app).await?)
}

#[derive(Deserialize)]
struct Request {
    messages: Vec<Message>,
    #[serde(default)]
    stream: bool,
}

async fn chat(
    State(model): State<Arc<Model>>,
    request: Result<Json<Request>, JsonRejection>,
) -> Result<impl IntoResponse, Refusal> {
    let Json(request) = request.map_err(|e| Refusal("invalid_request", e.body_text()))?;
    if !request.stream || request.messages.is_empty() {
        let help = "Send at least one message, with \"stream\": true.";
        return Err(Refusal("invalid_request", help.into()));
    }
    let prompt = model.prompt(&request.messages);
    let prompt = prompt.map_err(|e| Refusal("invalid_request", e.to_string()))?;
    let (length, context) = (prompt.len(), model.context());
    if length >= context {
        let help =
            format!("The prompt has {length} tokens; it must be under the context length of {context}.");
        return Err(Refusal("context_length_exceeded", help));
    }

    let (events, receiver) = mpsc::unbounded_channel();
    let started = UNIX_EPOCH.elapsed().unwrap_or_default();
    let reply = Reply { events, started };
    tokio::task::spawn_blocking(move || reply.stream(&model, &prompt));
    Ok(Sse::new(UnboundedReceiverStream::new(receiver).map(Ok::<_, Infallible>)))
}

/// An error code and its message.
struct Refusal(&'static str, String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let error = json!({ "type": "invalid_request_error", "code": self.0, "message": self.1 });
        (StatusCode::BAD_REQUEST, Json(json!({ "error": error }))).into_response()
    }
}

/// One answer on its way to a client.
struct Reply {
    events: mpsc::UnboundedSender<Event>,
    started: Duration,
}

impl Reply {
    fn stream(&self, model: &Model, prompt: &[u32]) {
        self.delta(json!({ "role": "assistant" }), None);
        match model.answer(prompt, self) {
            Ok(Finish { reason, tokens }) => {
                self.delta(json!({}), Some(reason));
                let usage = json!({
                    "prompt_tokens": prompt.len(),
                    "completion_tokens": tokens,
                    "total_tokens": prompt.len() + tokens,
                });
                self.chunk(json!({ "choices": [], "usage": usage }));
                self.send("[DONE]");
            }
            Err(e) => self.send(json!({ "error": { "type": "server_error", "message": e.to_string() } })),
        }
    }

    fn delta(&self, delta: Value, reason: Option<&str>) {
        self.chunk(json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] }));
    }

    fn chunk(&self, mut chunk: Value) {
        chunk["id"] = format!("chatcmpl-{}", self.started.as_nanos()).into();
        chunk["object"] = "chat.completion.chunk".into();
        chunk["created"] = self.started.as_secs().into();
        chunk["model"] = MODEL.into();
        self.send(chunk);
    }

    fn send(&self, data: impl ToString) {
        // This fails only once the client has gone, which `is_gone` tells the model.
        let _ = self.events.send(Event::default().data(data.to_string()));
    }
}

impl Listener for Reply {
    fn hear(&self, text: &str) {
        self.delta(json!({ "content": text }), None);
    }

    fn is_gone(&self) -> bool {
        self.events.is_closed()
    }
}
