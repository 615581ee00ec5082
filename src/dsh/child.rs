//! One live child: each turn is admitted, sent and concluded here.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde::Deserialize;

use super::brief::ChildSpec;
use crate::engine::answer::{Answer, Receipt};
use crate::engine::conversation::{self, Entry, Incoming, callers_message};
use crate::failure::{Failure, Kind, Result};
use crate::gateway::{Chat, Completion, Delta, Gateway, Message, request_size};
use crate::settings::Settings;

pub struct Child {
    pub id: String,
    pub parent: String,
    pub label: String,
    pub brief: ChildSpec,
    /// Whether DSH tells the parent when it settles. Otherwise its caller is waiting for it.
    pub in_background: bool,
    turn: Mutex<Turn>,
    outcome: Mutex<Option<Result<Answer>>>,
}

#[derive(Default)]
struct Turn {
    started: Option<Instant>,
    /// The request as it was admitted. Nothing that DSH adds later can reach the gateway.
    request: Vec<Message>,
    receipt: Receipt,
    /// DSH's log keeps only a failure's words, so ours is kept here whole.
    failure: Option<Failure>,
}

/// How DSH says that a turn ended.
#[derive(Debug, Deserialize)]
pub struct Ending {
    pub reason: String,
    pub error: Option<String>,
    /// The reply, or as much of it as arrived.
    pub text: String,
}

impl Child {
    pub fn new(id: String, parent: String, label: String, brief: ChildSpec, in_background: bool) -> Self {
        Self { id, parent, label, brief, in_background, turn: Mutex::default(), outcome: Mutex::default() }
    }

    /// Builds the turn's request. A refusal here stays out of the child's history.
    pub fn admit(
        &self,
        settings: Result<Arc<Settings>>,
        history: Vec<Entry>,
        incoming: &[Incoming],
    ) -> Result<()> {
        let mut turn = self.turn.lock();
        *turn = Turn { started: Some(Instant::now()), ..Turn::default() };
        let admitted = settings.and_then(|settings| {
            self.check(incoming)?;
            let limit = self.brief.route.limit(&settings);
            let fitted = conversation::fit(&self.brief.persona, history, &callers_message(incoming), limit)?;
            turn.receipt.sent = request_size(&fitted.messages);
            (turn.receipt.requests, turn.receipt.total) = (1, turn.receipt.sent);
            turn.receipt.limit = limit;
            turn.receipt.notes.extend(fitted.left_out.iter().map(|omission| format!("left out {omission}")));
            turn.request = fitted.messages;
            Ok(())
        });
        admitted.inspect_err(|refusal| turn.failure = Some(refusal.clone()))
    }

    /// Sends the admitted request to the gateway.
    pub async fn think(
        &self,
        gateway: Result<Gateway>,
        on_delta: impl FnMut(Delta<'_>) + Send,
    ) -> Result<Completion> {
        let messages = std::mem::take(&mut self.turn.lock().request);
        if messages.is_empty() {
            return Err(Failure::new(Kind::Usage, "This child has no message waiting for the gateway."));
        }
        let route = &self.brief.route;
        let chat = Chat {
            model: &route.model,
            messages: &messages,
            conversation: &self.id,
            max_tokens: route.max_tokens,
        };
        let completion = async { gateway?.chat(chat, on_delta).await }.await;
        let mut turn = self.turn.lock();
        match &completion {
            Ok(completion) => turn.receipt.answered.clone_from(&completion.model),
            Err(failure) => turn.failure = Some(failure.clone()),
        }
        completion
    }

    /// Decides what the turn came to, and returns its receipt with it.
    pub fn conclude(&self, ending: Ending) -> (Receipt, Result<Answer>) {
        let Turn { started, receipt, failure, .. } = std::mem::take(&mut *self.turn.lock());
        let elapsed = started.map(|started| started.elapsed()).unwrap_or_default();
        let receipt = Receipt { asked: self.brief.route.to_string(), elapsed, ..receipt };
        let outcome = match failure {
            Some(failure) if ending.reason == "error" => Err(failure),
            _ => ending.judge().map(|text| Answer { text, receipt: receipt.clone(), child: self.id.clone() }),
        };
        *self.outcome.lock() = Some(outcome.clone());
        (receipt, outcome)
    }

    /// What the latest turn came to. A child that is stopped at once never has one.
    pub fn answer(&self) -> Result<Answer> {
        self.outcome.lock().clone().unwrap_or_else(|| Err(Failure::cancelled()))
    }

    pub fn has_had_a_turn(&self) -> bool {
        self.outcome.lock().is_some()
    }

    fn check(&self, incoming: &[Incoming]) -> Result<()> {
        let kept: Vec<_> = incoming.iter().filter(|message| message.is_from_caller()).collect();
        if kept.is_empty() {
            let sources: Vec<_> = incoming.iter().map(|message| message.source.as_str()).collect();
            let message =
                format!("Nothing was sent: no message came from the caller, only from {sources:?}.");
            return Err(
                Failure::new(Kind::Host, message).help("If DSH was updated, update dsh-tabbit-brain.")
            );
        }
        if self.brief.route.is_gateway() && kept.iter().any(|message| message.attachments > 0) {
            let message = "Nothing was sent: the gateway takes text only.";
            return Err(Failure::new(Kind::Usage, message).help("Send the message without its attachments."));
        }
        Ok(())
    }
}

impl Ending {
    /// The answer, if this ending is one.
    pub fn judge(self) -> Result<String> {
        let no_answer = |message: &str, help| Failure::new(Kind::NoAnswer, message).help(help);
        let failure = match (self.reason.as_str(), self.error.as_deref()) {
            ("completed", _) if !self.text.trim().is_empty() => return Ok(self.text),
            ("completed", _) => {
                no_answer("The model gave an empty answer.", "Try again, or choose another model.")
            }
            ("max-tokens", _) => no_answer("The model hit its token limit.", "Ask for a shorter answer."),
            ("aborted", _) => Failure::cancelled(),
            ("blocked" | "refusal", _) => {
                no_answer("The child declined the task, or a DSH hook blocked it.", "")
            }
            (_, Some(error)) if error.contains("multiple complete prompt sections") => no_answer(
                &format!("The main agent's preset forces its own prompt on background children: {error}."),
                "Set that prompt through the preset's persona row, or try run_in_background: false.",
            ),
            (reason, error) => no_answer(&format!("The child failed: {}", error.unwrap_or(reason)), ""),
        };
        Err(failure.partial(self.text))
    }
}
