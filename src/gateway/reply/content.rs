//! What a reply's frames add up to.

use std::mem;

use super::chunk::{Choice, Chunk, Words};
use super::frames::Frame;
use super::think::{Think, split_at_lone_mark};
use super::unicode::Mender;
use super::{Completion, Delta, Fault, MAX_TEXT_BYTES, excerpt};
use crate::gateway::error_response::ErrorResponse;

pub struct Content<'a> {
    text: Mender,
    reasoning: Mender,
    think: Think,
    sink: Sink<'a>,
    /// Bytes of text and reasoning received.
    pub size: usize,
    text_size: usize,
    pub steps: usize,
    pub progress: Progress,
    has_finish_reason: bool,
    /// Why the model stopped early. It waits for the end of the reply, since the usage follows it.
    early_stop: Option<Fault>,
    refusal: String,
    /// The first frame, for as long as none has looked like part of a completion.
    unknown: Option<String>,
}

/// Gathers deltas, so that those of one network read go on as one.
struct Sink<'a> {
    on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send),
    completion: Completion,
    reasoned: bool,
    waiting_reasoning: String,
    /// How much of the completion's text has gone on.
    delivered: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Nothing,
    Begun,
    /// The model has finished, but usage or an error may follow.
    Finished,
    Done,
}

