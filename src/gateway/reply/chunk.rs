//! One frame's JSON, borrowed from the network buffer.

use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Fault, Usage};

/// Servers coin their own finish reasons, such as `end_turn` and `MAX_TOKENS`, so each word in one is judged.
const TOKEN_LIMIT_WORDS: [&str; 4] = ["length", "max", "context", "truncated"];
const FAULT_WORDS: [&str; 9] =
    ["error", "filter", "safety", "not", "early", "abnormal", "limit", "timeout", "tool"];
const NATURAL_WORDS: [&str; 15] = [
    "stop",
    "stopped",
    "end",
    "ended",
    "eos",
    "eot",
    "eog",
    "endoftext",
    "complete",
    "completed",
    "done",
    "finish",
    "finished",
    "normal",
    "success",
];

/// Model and usage stay raw, so that an odd shape there costs no text. What is rare is boxed, since parsing moves
/// these values many times for each frame.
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
    pub message: Option<Box<Words<'a>>>,
    finish_reason: Option<String>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Words<'a> {
    #[serde(borrow)]
    content: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
    reasoning: Option<Text<'a>>,
    refusal: Option<&'a RawValue>,
    /// Reasoning in shapes that differ from server to server. It shows only that the model is at work.
    thinking: Option<&'a RawValue>,
    reasoning_text: Option<&'a RawValue>,
    reasoning_details: Option<&'a RawValue>,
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
        let prompt = count("/prompt_tokens")?;
        // Some servers count what their cache held beside the prompt's tokens, rather than among them.
        let beside = count("/cache_read_input_tokens").filter(|&tokens| cached == 0 && tokens > 0);
        let cached = beside.unwrap_or(cached);
        Some(Usage {
            input: if beside.is_some() { prompt } else { prompt.checked_sub(cached).unwrap_or(prompt) },
            output: count("/completion_tokens").unwrap_or(0),
            cached,
            reasoning: count("/completion_tokens_details/reasoning_tokens").unwrap_or(0),
        })
    }
}

impl Choice<'_> {
    /// Any end but a natural one leaves the text incomplete.
    pub fn has_finished(&self) -> Result<bool, Fault> {
        let Some(reason) = self.finish_reason.as_deref().filter(|reason| !["", "null"].contains(reason))
        else {
            return Ok(false);
        };
        let has_any = |known: &[&str]| {
            let mut words = reason.split(|c: char| !c.is_ascii_alphabetic());
            words.any(|word| known.iter().any(|known| known.eq_ignore_ascii_case(word)))
        };
        if has_any(&TOKEN_LIMIT_WORDS) || (has_any(&["token"]) && has_any(&["limit"])) {
            Err(Fault::TokenLimit)
        } else if has_any(&NATURAL_WORDS) && !has_any(&FAULT_WORDS) {
            Ok(true)
        } else {
            Err(Fault::Stopped(reason.into()))
        }
    }
}

impl Words<'_> {
    pub fn text(&self) -> &[u8] {
        self.content.as_ref().map_or(&[], |content| &content.answer)
    }

    /// vLLM sends the same reasoning under both names.
    pub fn reasoning(&self) -> &[u8] {
        let fields = self.reasoning_content.iter().chain(&self.reasoning).map(|field| &*field.answer);
        let parts = self.other_parts().map(|parts| &*parts.thought);
        fields.chain(parts).find(|thought| !thought.is_empty()).unwrap_or_default()
    }

    pub fn refusal(&self) -> Option<String> {
        let parts = self.other_parts().map(|parts| parts.refusal.clone());
        let field = self.refusal.and_then(|raw| serde_json::from_str(raw.get()).ok());
        field.into_iter().chain(parts).find(|words| !words.is_empty())
    }

    fn other_parts(&self) -> Option<&OtherParts> {
        self.content.as_ref()?.other_parts.as_deref()
    }

    /// Blank text is no progress, since some gateways send it to keep the connection open.
    pub fn shows_progress(&self) -> bool {
        let mut unread = [self.thinking, self.reasoning_text, self.reasoning_details].into_iter().flatten();
        !self.text().trim_ascii().is_empty()
            || !self.reasoning().trim_ascii().is_empty()
            || unread.any(|raw| !matches!(raw.get(), "\"\"" | "[]" | "{}" | "false"))
    }
}

/// A string or a list of typed parts. It is read as bytes because it can end in half a character.
#[derive(Default)]
struct Text<'a> {
    answer: Cow<'a, [u8]>,
    other_parts: Option<Box<OtherParts>>,
}

#[derive(Default)]
struct OtherParts {
    thought: Vec<u8>,
    refusal: String,
}

#[derive(Deserialize)]
struct Part<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Gemini's mark on a part of text.
    thought: Option<&'a RawValue>,
    #[serde(borrow)]
    text: Option<Text<'a>>,
    #[serde(alias = "reasoning")]
    thinking: Option<Text<'a>>,
    refusal: Option<String>,
}

impl Part<'_> {
    fn is_reasoning(&self) -> bool {
        let kind = self.kind.as_deref().unwrap_or_default();
        ["reason", "think", "thought"].iter().any(|word| kind.contains(word))
            || self.thought.is_some_and(|mark| mark.get() == "true")
    }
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
        Ok(Text { answer: bytes.into(), ..Text::default() })
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Text { answer: bytes.to_vec().into(), ..Text::default() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
        let (mut answer, mut others) = (Vec::new(), OtherParts::default());
        while let Some(part) = parts.next_element::<Part<'de>>()? {
            let target = if part.is_reasoning() { &mut others.thought } else { &mut answer };
            target.extend_from_slice(&part.text.unwrap_or_default().answer);
            others.thought.extend_from_slice(&part.thinking.unwrap_or_default().answer);
            others.refusal.extend(part.refusal);
        }
        Ok(Text { answer: answer.into(), other_parts: Some(others.into()) })
    }
}
