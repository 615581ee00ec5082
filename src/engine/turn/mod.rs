//! One model turn. Every request, on every path, is made and sent here.

mod continuation;
mod fallback;

use std::time::Instant;

use self::continuation::Join;
use self::fallback::Candidates;
use super::Engine;
use super::answer::{Answer, Receipt};
use super::conversation::{self, Exchange, Fitted, Reply};
use super::route::Route;
use super::spec::ChildSpec;
use crate::failure::{Failure, Kind, Result};
use crate::gateway::{Chat, Delta, Gateway, Message, Usage, request_size};
use crate::secrets::Filter;
use crate::text::{count, units};

const MAX_CONTINUATIONS: usize = 3;

type OnDelta<'a> = dyn FnMut(Delta<'_>) + Send + 'a;

/// A masked conversation and its new message. Nothing can be added to it.
pub struct Turn {
    gateway: Gateway,
    route: Route,
    /// Stable for one conversation.
    child: String,
    persona: String,
    history: Vec<Exchange>,
    message: String,
    receipt: Receipt,
    usage: Option<Usage>,
}

impl Turn {
    /// Refuses a message that is sure not to fit.
    pub fn new(
        engine: &Engine,
        spec: &ChildSpec,
        child: &str,
        mut history: Vec<Exchange>,
        message: &str,
        secrets: &Filter,
    ) -> Result<Self> {
        for exchange in &mut history {
            exchange.question = secrets.mask(&exchange.question).into_owned();
        }
        let mut turn = Self {
            gateway: engine.gateway.clone(),
            route: spec.route.clone(),
            child: child.into(),
            persona: secrets.mask(&spec.persona).into_owned(),
            history,
            message: secrets.mask(message).into_owned(),
            receipt: Receipt { asked: spec.route.to_string(), ..Receipt::default() },
            usage: None,
        };
        match turn.fit(&spec.route.model) {
            Ok(messages) => turn.record(&messages),
            Err(refusal) if turn.gateway.is_limit_settled() => return Err(refusal),
            Err(_) => {}
        }
        Ok(turn)
    }

    /// All that the caller has sent in this conversation.
    pub fn questions(&self) -> impl Iterator<Item = &str> {
        self.history.iter().map(|exchange| &*exchange.question).chain([&*self.message])
    }

    /// What is known before the model is asked.
    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    /// Asks the gateway, and its other models if need be. Dropping the future cancels the request.
    pub async fn run(
        mut self,
        mut on_delta: impl FnMut(Delta<'_>) + Send,
    ) -> Result<(Answer, Option<Usage>)> {
        let started = Instant::now();
        self.gateway.prepare(Some(&self.route.model)).await?;
        self.receipt = Receipt { asked: self.gateway.model_for(&self.route.model), ..Receipt::default() };

        let mut candidates = Candidates::new(self.gateway.settings(), &self.receipt.asked);
        let text = loop {
            match self.answer(candidates.current(), &mut on_delta).await {
                Ok(text) => break text,
                Err(failure) if failure.partial.trim().is_empty() && candidates.pass_over(failure.kind) => {}
                Err(failure) => return Err(candidates.account_for(failure)),
            }
        };
        candidates.confirm();
        if let Some(passed_over) = candidates.passed_over() {
            self.receipt.answered.get_or_insert_with(|| candidates.current().into());
            self.note(format!("fell back from {passed_over}"));
        }
        let receipt = Receipt { elapsed: started.elapsed(), ..self.receipt };
        Ok((Answer { text, receipt, child: self.child }, self.usage))
    }

    /// One model's whole answer.
    async fn answer(&mut self, model: &str, on_delta: &mut OnDelta<'_>) -> Result<String> {
        self.gateway.prepare(Some(model)).await?;
        let messages = self.fit(model)?;
        let (text, ending) = self.send(model, &messages, on_delta).await;
        // A limit that the caller set is meant to end the answer.
        let can_continue = self.route.max_tokens.is_none() && !text.trim().is_empty();
        match ending {
            Ok(()) => Ok(text),
            Err(cut) if cut.kind == Kind::TokenLimit && can_continue => {
                self.finish(model, &messages, text, cut, on_delta).await
            }
            Err(failure) => Err(failure),
        }
    }

    /// Has the rest of `text` written, which is the answer to `messages` as far as it came before `cut`.
    async fn finish(
        &mut self,
        model: &str,
        messages: &[Message],
        mut text: String,
        cut: Failure,
        on_delta: &mut OnDelta<'_>,
    ) -> Result<String> {
        let unfinished = |why: &str, text: String| cut.clone().and(why).partial(text);
        for round in 1..=MAX_CONTINUATIONS {
            let Some(request) = self.continuation(model, messages, &text) else {
                return Err(unfinished("The input limit leaves no room to have it continued.", text));
            };
            // Text is held back until it is known how much of it is new.
            let mut all_but_text = |delta: Delta<'_>| {
                if !matches!(delta, Delta::Text(_) | Delta::Restart) {
                    on_delta(delta);
                }
            };
            let (reply, ending) = self.send(model, &request, &mut all_but_text).await;
            let length = text.len();
            self.extend(&mut text, &reply, on_delta);
            match ending {
                Ok(()) => {
                    self.note(format!("continued {} after a token limit", count(round, "time")));
                    return Ok(text);
                }
                Err(failure) if failure.kind != Kind::TokenLimit => {
                    return Err(unfinished(&format!("It could not be continued: {}", failure.message), text));
                }
                Err(_) if text.len() <= length => {
                    return Err(unfinished("Continuing it added nothing.", text));
                }
                Err(_) => {}
            }
        }
        Err(unfinished(&format!("It was continued {MAX_CONTINUATIONS} times and is still unfinished."), text))
    }