impl<'a> Content<'a> {
    pub fn new(on_delta: &'a mut (dyn FnMut(Delta<'_>) + Send)) -> Self {
        Self {
            text: Mender::default(),
            reasoning: Mender::default(),
            think: Think::default(),
            sink: Sink {
                on_delta,
                completion: Completion::default(),
                reasoned: false,
                waiting_reasoning: String::new(),
                delivered: 0,
            },
            size: 0,
            text_size: 0,
            steps: 0,
            progress: Progress::Nothing,
            has_finish_reason: false,
            early_stop: None,
            refusal: String::new(),
            unknown: None,
        }
    }

    pub fn take(&mut self, frame: Frame<'_>) -> Result<(), Fault> {
        let json = match frame {
            _ if self.progress == Progress::Done => return Ok(()),
            Frame::Error(body) => return Err(Fault::ErrorResponse(ErrorResponse::parse(body))),
            Frame::Data(data) if data.eq_ignore_ascii_case(b"[DONE]") => {
                self.progress = Progress::Done;
                return Ok(());
            }
            Frame::Data(json) | Frame::Document(json) => json,
        };
        let foreign = || Fault::Foreign(excerpt(json));
        let chunk: Chunk<'_> = serde_json::from_slice(json).map_err(|_| foreign())?;
        let choice = chunk.choice();
        let message =
            choice.filter(|choice| choice.delta.is_none()).and_then(|choice| choice.message.as_deref());
        match choice.and_then(|choice| choice.delta.as_ref()).or(message) {
            // Some gateways close a stream by repeating the whole message.
            Some(words) if message.is_some() && self.text_size > 0 => {
                [0, self.text_size].contains(&words.text().len()).then_some(()).ok_or_else(foreign)?;
            }
            Some(words) => self.hear(words)?,
            None => {}
        }
        if chunk.is_error() {
            return Err(Fault::ErrorResponse(ErrorResponse::parse(json)));
        }
        let completion = &mut self.sink.completion;
        completion.usage = chunk.usage().or(completion.usage);
        completion.model = completion.model.take().or_else(|| chunk.model());
        if !chunk.has_choices() {
            if self.progress == Progress::Nothing {
                self.unknown.get_or_insert_with(|| excerpt(json));
            }
            return Ok(());
        }
        self.unknown = None;
        let is_whole = matches!(frame, Frame::Document(_)) && (message.is_some() || choice.is_none());
        let finished = choice.map_or(Ok(false), Choice::has_finished).unwrap_or_else(|fault| {
            self.early_stop.get_or_insert(fault);
            true
        }) || is_whole;
        self.has_finish_reason |= finished;
        self.progress = self.progress.max(if finished { Progress::Finished } else { Progress::Begun });
        Ok(())
    }

    /// Passes on what has been gathered since the last time.
    pub fn deliver(&mut self) {
        let Sink { on_delta, completion, waiting_reasoning, delivered, .. } = &mut self.sink;
        let (reasoning, from) =
            (mem::take(waiting_reasoning), mem::replace(delivered, completion.text.len()));
        for delta in [Delta::Reasoning(&reasoning), Delta::Text(&completion.text[from..])] {
            if !matches!(delta, Delta::Reasoning("") | Delta::Text("")) {
                on_delta(delta);
            }
        }
    }

    /// Whether this is a whole answer. `stray` is what the body held outside any frame.
    pub fn verdict(&mut self, stray: String, interruption: Option<Fault>) -> Result<(), Fault> {
        self.flush();
        self.remove_late_marks();
        if !self.refusal.is_empty() {
            return Err(Fault::Refusal(mem::take(&mut self.refusal)));
        }
        if let Some(fault) = self.early_stop.take() {
            return Err(fault);
        }
        if !self.has_finish_reason {
            self.sink
                .completion
                .notes
                .push("the gateway gave no finish reason, so the end may be missing".into());
        }
        if let Some(unknown) = self.unknown.take() {
            return Err(Fault::Foreign(unknown));
        }
        match (self.progress, interruption) {
            (Progress::Nothing, _) if !stray.is_empty() => Err(Fault::Foreign(stray)),
            (Progress::Nothing | Progress::Begun, Some(interruption)) => Err(interruption),
            (Progress::Begun, _) => Err(Fault::BrokeOff(None)),
            _ if !self.sink.completion.text.trim_start().is_empty() => Ok(()),
            _ if self.sink.reasoned => Err(Fault::OnlyReasoning),
            _ => Err(Fault::Empty),
        }
    }

    pub fn into_completion(mut self) -> Completion {
        self.flush();
        self.sink.completion
    }

    fn hear(&mut self, words: &Words<'_>) -> Result<(), Fault> {
        let (reasoning, text) = (words.reasoning(), words.text());
        self.steps += usize::from(words.shows_progress());
        self.refusal.extend(words.refusal());
        if reasoning.is_empty() && text.is_empty() {
            return Ok(());
        }
        // A `stop` that is followed by more text was not the end.
        self.progress = Progress::Begun;
        self.text_size += text.len();
        self.size += reasoning.len() + text.len();
        if self.size > MAX_TEXT_BYTES {
            return Err(Fault::Runaway);
        }
        self.sink.pass(Delta::Reasoning(&self.reasoning.push(reasoning)));
        self.think.push(&self.text.push(text), &mut |delta| self.sink.pass(delta));
        Ok(())
    }

    /// Takes back what only the whole text shows to be reasoning, and harmony's closing token.
    fn remove_late_marks(&mut self) {
        let whole = mem::take(&mut self.sink.completion.text);
        let split = if self.sink.reasoned { None } else { split_at_lone_mark(&whole) };
        let (thought, mut answer) = split.unwrap_or(("", &whole));
        let had_marks = answer.len() < self.text_size;
        if had_marks {
            answer = answer.trim_end_matches("<|return|>").trim_end_matches("<|end|>");
        }
        if answer.len() < whole.len() {
            (self.sink.on_delta)(Delta::Restart);
            self.sink.delivered = 0;
        }
        self.sink.pass(Delta::Reasoning(thought));
        self.sink.pass(Delta::Text(answer));
        self.deliver();
    }

    /// Lets go of what was held back in case a character or a tag continued.
    fn flush(&mut self) {
        self.sink.pass(Delta::Reasoning(self.reasoning.end()));
        self.think.push(self.text.end(), &mut |delta| self.sink.pass(delta));
        self.think.end(&mut |delta| self.sink.pass(delta));
        self.deliver();
    }
}

impl Sink<'_> {
    fn pass(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Text(text) => self.completion.text.push_str(text),
            Delta::Reasoning(thought) => {
                self.reasoned |= !thought.is_empty();
                self.waiting_reasoning.push_str(thought);
            }
            Delta::Restart | Delta::Queued | Delta::Sent => (self.on_delta)(delta),
        }
    }
}
