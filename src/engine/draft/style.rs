//! A file's encoding and line ends, which a model never sees and a draft never changes.

use crate::diff::{Change, changes};
use crate::material::{Lines, decode};

const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The text of a file with plain line ends and no byte order mark. `None` if it is not text.
pub fn plain(bytes: &[u8]) -> Option<String> {
    Some(decode(bytes, Lines::ALL, usize::MAX).ok()?.text.replace("\r\n", "\n"))
}

/// Gives a plain text the line ends of `original`.
pub fn with_line_ends(original: &str, text: &str) -> String {
    let (long_ends, ends) = (original.matches("\r\n").count(), original.matches('\n').count());
    if long_ends == 0 {
        return text.into();
    }
    let usual_end = if long_ends * 2 > ends { "\r\n" } else { "\n" };
    let old_lines: Vec<_> = original.split_inclusive('\n').collect();
    let mut styled = String::new();
    let mut last_end = "";
    for (change, line) in changes(original, text) {
        last_end = match change {
            Change::Removed => continue,
            // In a file with mixed line ends, each untouched line keeps its own.
            Change::Kept(at) => ["\r\n", "\n"].into_iter().find(|end| old_lines[at].ends_with(end)),
            Change::Added => None,
        }
        .unwrap_or(usual_end);
        styled.extend([line, last_end]);
    }
    if !text.ends_with('\n') {
        styled.truncate(styled.len() - last_end.len());
    }
    styled
}

/// Encodes a text as the byte order mark of `original` says.
pub fn encoded_like(original: &[u8], text: &str) -> Vec<u8> {
    let units = "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
    match original {
        [0xFF, 0xFE, ..] => units.flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => units.flat_map(u16::to_be_bytes).collect(),
        _ if original.starts_with(UTF8_MARK) => [UTF8_MARK, text.as_bytes()].concat(),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_lines_end_as_most_old_ones_do() {
        assert_eq!(with_line_ends("a\r\nb\r\n", "a\nnew\nb\n"), "a\r\nnew\r\nb\r\n");
        assert_eq!(with_line_ends("a\r\nb", "a\nb\nnew"), "a\r\nb\r\nnew");
        assert_eq!(with_line_ends("a\r\nb\nc\n", "a\nnew\nb\n"), "a\r\nnew\nb\n");
    }

    proptest::proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn an_untouched_file_comes_back_byte_for_byte(text in "([ab 中😀]{0,3}\r?\n){0,8}[ab]{1,2}", mark in 0..4usize) {
            let bytes = encoded_like([&b""[..], UTF8_MARK, b"\xFF\xFE", b"\xFE\xFF"][mark], &text);
            assert_eq!(encoded_like(&bytes, &with_line_ends(&text, &plain(&bytes).unwrap())), bytes);
        }
    }
}
