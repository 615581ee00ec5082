//! One frame's JSON, borrowed from the network buffer.

use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Fault, Usage};

const NATURAL_ENDS: [&str; 6] = ["stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete"];

/// Model and usage stay raw, so that an odd shape there costs no text.
#[derive(Deserialize)]
pub struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    model: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    detail: Option<IgnoredAny>,
    message: Option<&'a RawValue>,
    msg: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Choice<'a> {
    #[serde(borrow)]
    pub delta: Option<Words<'a>>,
    pub message: Option<Words<'a>>,
    finish_reason: Option<String>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Words<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
    reasoning: Option<Text<'a>>,
}

impl<'a> Chunk<'a> {
    pub fn has_choices(&self) -> bool {
        self.choices.is_some()
    }

    pub fn choice(&self) -> Option<&Choice<'a>> {
        self.choices.as_ref()?.first()
    }

    pub fn is_error(&self) -> bool {
        let has_words = || {
            self.detail.is_some()
                || self.msg.is_some()
                || self.message.is_some_and(|raw| raw.get().starts_with('"'))
        };
        self.error.is_some_and(|error| !matches!(error.get(), "false" | "\"\""))
            || self.choice().map_or_else(has_words, |choice| choice.error.is_some())
    }

    pub fn model(&self) -> Option<String> {
        serde_json::from_str(self.model?.get()).ok().filter(|name: &String| !name.is_empty())
    }

    pub fn usage(&self) -> Option<Usage> {
        let usage: Value = serde_json::from_str(self.usage?.get()).ok()?;
        let count = |path| u32::try_from(usage.pointer(path)?.as_u64()?).ok();
        let cached =
            count("/prompt_tokens_details/cached_tokens").or(count("/prompt_cache_hit_tokens")).unwrap_or(0);
        Some(Usage {
            input: count("/prompt_tokens")?.saturating_sub(cached),
            output: count("/completion_tokens").unwrap_or(0),
            cached,
            reasoning: count("/completion_tokens_details/reasoning_tokens").unwrap_or(0),
        })
    }
}

impl Choice<'_> {
    /// Any end but a natural one leaves the text incomplete.
    pub fn has_finished(&self) -> Result<bool, Fault> {
        match self.finish_reason.as_deref() {
            None | Some("" | "null") => Ok(false),
            Some("length" | "max_tokens") => Err(Fault::TokenLimit),
            Some(reason) if NATURAL_ENDS.iter().any(|end| end.eq_ignore_ascii_case(reason)) => Ok(true),
            Some(reason) => Err(Fault::Stopped(reason.into())),
        }
    }
}

impl Words<'_> {
    pub fn text(&self) -> &[u8] {
        self.content.as_ref().map_or(&[], |text| &text.0)
    }

    /// vLLM sends the same reasoning under both names.
    pub fn reasoning(&self) -> &[u8] {
        let mut given = self.reasoning_content.iter().chain(&self.reasoning);
        given.find(|text| !text.0.is_empty()).map_or(&[], |text| &text.0)
    }
}

/// A string or a list of text parts. It is read as bytes because it can end in half a character.
struct Text<'a>(Cow<'a, [u8]>);

#[derive(Deserialize)]
struct Part<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_bytes(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Text(bytes.into()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Text(bytes.to_vec().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
        let mut whole = Vec::new();
        while let Some(Part { text }) = parts.next_element()? {
            whole.extend(text.iter().flat_map(|text| text.0.iter()));
        }
        Ok(Text(whole.into()))
    }
}
