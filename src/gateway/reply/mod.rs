//! Reading a reply: bytes in; deltas, and then an answer or a fault, out.

mod chunk;
mod frames;
mod think;
mod unicode;

use std::mem;
use std::ops::ControlFlow;

use self::chunk::{Chunk, Words};
use self::frames::{Frame, Frames};
use self::think::Think;
use self::unicode::Mender;
use super::complaint::Complaint;

/// Answer and reasoning together.
pub const MAX_TEXT_BYTES: usize = 4 << 20;
/// Bytes that bring no text: room for the longest answer as one frame of `\uXXXX` escapes.
const MAX_IDLE_BYTES: usize = 8 * MAX_TEXT_BYTES;

const NATURAL_ENDS: [&str; 6] = ["stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delta<'a> {
    Reasoning(&'a str),
    Text(&'a str),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completion {
    pub text: String,
    /// The model that the gateway says answered.
    pub model: Option<String>,
    pub usage: Option<Usage>,
}

/// Token counts. `input` leaves out `cached`; `output` includes `reasoning`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input: u32,
    pub output: u32,
    pub cached: u32,
    pub reasoning: u32,
}

/// Why an exchange gave no whole answer.
#[derive(Debug)]
pub enum Fault {
    /// The connection failed before any reply.
    Unanswered(String),
    Complaint(Complaint),
    Silent,
    Cut(Option<String>),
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

/// What the frames so far add up to.
struct Content<'a> {
    text: Mender,
    reasoning: Mender,
    think: Think,
    sink: Sink<'a>,
    /// Bytes of text and reasoning received.
    size: usize,
    progress: Progress,
}

struct Sink<'a> {
    on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send),
    completion: Completion,
    reasoned: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Nothing,
    Begun,
    /// The model has finished, but usage or an error may follow.
    Finished,
    Done,
}

impl<'a> Reply<'a> {
    pub fn new(on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send)) -> Self {
        let content = Content {
            text: Mender::default(),
            reasoning: Mender::default(),
            think: Think::default(),
            sink: Sink { on_delta, completion: Completion::default(), reasoned: false },
            size: 0,
            progress: Progress::Nothing,
        };
        Self { frames: Frames::default(), content, idle_bytes: 0 }
    }

    /// Breaks once the gateway has said that nothing follows.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<ControlFlow<()>, Fault> {
        let before = self.content.size;
        self.frames.feed(bytes, &mut |frame| self.content.take(frame))?;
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
                return Err(interruption.unwrap_or(Fault::Cut(None)));
            }
            outcome => outcome?,
        };
        self.content.flush();
        let Content { sink, progress, .. } = &self.content;
        match (progress, interruption) {
            (Progress::Nothing | Progress::Begun, Some(interruption)) => Err(interruption),
            (Progress::Nothing, _) if !stray.is_empty() => Err(Fault::Foreign(stray)),
            (Progress::Begun, _) => Err(Fault::Cut(None)),
            _ if !sink.completion.text.trim_start().is_empty() => Ok(()),
            _ if sink.reasoned => Err(Fault::OnlyReasoning),
            _ => Err(Fault::Empty),
        }
    }

    /// Whether neither text nor reasoning has arrived.
    pub fn is_blank(&self) -> bool {
        self.content.size == 0
    }

    pub fn into_completion(mut self) -> Completion {
        self.content.flush();
        self.content.sink.completion
    }
}

impl Content<'_> {
    fn take(&mut self, frame: Frame<'_>) -> Result<(), Fault> {
        let json = match frame {
            _ if self.progress == Progress::Done => return Ok(()),
            Frame::Error(body) => return Err(Fault::Complaint(Complaint::parse(body))),
            Frame::Data(b"[DONE]") => {
                self.progress = Progress::Done;
                return Ok(());
            }
            Frame::Data(json) | Frame::Document(json) => json,
        };
        let is_document = matches!(frame, Frame::Document(_));
        let foreign = || Fault::Foreign(String::from_utf8_lossy(json).into());
        let chunk: Chunk<'_> = serde_json::from_slice(json).map_err(|_| foreign())?;

        let choice = chunk.choice();
        // Some gateways close a stream by repeating the whole message.
        let words = choice
            .and_then(|choice| choice.delta.as_ref().or(choice.message.as_ref().filter(|_| self.size == 0)));
        words.map_or(Ok(()), |words| self.hear(words))?;
        if chunk.is_error() {
            return Err(Fault::Complaint(Complaint::parse(json)));
        }
        let completion = &mut self.sink.completion;
        completion.usage = chunk.usage().or(completion.usage);
        if completion.model.is_none() {
            completion.model = chunk.model();
        }
        let reached = match choice.and_then(|choice| choice.finish_reason.as_deref()) {
            _ if is_document && !chunk.has_choices() => return Err(foreign()),
            Some("length" | "max_tokens") => return Err(Fault::TokenLimit),
            None | Some("") if !is_document => Progress::Begun,
            None | Some("") => Progress::Finished,
            Some(reason) if NATURAL_ENDS.iter().any(|end| end.eq_ignore_ascii_case(reason)) => {
                Progress::Finished
            }
            Some(reason) => return Err(Fault::Stopped(reason.into())),
        };
        self.progress = self.progress.max(reached);
        Ok(())
    }

    fn hear(&mut self, words: &Words<'_>) -> Result<(), Fault> {
        let (reasoning, text) = (words.reasoning(), words.text());
        if reasoning.is_empty() && text.is_empty() {
            return Ok(());
        }
        // A `stop` that is followed by more text was not the end.
        self.progress = Progress::Begun;
        self.size += reasoning.len() + text.len();
        if self.size > MAX_TEXT_BYTES {
            return Err(Fault::Runaway);
        }
        self.sink.pass(Delta::Reasoning(&self.reasoning.push(reasoning)));
        self.think.push(&self.text.push(text), &mut |delta| self.sink.pass(delta));
        Ok(())
    }

    /// Lets go of what was held back in case a character or a tag continued.
    fn flush(&mut self) {
        self.sink.pass(Delta::Reasoning(self.reasoning.end()));
        self.think.push(self.text.end(), &mut |delta| self.sink.pass(delta));
        self.think.end(&mut |delta| self.sink.pass(delta));
    }
}

impl Sink<'_> {
    fn pass(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Text("") | Delta::Reasoning("") => return,
            Delta::Text(text) => self.completion.text.push_str(text),
            Delta::Reasoning(_) => self.reasoned = true,
        }
        (self.on_delta)(delta);
    }
}
