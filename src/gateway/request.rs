//! A chat request's body, in the form that this gateway takes.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use serde_json::ser::{Formatter, Serializer};

use super::{Message, Role};

#[derive(Clone, Copy)]
pub struct Chat<'a> {
    pub model: &'a str,
    pub messages: &'a [Message],
    /// Stable for one child. The gateway sees only its fingerprint.
    pub conversation: &'a str,
    pub max_tokens: Option<u32>,
}

/// A part of the usual request that some gateways or models refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    StreamOptions,
    Streaming,
    MaxTokens,
    SystemRole,
}

impl Chat<'_> {
    pub(super) fn body(&self, unsupported: &[Feature], max_messages: Option<usize>) -> String {
        let takes = |feature| !unsupported.contains(&feature);
        let mut messages = self.messages.to_vec();
        if !takes(Feature::SystemRole) {
            fold_system(&mut messages);
        }
        if let Some(max) = max_messages {
            fold_oldest(&mut messages, max);
        }
        let mut body = json!({ "model": self.model, "messages": messages });
        if takes(Feature::Streaming) {
            body["stream"] = true.into();
            if takes(Feature::StreamOptions) {
                body["stream_options"] = json!({ "include_usage": true });
            }
        }
        if let Some(limit) = self.max_tokens {
            let name = if takes(Feature::MaxTokens) { "max_tokens" } else { "max_completion_tokens" };
            body[name] = limit.into();
        }
        let mut json = Serializer::with_formatter(Vec::new(), Ascii);
        body.serialize(&mut json).expect("writing to memory cannot fail");
        String::from_utf8(json.into_inner()).expect("the JSON is ASCII")
    }
}

/// Puts the persona at the start of the first task.
fn fold_system(messages: &mut Vec<Message>) {
    if let [Message { role: Role::System, content: persona }, task, ..] = &mut messages[..] {
        task.content.insert_str(0, &format!("{persona}\n\n"));
        messages.remove(0);
    }
}

/// Joins the oldest messages into one, for a gateway that would drop them.
fn fold_oldest(messages: &mut Vec<Message>, max: usize) {
    if messages.len() > max {
        let oldest = messages.drain(..=messages.len() - max);
        let transcript: Vec<_> = oldest.map(|message| message.labelled()).collect();
        messages.insert(0, Message::new(Role::User, transcript.join("\n\n")));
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
