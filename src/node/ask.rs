//! The `ask()` export.

use std::path::PathBuf;
use std::time::Duration;

use napi::Status;
use napi::threadsafe_function::ThreadsafeFunction;
use napi_derive::napi;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_util::sync::CancellationToken;

use super::Cancel;
use crate::engine::Engine;
use crate::engine::answer::Answer;
use crate::engine::arguments::Given;
use crate::engine::direct::{DirectCall, Event, Inquiry, Listener};
use crate::failure::{Result, spawned};
use crate::material::Folders;
use crate::preset::PresetSources;
use crate::secrets::Filter;
use crate::words::Reader;

/// `None` takes back the text so far.
type Piece = Option<String>;
type OnText = ThreadsafeFunction<Piece, (), Piece, Status, false>;

struct Pieces(UnboundedSender<Piece>);

/// Resolves to the answer or to `{ error }`, once every call of `onText` has returned.
#[napi(
    ts_args_type = "options: unknown, onText: (piece: string | null) => void, cancel: Cancel",
    ts_return_type = "Promise<import('./index.js').AskResult | { error: Pick<import('./index.js').AskError, 'code' | 'message' | 'help' | 'partial'> }>"
)]
pub async fn ask(options: Value, on_text: OnText, cancel: &Cancel) -> Value {
    let (sender, mut pieces) = unbounded_channel();
    let outcome = spawned(delegate(options, Pieces(sender), cancel.0.clone()));
    while let Some(piece) = pieces.recv().await {
        // It fails only when JavaScript is shutting down.
        if on_text.call_async_catch(piece).await.is_err() {
            cancel.0.cancel();
        }
    }
    match outcome.await {
        Ok(answer) => answer.to_json().into(),
        Err(failure) => json!({ "error": failure.masked(&Filter::default()).to_json(Reader::Model) }),
    }
}

async fn delegate(options: Value, pieces: Pieces, cancel: CancellationToken) -> Result<Answer> {
    // JavaScript has taken the last two. They are here for the message that lists the options.
    let names = [&Inquiry::PARAMETERS[..], &["cwd", "settings", "signal", "onText"]].concat();
    let mut given = Given::new(options, &names)?;
    let inquiry = Inquiry::take(&mut given)?;
    let cwd: PathBuf = given.take("cwd")?.unwrap_or_else(|| ".".into());
    let settings = given.take("settings")?.unwrap_or_default();
    let engine = Engine::standalone(&settings, None, PresetSources::default())?;
    DirectCall::new(engine, inquiry, Folders::only(&cwd, &[])).run(&pieces, &cancel).await
}

impl Listener for Pieces {
    fn hear(&self, event: Event<'_>) {
        let piece = match event {
            Event::News(_) => return,
            Event::Text(text) => Some(text.into()),
            Event::Restart => None,
        };
        // The receiver outlives the delegation.
        let _ = self.0.send(piece);
    }

    fn hold(&self) -> Option<Duration> {
        Some(Duration::ZERO)
    }
}
