//! One chat request, from the queue to the last frame.

use std::io::{self, Write};
use std::time::{Duration, Instant, SystemTime};

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde::Serialize;
use serde_json::json;
use serde_json::ser::{Formatter, Serializer};
use tokio::time::{sleep, timeout};

use super::error_response::ErrorResponse;
use super::network::{Route, root_cause};
use super::reply::{Completion, Delta, Fault, Reply};
use super::retry::RetryPolicy;
use super::{Gateway, Message, request_size};
use crate::failure::{Failure, Kind, Result};
use crate::fingerprint::fingerprint;
use crate::text::figure;

#[derive(Clone, Copy)]
pub struct Chat<'a> {
    pub model: &'a str,
    pub messages: &'a [Message],
    /// Stable for one child. The gateway sees only its fingerprint.
    pub conversation: &'a str,
    pub max_tokens: Option<u32>,
}

impl Gateway {
    pub async fn chat(
        &self,
        chat: Chat<'_>,
        mut on_delta: impl FnMut(Delta<'_>) + Send,
    ) -> Result<Completion> {
        let chars = request_size(chat.messages);
        self.admit(chars)?;
        self.key.check(&self.settings.gateway_api_key_env)?;
        let (body, conversation) = (chat.body(), fingerprint(chat.conversation));

        let asked = Instant::now();
        // The place is taken first, so that waiting for a launch does not shuffle the line.
        let ticket = self.shared.queue.join(self.settings.max_concurrency);
        self.ensure().await?;
        ticket.turn().await;
        let waited_ms = asked.elapsed().as_millis();
        tracing::info!(
            conversation,
            model = chat.model,
            chars,
            prompt = fingerprint(&body),
            waited_ms,
            "request"
        );

        let outcome = self.converse(&body, &conversation, &mut on_delta).await;
        let ms = asked.elapsed().as_millis();
        match &outcome {
            Ok(answer) => tracing::info!(conversation, bytes = answer.text.len(), ms, "answer"),
            // The gateway's words can quote the prompt.
            Err(failure) => tracing::warn!(conversation, kind = ?failure.kind, ms, "request failed"),
        }
        outcome
    }

    fn admit(&self, size: usize) -> Result<()> {
        let Some(limit) = self.settings.input_limit.filter(|&limit| size > limit) else { return Ok(()) };
        let (size, limit) = (figure(size), figure(limit));
        let message = format!("Nothing was sent: the request is {size} characters and the limit is {limit}.");
        Err(Failure::new(Kind::TooLarge, message)
            .help("Send less. If the gateway takes more, raise inputLimitChars."))
    }

    /// Sends the request until there is an answer or no reason to send it again.
    async fn converse(
        &self,
        body: &str,
        conversation: &str,
        on_delta: &mut (dyn FnMut(Delta<'_>) + Send),
    ) -> Result<Completion> {
        let mut retries = RetryPolicy::new(&self.settings);
        let (asked, mut resent) = (SystemTime::now(), false);
        loop {
            let mut reply = Reply::new(on_delta);
            let Err(fault) = self.exchange(body, conversation, &mut reply).await else {
                self.shared.health.confirm();
                return Ok(reply.into_completion());
            };
            if matches!(fault, Fault::Unanswered(_) | Fault::Cut(_)) {
                self.shared.health.doubt();
            }
            // Launching it yet again would only repeat a crash, such as a model too large to load.
            if matches!(fault, Fault::Unanswered(_))
                && (resent || retries.has_seen_loading())
                && let Some(crash) = self.crash(asked).await
            {
                return Err(crash);
            }
            let pause = match &fault {
                // It may have died since it was last seen, or since this request joined the queue.
                Fault::Unanswered(_) if !resent => {
                    resent = true;
                    self.ensure().await?;
                    Some(Duration::ZERO)
                }
                Fault::ErrorResponse(response) if reply.is_blank() => {
                    retries.pause(response, self.journal().since_ready())
                }
                _ => None,
            };
            let Some(pause) = pause else { return Err(self.explain(fault, &reply.into_completion().text)) };
            tracing::info!(conversation, pause_ms = pause.as_millis(), "sending again");
            sleep(pause).await;
        }
    }

    async fn exchange(&self, body: &str, conversation: &str, reply: &mut Reply<'_>) -> Result<(), Fault> {
        let unanswered = |error: reqwest::Error| Fault::Unanswered(root_cause(&error));
        let silence = self.settings.request_timeout;
        let client = Route::to(self.address()).await.client().map_err(unanswered)?;
        let request = (self.key.sign(client.post(self.address().chat())))
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "text/event-stream, application/json")
            .header("X-Brain-Conversation-Id", conversation)
            .body(body.to_owned());
        let mut response =
            timeout(silence, request.send()).await.or(Err(Fault::Silent))?.map_err(unanswered)?;
        if !response.status().is_success() {
            return Err(Fault::ErrorResponse(ErrorResponse::read(response).await));
        }
        let interruption = loop {
            match timeout(silence, response.chunk()).await {
                Ok(Ok(Some(bytes))) if reply.feed(&bytes)?.is_continue() => {}
                Ok(Ok(_)) => break None,
                Ok(Err(error)) => break Some(Fault::Cut(Some(root_cause(&error)))),
                Err(_) => break Some(Fault::Silent),
            }
        };
        reply.end(interruption)
    }
}

impl Chat<'_> {
    fn body(&self) -> String {
        let mut body = json!({
            "model": self.model,
            "messages": self.messages,
            "stream": true,
            "stream_options": { "include_usage": true },
        });
        if let Some(limit) = self.max_tokens {
            body["max_tokens"] = limit.into();
        }
        let mut json = Serializer::with_formatter(Vec::new(), Ascii);
        body.serialize(&mut json).expect("writing to memory cannot fail");
        String::from_utf8(json.into_inner()).expect("the JSON is ASCII")
    }
}

/// The Node gateways corrupt a multi-byte character that falls across two reads. Escapes are safe.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        fragment.encode_utf16().try_for_each(|unit| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => out.write_all(&[byte]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}
