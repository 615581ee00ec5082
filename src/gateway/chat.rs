//! One chat request, from the queue to the last frame.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use reqwest::Method;
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE};
use tokio::time::{Instant, sleep, timeout_at};

use super::cause::Cause;
use super::error_response::ErrorResponse;
use super::network::root_cause;
use super::reply::{Completion, Delta, Fault, Reply};
use super::request::{Chat, Feature};
use super::retry::RetryPolicy;
use super::servers::{Capacity, TABBIT_MAX_CHARS};
use super::{Gateway, Usage, request_size, tokens};
use crate::failure::{Failure, Kind, Result};
use crate::fingerprint::fingerprint;

pub type OnDelta<'a> = dyn FnMut(Delta<'_>) + Send + 'a;

static REQUESTS_SENT: AtomicUsize = AtomicUsize::new(0);

/// How many chat requests this process has made, second tries included.
pub fn requests_sent() -> usize {
    REQUESTS_SENT.load(Ordering::Relaxed)
}

pub struct Call<'a> {
    gateway: &'a Gateway,
    chat: Chat<'a>,
    /// The fingerprint of the chat's conversation.
    conversation: String,
    unsupported: Vec<Feature>,
    retries: RetryPolicy<'a>,
    began: SystemTime,
    was_resent: bool,
}

/// What to do about a fault.
enum Next {
    SendAfter(Duration),
    /// It may have overflowed a context that it shared with other requests.
    SendAlone,
    GiveUp,
}

impl<'a> Call<'a> {
    pub fn new(gateway: &'a Gateway, chat: Chat<'a>) -> Self {
        Self {
            gateway,
            chat,
            conversation: fingerprint(chat.conversation),
            unsupported: gateway.shared.unsupported.lock().get(chat.model).cloned().unwrap_or_default(),
            retries: RetryPolicy::new(gateway.settings()),
            began: SystemTime::now(),
            was_resent: false,
        }
    }

    pub async fn run(mut self, on_delta: &mut OnDelta<'_>) -> Result<Completion> {
        let (queue, limit) = (&self.gateway.shared.queue, self.gateway.concurrency());
        let asked = Instant::now();
        let at_once = queue.try_enter(limit);
        let was_queued = at_once.is_none();
        let mut place = if let Some(place) = at_once {
            place
        } else {
            on_delta(Delta::Queued);
            queue.enter(limit).await
        };
        let conversation = self.conversation.clone();
        tracing::info!(
            conversation,
            model = self.chat.model,
            chars = request_size(self.chat.messages),
            prompt = fingerprint(&self.body()),
            waited_ms = asked.elapsed().as_millis(),
            "request"
        );

        let mut is_alone = limit == 1;
        let outcome = loop {
            REQUESTS_SENT.fetch_add(1, Ordering::Relaxed);
            on_delta(Delta::Sent);
            let mut reply = Reply::new(on_delta);
            let ending = self.exchange(&mut reply).await;
            let was_blank = reply.is_blank();
            let completion = reply.into_completion();
            let fault = match (self.input_cut(completion.usage).await, ending) {
                (Some(cut), _) => break Err(self.fail(cut, "")),
                (None, Ok(())) => break Ok(completion),
                (None, Err(fault)) => fault,
            };
            match self.next(&fault, was_blank).await? {
                Next::SendAfter(pause) => sleep(pause).await,
                Next::SendAlone if !is_alone => {
                    if !completion.text.is_empty() {
                        on_delta(Delta::Restart);
                    }
                    drop(place);
                    place = queue.enter(1).await;
                    is_alone = true;
                }
                Next::SendAlone | Next::GiveUp => break Err(self.fail(fault, &completion.text)),
            }
            tracing::info!(conversation, "sending again");
        };

        let ms = asked.elapsed().as_millis();
        // The gateway's words can quote the prompt, so only the kind is logged.
        let mut completion = outcome.inspect_err(
            |failure| tracing::warn!(conversation, kind = ?failure.kind, ms, "request failed"),
        )?;
        tracing::info!(conversation, bytes = completion.text.len(), ms, "answer");
        if is_alone && limit > 1 {
            queue.narrow(limit / 2);
        }
        completion.notes.extend(was_queued.then(|| "queued behind other requests".into()));
        completion.notes.extend(self.damage(completion.usage).map(Into::into));
        Ok(completion)
    }

    fn body(&self) -> String {
        self.chat.body(&self.unsupported, self.gateway.catalog().server.max_messages)
    }

