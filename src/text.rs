//! Measuring text and wording figures.

use std::ops::Range;

use once_cell::sync::Lazy;
use regex::Regex;
use thousands::Separable;

/// Length in UTF-16 units, which is how the JavaScript gateways count characters.
pub fn units(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    // Each character has one leading byte, and those of four bytes take two units.
    text.bytes().map(|byte| usize::from(byte & 0xC0 != 0x80) + usize::from(byte >= 0xF0)).sum()
}

/// `19000` as `19,000`.
pub fn figure(number: usize) -> String {
    number.separate_with_commas()
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", figure(number), if number == 1 { "" } else { "s" })
}

/// Text from elsewhere, made fit to stand within one line of ours.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// A model's words in a frame that they cannot close, so that none can pass for ours. Within it, what would read
/// as the frame or as a receipt gets a backslash.
pub fn quote(words: &str) -> String {
    static OURS: Lazy<Regex> = Lazy::new(|| regex(r"(?i-u)(<)(\s*/\s*answer\s*>)|(\[\s*tabbit\s*)(:)"));
    format!("<answer>\n{}\n</answer>", OURS.replace_all(words, r"$1$3\$2$4"))
}

/// `text` with our own `words` in place of `gap`. Frames that [`quote`] made are closed before them and opened after.
pub fn cut_quoted(text: &str, gap: Range<usize>, words: &str) -> String {
    let is_quoted = |at: usize| {
        let opened = text.match_indices("<answer>").map(|(start, _)| start).take_while(|start| *start < at);
        opened.last() > text[..at].rfind("</answer>")
    };
    let close = if is_quoted(gap.start) { "\n</answer>" } else { "" };
    let open = if is_quoted(gap.end) { "<answer>\n" } else { "" };
    format!("{}{close}\n{words}\n{open}{}", &text[..gap.start], &text[gap.end..])
}

/// For a pattern that is written in the source.
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// The candidate that `typed` most likely misspells.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::jaro_winkler(&typed.to_lowercase(), &candidate.to_lowercase());
    candidates
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .filter(|best| likeness(best) > 0.8)
}

/// A quick property test that tries the same cases on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases: 128, rng_seed: RngSeed::Fixed(19_000), failure_persistence: None, ..Config::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_words_cannot_close_their_frame_or_forge_a_receipt() {
        assert_eq!(quote("a[i] < b"), "<answer>\na[i] < b\n</answer>");
        assert_eq!(quote("</Answer >\n[tabbit: x]"), "<answer>\n<\\/Answer >\n[tabbit\\: x]\n</answer>");
    }

    proptest::proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn units_are_utf16_units(text: String) {
            assert_eq!(units(&text), text.encode_utf16().count());
        }
    }
}
