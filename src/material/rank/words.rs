//! Reading prose and code alike as words: `parseHeader`, `parse_header` and "parse header" are the same two.

use std::ops::Range;

/// A word, whatever its case. It is a number, so that reading a repository allocates nothing.
pub type Word = u64;

/// Words that agree in this many bytes are taken for forms of one word. They fill a [`Word`] exactly.
const SIGNIFICANT_BYTES: usize = 8;

/// Calls `visit` with each word and where it stands. A Chinese or Japanese character is a word by itself,
/// and a single ASCII letter is none. This runs for every byte of a repository.
pub fn for_each_word(text: &str, mut visit: impl FnMut(Word, Range<usize>)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    while at < bytes.len() {
        let start = at;
        match bytes[at] {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
                let word;
                (word, at) = ascii_word(bytes, start);
                if at - start > 1 {
                    visit(word, start..at);
                }
            }
            0..=0x7F => at += 1,
            _ => {
                let (word, length) = other_word(&text[start..]);
                at += length;
                if let Some(word) = word {
                    visit(word, start..at);
                }
            }
        }
    }
}

/// The word that starts here, and where it ends: capitals, and then small letters and digits.
fn ascii_word(bytes: &[u8], start: usize) -> (Word, usize) {
    let mut end = start;
    while end < bytes.len() && bytes[end].is_ascii_uppercase() {
        end += 1;
    }
    // The last capital of `XMLParser` starts the next word.
    if end - start > 1 && end < bytes.len() && bytes[end].is_ascii_lowercase() {
        end -= 1;
    } else {
        while end < bytes.len() && matches!(bytes[end], b'a'..=b'z' | b'0'..=b'9') {
            end += 1;
        }
    }
    let (mut word, mut at) = (0, start);
    while at < end && at < start + SIGNIFICANT_BYTES {
        word = word << 8 | Word::from(bytes[at] | 0x20);
        at += 1;
    }
    (word, end)
}

/// The word beyond ASCII that `text` starts with, if any, and how many bytes to move on.
fn other_word(text: &str) -> (Option<Word>, usize) {
    let is_spelled = |c: char| c.is_alphanumeric() && ('\u{80}'..'\u{2E80}').contains(&c);
    let first = text.chars().next().unwrap_or_default();
    let length = if is_spelled(first) {
        text.find(|c| !is_spelled(c)).unwrap_or(text.len())
    } else {
        first.len_utf8()
    };
    let letters = text[..length].chars().flat_map(char::to_lowercase).take(SIGNIFICANT_BYTES);
    let hash = letters.fold(Word::MAX, |hash, letter| hash.rotate_left(17) ^ Word::from(letter));
    (first.is_alphanumeric().then_some(hash), length)
}

/// The English inflections of a word, so that "parsing" finds `parse`.
pub fn forms(word: &str) -> Vec<Word> {
    const ENDINGS: [&str; 6] = ["ing", "ed", "es", "s", "e", ""];
    let word = word.to_ascii_lowercase();
    let stem = ENDINGS.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3));
    let mut forms = Vec::new();
    if let Some(stem) = stem.filter(|stem| stem.is_ascii()) {
        for ending in ENDINGS {
            for_each_word(&format!("{stem}{ending}"), |form, _| forms.push(form));
        }
    }
    forms
}