    /// Only text or reasoning puts the timeout off. Headers and keep-alives do not.
    async fn exchange(&self, reply: &mut Reply<'_>) -> Result<(), Fault> {
        let Gateway { endpoint, shared } = self.gateway;
        let unanswered = |error: reqwest::Error| Fault::Unanswered(root_cause(&error));
        let request = endpoint.request(Method::POST, endpoint.address().chat()).await.map_err(unanswered)?;
        let request = request
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "text/event-stream, application/json")
            // A proxy that compresses a stream holds it back.
            .header(ACCEPT_ENCODING, "identity")
            .header("X-Brain-Conversation-Id", &self.conversation)
            .body(self.body());
        let timeout = endpoint.settings.request_timeout;
        let mut deadline = Instant::now() + timeout;
        let mut response =
            timeout_at(deadline, request.send()).await.or(Err(Fault::Silent))?.map_err(unanswered)?;
        if !response.status().is_success() {
            return Err(Fault::ErrorResponse(ErrorResponse::read(response).await));
        }
        // Only now is it certain that leaving these out was the cure.
        if !self.unsupported.is_empty() {
            shared.unsupported.lock().insert(self.chat.model.into(), self.unsupported.clone());
        }
        let interruption = loop {
            let steps = reply.steps();
            match timeout_at(deadline, response.chunk()).await {
                Ok(Ok(Some(bytes))) if reply.feed(&bytes)?.is_continue() => {}
                Ok(Ok(_)) => break None,
                Ok(Err(error)) => break Some(Fault::BrokeOff(Some(root_cause(&error)))),
                Err(_) => break Some(Fault::Silent),
            }
            if reply.steps() > steps {
                deadline = Instant::now() + timeout;
            } else if Instant::now() >= deadline {
                break Some(Fault::Silent);
            }
        };
        reply.end(interruption)?;
        shared.health.confirm();
        Ok(())
    }

    async fn next(&mut self, fault: &Fault, was_blank: bool) -> Result<Next> {
        let gateway = self.gateway;
        if matches!(fault, Fault::Unanswered(_) | Fault::BrokeOff(_)) {
            gateway.doubt();
        }
        let response = match fault {
            Fault::ErrorResponse(response) => response,
            Fault::Unanswered(_) => return self.reconnect().await,
            _ => return Ok(Next::GiveUp),
        };
        Ok(match response.cause() {
            Cause::ContextFull => Next::SendAlone,
            _ if !was_blank => Next::GiveUp,
            Cause::Unsupported(feature) if !self.unsupported.contains(&feature) => {
                self.unsupported.push(feature);
                Next::SendAfter(Duration::ZERO)
            }
            _ => {
                let since_launch = gateway.launcher().journal().since_ready();
                self.retries.pause(response, since_launch).map_or(Next::GiveUp, Next::SendAfter)
            }
        })
    }

    /// The gateway may have died since it was last seen, or while this request was queued.
    async fn reconnect(&mut self) -> Result<Next> {
        // Launching it yet again would only repeat a crash, such as a model too large to load.
        if (self.was_resent || self.retries.has_seen_loading())
            && let Some(crash) = self.gateway.launcher().crash(self.began).await
        {
            return Err(crash);
        }
        if self.was_resent {
            return Ok(Next::GiveUp);
        }
        self.was_resent = true;
        self.gateway.ensure().await?;
        Ok(Next::SendAfter(Duration::ZERO))
    }

    /// The fault, if the server's own count shows that it read only part of the request.
    async fn input_cut(&self, usage: Option<Usage>) -> Option<Fault> {
        let (usage, Chat { model, messages, .. }) = (usage?, self.chat);
        if self.gateway.catalog().lacks_context(model) {
            self.gateway.shared.recognition.reread(&self.gateway.endpoint).await;
        }
        let catalog = self.gateway.catalog();
        let is_cut = match (catalog.server.capacity, catalog.reported_context(model)) {
            (Capacity::Chars(_) | Capacity::ListedContext(_), _) => false,
            // The second test holds if the model has been loaded anew, with a smaller context.
            (Capacity::LoadedContext(_), Some(context)) => {
                tokens::was_cut_to(context, messages, usage) || tokens::was_cut(messages, usage)
            }
            _ => tokens::was_cut(messages, usage),
        };
        is_cut.then_some(Fault::InputCut { tokens: usage.prompt() })
    }

    /// What this gateway is known to have lost of a request that it answered.
    fn damage(&self, usage: Option<Usage>) -> Option<&'static str> {
        let catalog = self.gateway.catalog();
        let has_brackets = |text: &str| text.split_once('<').is_some_and(|(_, rest)| rest.contains('>'));
        if catalog.server.damages_code && self.chat.messages.iter().any(|one| has_brackets(&one.content)) {
            return Some("this gateway deleted all between < and > from the task");
        }
        let used = usage?.prompt() + usage?.output as usize;
        let can_forget = matches!(catalog.server.capacity, Capacity::LoadedContext(_));
        (can_forget && used > catalog.reported_context(self.chat.model)?)
            .then_some("the answer outgrew the context, so its end was written without the start of the task")
    }

    fn fail(&self, fault: Fault, partial: &str) -> Failure {
        let mut failure = self.gateway.explainer().fault(fault, partial);
        if failure.kind == Kind::Declined && request_size(self.chat.messages) > TABBIT_MAX_CHARS {
            failure.kind = Kind::TooLarge;
        }
        if matches!(failure.kind, Kind::TooLarge | Kind::ModelUnavailable) {
            self.gateway.shared.recognition.doubt();
        }
        failure
    }
}
