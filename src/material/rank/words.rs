//! Reading prose and code alike as words: `parseHeader`, `parse_header` and "parse header" are the same two.

/// A word, whatever its case. It is a hash, so that reading a repository allocates nothing.
pub type Word = u64;

const EMPTY: Word = 0xcbf2_9ce4_8422_2325;
/// Words that agree this far are taken for forms of one word.
const SIGNIFICANT_LETTERS: usize = 8;

/// FNV-1a, a letter at a time.
#[expect(clippy::inline_always, reason = "runs for each byte, in a crate that is optimized for size")]
#[inline(always)]
fn extend(word: Word, letter: u32) -> Word {
    (word ^ u64::from(letter)).wrapping_mul(0x0100_0000_01b3)
}

/// Calls `visit` with each word and its bytes' range. A Chinese or Japanese character is a word by itself.
pub fn for_each_word(text: &str, mut visit: impl FnMut(Word, usize, usize)) {
    let bytes = text.as_bytes();
    let (mut word, mut letters, mut start, mut at) = (EMPTY, 0, 0, 0);
    while at <= bytes.len() {
        let byte = if at < bytes.len() { bytes[at] } else { b' ' };
        let (letter, width, starts_word, stands_alone) = match byte {
            b'a'..=b'z' | b'0'..=b'9' => (u32::from(byte), 1, false, false),
            b'A'..=b'Z' => {
                // The last capital of `XMLParser` starts a word too.
                let after_capital = at > 0 && bytes[at - 1].is_ascii_uppercase();
                let before_small = at + 1 < bytes.len() && bytes[at + 1].is_ascii_lowercase();
                (u32::from(byte | 0x20), 1, !after_capital || before_small, false)
            }
            0..=0x7F => (0, 1, true, false),
            _ => beyond_ascii(&text[at..]),
        };
        if starts_word && letters > 0 {
            // One ASCII letter says nothing.
            if at - start > 1 {
                visit(word, start, at);
            }
            (word, letters) = (EMPTY, 0);
        }
        if stands_alone {
            visit(extend(EMPTY, letter), at, at + width);
        } else if letter != 0 {
            if letters == 0 {
                start = at;
            }
            if letters < SIGNIFICANT_LETTERS {
                word = extend(word, letter);
            }
            letters += 1;
        }
        at += width;
    }
}

fn beyond_ascii(rest: &str) -> (u32, usize, bool, bool) {
    let c = rest.chars().next().unwrap_or(' ');
    let is_letter = c.is_alphanumeric();
    let is_ideograph = is_letter && c >= '\u{2E80}';
    let letter = if is_letter { c.to_lowercase().next().map_or(0, u32::from) } else { 0 };
    (letter, c.len_utf8(), !is_letter || is_ideograph, is_ideograph)
}

/// The English inflections of a word, so that "parsing" finds `parse`.
pub fn forms(word: &str) -> Vec<Word> {
    const ENDINGS: [&str; 6] = ["ing", "ed", "es", "s", "e", ""];
    let word = word.to_ascii_lowercase();
    let stem = ENDINGS.iter().find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() >= 3));
    let mut forms = Vec::new();
    if let Some(stem) = stem.filter(|stem| stem.is_ascii()) {
        for ending in ENDINGS {
            for_each_word(&format!("{stem}{ending}"), |form, _, _| forms.push(form));
        }
    }
    forms
}
