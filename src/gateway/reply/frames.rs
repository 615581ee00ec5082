//! Splitting a body into frames.
//!
//! A strict event-stream parser would lose what gateways send beside the standard: a plain JSON document,
//! `error:` lines, frames with no blank line between them, and a last frame with no line end.

use std::mem;

use memchr::memchr2;

use super::{Fault, MAX_EXCERPT_BYTES, excerpt};

const BOM: &[u8] = "\u{FEFF}".as_bytes();

#[derive(Clone, Copy)]
pub enum Frame<'a> {
    Data(&'a [u8]),
    Error(&'a [u8]),
    /// JSON outside any event.
    Document(&'a [u8]),
}

type Take<'a> = dyn FnMut(Frame<'_>) -> Result<(), Fault> + 'a;

#[derive(Default)]
pub struct Frames {
    /// The start of a line whose end has not arrived.
    line: Vec<u8>,
    after_cr: bool,
    event: Event,
    /// A frame that runs over several lines.
    data: Vec<u8>,
    /// Lines that belong to no frame, to quote if no frame ever comes.
    stray: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Event {
    #[default]
    Message,
    Error,
    KeepAlive,
    /// Bare JSON, which lasts to the end of the body.
    Document,
}

impl Frames {
    pub fn feed(&mut self, mut bytes: &[u8], take: &mut Take<'_>) -> Result<(), Fault> {
        while let Some(end) = memchr2(b'\n', b'\r', bytes) {
            let ends_crlf = self.after_cr && end == 0 && bytes[0] == b'\n' && self.line.is_empty();
            self.after_cr = bytes[end] == b'\r';
            if !self.line.is_empty() {
                let mut line = mem::take(&mut self.line);
                line.extend_from_slice(&bytes[..end]);
                self.read(&line, take)?;
            } else if !ends_crlf {
                self.read(&bytes[..end], take)?;
            }
            bytes = &bytes[end + 1..];
        }
        self.line.extend_from_slice(bytes);
        Ok(())
    }

    /// Passes on the last frame, and returns the stray lines.
    pub fn end(mut self, take: &mut Take<'_>) -> Result<String, Fault> {
        let line = mem::take(&mut self.line);
        self.read(&line, take)?;
        self.dispatch(take)?;
        Ok(excerpt(self.stray.trim_ascii()))
    }

    fn read(&mut self, line: &[u8], take: &mut Take<'_>) -> Result<(), Fault> {
        let line = line.strip_prefix(BOM).unwrap_or(line).trim_ascii();
        let field = |name: &[u8]| line.strip_prefix(name).map(<[u8]>::trim_ascii);
        if self.event == Event::Document {
            self.hold(line);
        } else if let Some(data) = field(b"data:") {
            if self.data.is_empty() && is_keep_alive(data) {
                return Ok(());
            }
            if self.event != Event::Message || !self.data.is_empty() || !is_taken(take(Frame::Data(data)))? {
                self.hold(data);
            }
        } else if line.starts_with(b"{") && self.stray.is_empty() && self.data.is_empty() {
            if !is_taken(take(Frame::Document(line)))? {
                self.event = Event::Document;
                self.hold(line);
            }
        } else if line.is_empty() {
            self.dispatch(take)?;
        } else if let Some(name) = field(b"event:") {
            self.event = match name {
                b"error" => Event::Error,
                _ if is_keep_alive(name) => Event::KeepAlive,
                _ => Event::Message,
            };
        } else if let Some(error) = field(b"error:") {
            take(Frame::Error(error))?;
        } else if [&b":"[..], b"id:", b"retry:"].iter().all(|name| field(name).is_none()) {
            let room = MAX_EXCERPT_BYTES.saturating_sub(self.stray.len());
            self.stray.extend(line.iter().chain(b"\n").take(room));
        }
        Ok(())
    }

    fn hold(&mut self, line: &[u8]) {
        self.data.extend_from_slice(line);
        self.data.push(b'\n');
    }

    fn dispatch(&mut self, take: &mut Take<'_>) -> Result<(), Fault> {
        let data = mem::take(&mut self.data);
        match (mem::take(&mut self.event), data.trim_ascii()) {
            (Event::Error, data) => take(Frame::Error(data)),
            (Event::KeepAlive, _) | (_, b"") => Ok(()),
            (Event::Message, data) => take(Frame::Data(data)),
            (Event::Document, data) => take(Frame::Document(data)),
        }
    }
}

/// A comment, or one of the words that gateways send in place of one.
fn is_keep_alive(text: &[u8]) -> bool {
    let letters = || text.iter().filter(|byte| !b"[]\"-_ ".contains(byte)).map(u8::to_ascii_lowercase);
    let words = ["ping", "keepalive", "heartbeat", "null"];
    text.starts_with(b":") || words.iter().any(|word| letters().eq(word.bytes()))
}

/// A frame that is whole on its line need not wait for a blank one. Any other may continue on the next.
fn is_taken(outcome: Result<(), Fault>) -> Result<bool, Fault> {
    match outcome {
        Err(Fault::Foreign(_)) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}