    /// The request for the rest of `text`. Earlier exchanges give way to it, but the task does not.
    fn continuation(&self, model: &str, messages: &[Message], text: &str) -> Option<Vec<Message>> {
        let limit = self.limits(model, text).1;
        let less = limit.map(|limit| limit - (units(text) + continuation::OVERHEAD).min(limit / 3));
        let shorter = conversation::fit(&self.persona, &self.history, &self.message, less);
        continuation::request(shorter.as_ref().map_or(messages, |fitted| &fitted.messages), text, limit)
    }

    fn extend(&mut self, text: &mut String, reply: &str, on_delta: &mut OnDelta<'_>) {
        let more = match continuation::join(text, reply) {
            Join::After(rest) => rest,
            Join::Unconfirmed(rest) => {
                self.note("a join is unconfirmed".into());
                rest
            }
            Join::Instead(whole) => {
                on_delta(Delta::Restart);
                text.clear();
                whole
            }
        };
        on_delta(Delta::Text(more));
        text.push_str(more);
    }

    /// One request. Gives the text as the model wrote it, also when the reply ended badly.
    async fn send(
        &mut self,
        model: &str,
        messages: &[Message],
        on_delta: &mut OnDelta<'_>,
    ) -> (String, Result<()>) {
        self.record(messages);
        let chat = Chat { model, messages, conversation: &self.child, max_tokens: self.route.max_tokens };
        let mut text = String::new();
        let listener = |delta: Delta<'_>| {
            match delta {
                Delta::Text(more) => text.push_str(more),
                Delta::Restart => text.clear(),
                Delta::Reasoning(_) | Delta::Queued | Delta::Sent => {}
            }
            on_delta(delta);
        };
        let ending = self.gateway.chat(chat, listener).await.map(|completion| {
            self.receipt.answered = completion.model;
            self.usage = completion.usage;
            completion.notes.into_iter().for_each(|note| self.note(note));
        });
        (text, ending)
    }

    fn fit(&mut self, model: &str) -> Result<Vec<Message>> {
        let fit = |limit| conversation::fit(&self.persona, &self.history, &self.message, limit);
        let (comfortable, utmost) = self.limits(model, "");
        let Fitted { messages, left_out } = fit(comfortable).or_else(|_| fit(utmost))?;
        self.receipt.limit = if Some(request_size(&messages)) <= comfortable { comfortable } else { utmost };
        for omission in left_out {
            self.note(format!("left out {omission}"));
        }
        Ok(messages)
    }

    /// The input limit for this conversation and `answer`, and the most that it may be stretched to.
    ///
    /// Dense text lowers a limit that comes from a context. A plan has not seen all of the text that it sends,
    /// so its message may take some of the room that is kept for the answer.
    fn limits(&self, model: &str, answer: &str) -> (Option<usize>, Option<usize>) {
        if !self.route.is_gateway() {
            return (None, None);
        }
        let kept = self.history.iter().filter(|exchange| exchange.reply != Reply::TooLarge);
        let history: Vec<_> = kept.flat_map(Exchange::messages).collect();
        let history = history.iter().map(|message| message.content.as_str());
        let texts = [&*self.persona].into_iter().chain(history).chain([&*self.message, answer]);
        let limit = self.gateway.input_limit(model, texts);
        (limit, limit.map(|limit| limit + limit / 4).min(self.gateway.input_limit(model, [])))
    }

    fn record(&mut self, request: &[Message]) {
        let size = request_size(request);
        self.receipt.absorb(Receipt { requests: 1, total: size, sent: size, ..Receipt::default() });
    }

    fn note(&mut self, note: String) {
        self.receipt.absorb(Receipt { notes: vec![note], ..Receipt::default() });
    }
}
