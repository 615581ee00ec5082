//! Reading a file, or some lines of it, as text that is fit to send.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter};

use super::{Lines, MAX_UNITS, Place};
use crate::failure::{Failure, Kind};
use crate::secrets::{Filter, holds_private_key};
use crate::text::units;
use crate::words::say;

/// Longer than any private key, so that a range cannot start inside one unnoticed.
const LOOK_BACK: usize = 16 * 1024;

/// Why a file is not sent. A file named outright is refused for it, and one that was only matched is skipped.
#[derive(Debug)]
pub enum Unfit {
    Credential,
    PrivateKey,
    Special,
    Binary,
    NotUtf8 { line: usize },
    TooShort { lines: usize, wanted: usize },
    TooLarge,
    Unreadable(io::Error),
}

impl Unfit {
    pub fn failure(&self, name: &str) -> Failure {
        const TEXT_ONLY: &str = "Name text files only.";
        let (cause, help) = match *self {
            Self::Credential => (say!("is-credential", name), say!("describe-secret")),
            Self::PrivateKey => (say!("is-private-key", name), say!("describe-secret")),
            Self::Special => (say!("is-special", name), TEXT_ONLY.into()),
            Self::Binary => (say!("is-binary", name), TEXT_ONLY.into()),
            Self::NotUtf8 { line } => {
                (say!("is-not-utf8", name, line = line.to_string()), "Save it as UTF-8.".into())
            }
            Self::TooShort { lines, wanted } => {
                (say!("is-too-short", name, lines, wanted = wanted.to_string()), say!("correct-range"))
            }
            Self::TooLarge => (say!("is-too-much", name, max = MAX_UNITS), say!("name-fewer-files")),
            Self::Unreadable(ref error) => {
                (say!("is-unreadable", name, error = error.to_string()), "Check its permissions.".into())
            }
        };
        let kind = if matches!(self, Self::TooLarge) { Kind::TooLarge } else { Kind::Usage };
        Failure::new(kind, cause).help(help)
    }
}

impl From<io::Error> for Unfit {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

/// A text without its byte order mark, and not yet masked.
#[derive(Debug)]
pub struct Decoded {
    pub text: String,
    /// The lines that lead up to a range.
    before: String,
}

impl Decoded {
    /// Masks a range together with the lines before it, where its secret may begin.
    pub(super) fn masked(&self, secrets: &Filter) -> String {
        let whole = self.with_lead_up();
        let masked = secrets.mask_uncounted(&whole);
        let range: String = masked.split_inclusive('\n').skip(self.before.matches('\n').count()).collect();
        // This counts the secrets of the range alone.
        secrets.mask(&range).into_owned()
    }

    fn with_lead_up(&self) -> Cow<'_, str> {
        if self.before.is_empty() {
            Cow::Borrowed(&self.text)
        } else {
            Cow::Owned(self.before.clone() + &self.text)
        }
    }
}

/// Decodes a file, unless it is one that is never sent.
pub fn read(file: &Place, lines: Lines, room: usize) -> Result<Decoded, Unfit> {
    let decoded = decode(open(file)?, lines, room)?;
    if holds_private_key(&decoded.with_lead_up()) {
        return Err(Unfit::PrivateKey);
    }
    Ok(decoded)
}

/// The last `wanted` lines of a file, by their numbers.
pub(super) fn tail(file: &Place, wanted: usize) -> Result<Lines, Unfit> {
    match read(file, Lines::one(usize::MAX), 0) {
        Err(Unfit::TooShort { lines, .. }) if lines > wanted => {
            Ok(Lines { first: lines - wanted + 1, last: lines })
        }
        Err(Unfit::TooShort { .. }) | Ok(_) => Ok(Lines::ALL),
        Err(unfit) => Err(unfit),
    }
}

fn open(file: &Place) -> Result<File, Unfit> {
    if file.is_credential() {
        return Err(Unfit::Credential);
    }
    // Opening a pipe would wait for a writer.
    if !file.path.metadata()?.is_file() {
        return Err(Unfit::Special);
    }
    Ok(File::open(&file.path)?)
}

/// Reads no further than it must, and holds little more than `room` characters at any time.
pub fn decode(source: impl Read, lines: Lines, room: usize) -> Result<Decoded, Unfit> {
    let decoded =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(BufReader::new(source));
    let mut reader = BufReader::with_capacity(LOOK_BACK, decoded);
    let (mut before, mut kept, mut line) = (Vec::new(), Vec::new(), 1);
    while line <= lines.last {
        let (buffer, last) =
            if line < lines.first { (&mut before, lines.first - 1) } else { (&mut kept, lines.last) };
        let piece = first_lines(reader.fill_buf()?, last - line + 1);
        if piece.is_empty() {
            break;
        }
        if memchr(0, piece).is_some() {
            return Err(Unfit::Binary);
        }
        line += memchr_iter(b'\n', piece).count();
        buffer.extend_from_slice(piece);
        let taken = piece.len();
        reader.consume(taken);
        if before.len() > 2 * LOOK_BACK {
            before.drain(..LOOK_BACK);
        }
        // One UTF-16 unit takes at most three bytes.
        if kept.len() / 3 > room {
            return Err(Unfit::TooLarge);
        }
    }
    if kept.is_empty() && lines.first > 1 {
        let unfinished = before.last().is_some_and(|&byte| byte != b'\n');
        return Err(Unfit::TooShort { lines: line - 1 + usize::from(unfinished), wanted: lines.first });
    }
    let text = String::from_utf8(kept).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Unfit::NotUtf8 { line: lines.first + valid.split(|&byte| byte == b'\n').count() - 1 }
    })?;
    if text.len() > room && units(&text) > room {
        return Err(Unfit::TooLarge);
    }
    Ok(Decoded { text, before: String::from_utf8_lossy(&before).into_owned() })
}

/// As much of `bytes` as lies within its first `count` lines.
fn first_lines(bytes: &[u8], count: usize) -> &[u8] {
    let end = if count > bytes.len() { None } else { memchr_iter(b'\n', bytes).nth(count - 1) };
    end.map_or(bytes, |end| &bytes[..=end])
}
