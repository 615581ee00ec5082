//! Reading a reply: bytes in; deltas, and then an answer or a fault, out.

mod chunk;
mod content;
mod frames;
mod think;
mod unicode;

use std::mem;
use std::ops::ControlFlow;

use self::content::{Content, Progress};
use self::frames::Frames;
use super::error_response::ErrorResponse;

/// Answer and reasoning together.
pub const MAX_TEXT_BYTES: usize = 4 << 20;
/// Bytes that bring no text: room for the longest answer as one frame of `\uXXXX` escapes.
const MAX_IDLE_BYTES: usize = 8 * MAX_TEXT_BYTES;
const MAX_EXCERPT_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delta<'a> {
    Reasoning(&'a str),
    Text(&'a str),
    /// The text so far is not part of the answer: it proved to be reasoning, or the request is sent again.
    Restart,
    /// The request waits for others to finish.
    Queued,
    /// The request is on its way, for the first time or again.
    Sent,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    pub text: String,
    /// The model that the gateway says answered.
    pub model: Option<String>,
    pub usage: Option<Usage>,
    /// For the receipt, a few words each.
    pub notes: Vec<String>,
}

/// Token counts. `input` leaves out `cached`; `output` includes `reasoning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u32,
    pub output: u32,
    pub cached: u32,
    pub reasoning: u32,
}

impl Usage {
    /// All the tokens of the request, cached or not.
    pub(super) fn prompt(self) -> usize {
        self.input as usize + self.cached as usize
    }
}

/// Why an exchange gave no whole answer.
#[derive(Debug)]
pub enum Fault {
    /// The connection failed before any reply.
    Unanswered(String),
    ErrorResponse(ErrorResponse),
    Silent,
    BrokeOff(Option<String>),
    /// The server read only this much of the request.
    InputCut {
        tokens: usize,
    },
    /// The model's own words.
    Refusal(String),
    Empty,
    OnlyReasoning,
    TokenLimit,
    Stopped(String),
    Foreign(String),
    Runaway,
}

pub struct Reply<'a> {
    frames: Frames,
    content: Content<'a>,
    idle_bytes: usize,
}

impl<'a> Reply<'a> {
    pub fn new(on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send)) -> Self {
        Self { frames: Frames::default(), content: Content::new(on_delta), idle_bytes: 0 }
    }

    /// Breaks once the gateway has said that nothing follows.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<ControlFlow<()>, Fault> {
        let before = self.content.size;
        let read = self.frames.feed(bytes, &mut |frame| self.content.take(frame));
        self.content.deliver();
        read?;
        self.idle_bytes = if self.content.size > before { 0 } else { self.idle_bytes + bytes.len() };
        match self.content.progress {
            Progress::Done => Ok(ControlFlow::Break(())),
            _ if self.idle_bytes > MAX_IDLE_BYTES => Err(Fault::Runaway),
            _ => Ok(ControlFlow::Continue(())),
        }
    }

    /// The verdict, once the body has ended or been interrupted.
    pub fn end(&mut self, interruption: Option<Fault>) -> Result<(), Fault> {
        let stray = match mem::take(&mut self.frames).end(&mut |frame| self.content.take(frame)) {
            // Half a frame is the interruption's doing.
            Err(Fault::Foreign(_)) if interruption.is_some() || self.content.progress > Progress::Nothing => {
                return Err(interruption.unwrap_or(Fault::BrokeOff(None)));
            }
            outcome => outcome?,
        };
        self.content.verdict(stray, interruption)
    }

    /// Grows with each frame that shows the model at work.
    pub fn steps(&self) -> usize {
        self.content.steps
    }

    /// Whether neither text nor reasoning has arrived.
    pub fn is_blank(&self) -> bool {
        self.content.size == 0
    }

    pub fn into_completion(self) -> Completion {
        self.content.into_completion()
    }
}

/// Enough of a body to quote from.
fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_EXCERPT_BYTES)]).into()
}

#[cfg(test)]
mod tests;
