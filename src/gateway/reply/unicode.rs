//! Mending characters that a gateway split between two frames.

use std::borrow::Cow;
use std::mem;

/// Takes UTF-8 in which a lone `\ud83d` appears as three bytes, as `serde_json` gives it.
#[derive(Default)]
pub struct Mender {
    /// The start of a character: at most three bytes.
    held: Vec<u8>,
}

impl Mender {
    pub fn push<'a>(&mut self, bytes: &'a [u8]) -> Cow<'a, str> {
        if self.held.is_empty()
            && let Ok(text) = str::from_utf8(bytes)
        {
            return text.into();
        }
        let joined = [&mem::take(&mut self.held), bytes].concat();
        let (mut rest, mut text) = (joined.as_slice(), String::new());
        while let Some(run) = rest.utf8_chunks().next() {
            text.push_str(run.valid());
            rest = &rest[run.valid().len()..];
            let (mended, used) = match *rest {
                [0xED, a @ 0xA0..=0xAF, b, 0xED, c @ 0xB0..=0xBF, d, ..] => {
                    (char::decode_utf16([surrogate(a, b), surrogate(c, d)]).find_map(Result::ok), 6)
                }
                [] | [0xED, 0xA0..=0xAF, _] => break,
                [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] => (None, 3),
                _ if run.invalid().len() == rest.len() => break,
                _ => (None, run.invalid().len()),
            };
            text.push(mended.unwrap_or(char::REPLACEMENT_CHARACTER));
            rest = &rest[used..];
        }
        self.held = rest.into();
        text.into()
    }

    /// What stands for a character whose end never came.
    pub fn end(&mut self) -> &'static str {
        if mem::take(&mut self.held).is_empty() { "" } else { "\u{FFFD}" }
    }
}

fn surrogate(second: u8, third: u8) -> u16 {
    0xD000 | u16::from(second & 0x3F) << 6 | u16::from(third & 0x3F)
}
