//! Reading text in the encoding that its byte order mark names. A library for this brings 150 KB of other encodings.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

const PIECE_BYTES: u64 = 8 * 1024;

/// The bytes after the mark, with UTF-16 turned into UTF-8. Any others pass unchecked.
pub fn as_utf8<'a>(mut source: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    source.by_ref().take(3).read_to_end(&mut start)?;
    let after = |mark: usize| Box::new(Cursor::new(start[mark..].to_vec()).chain(source));
    let utf16 = |source, unit| Box::new(Utf16 { source, unit, ready: VecDeque::new() });
    Ok(match start[..] {
        [0xEF, 0xBB, 0xBF] => after(3),
        [0xFF, 0xFE, ..] => utf16(after(2), u16::from_le_bytes),
        [0xFE, 0xFF, ..] => utf16(after(2), u16::from_be_bytes),
        _ => after(0),
    })
}

struct Utf16<'a> {
    source: Box<dyn Read + 'a>,
    unit: fn([u8; 2]) -> u16,
    ready: VecDeque<u8>,
}

impl Utf16<'_> {
    fn units(&mut self, max_bytes: u64) -> io::Result<Vec<u16>> {
        let mut bytes = Vec::new();
        self.source.by_ref().take(max_bytes).read_to_end(&mut bytes)?;
        Ok(bytes.chunks(2).map(|pair| pair.try_into().map_or(0xFFFD, self.unit)).collect())
    }
}

impl Read for Utf16<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() {
            let mut units = self.units(PIECE_BYTES)?;
            // The first half of a pair needs its second.
            if matches!(units.last(), Some(0xD800..0xDC00)) {
                units.extend(self.units(2)?);
            }
            self.ready = String::from_utf16_lossy(&units).into_bytes().into();
        }
        self.ready.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(bytes: &[u8]) -> String {
        io::read_to_string(as_utf8(bytes).unwrap()).unwrap()
    }

    #[test]
    fn half_a_character_at_the_end_is_marked() {
        assert_eq!(decoded(b"\xff\xfea\0b"), "a\u{FFFD}");
        assert_eq!(decoded(b"\xff\xfea\0\x3d\xd8"), "a\u{FFFD}");
    }

    proptest::proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn every_encoding_gives_the_text_back(piece in "[aé中😀\n]{0,9}", times in 0..3000_usize) {
            let text = piece.repeat(times);
            let marked = format!("\u{FEFF}{text}");
            let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
            for bytes in [text.as_bytes(), marked.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes)] {
                assert_eq!(decoded(bytes), text);
            }
        }
    }
}
