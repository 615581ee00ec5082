//! Private keys, found by their lines of Base64. So it does not matter what stands around each line (a diff's
//! signs, quotes, line numbers), nor whether the text starts or ends inside the key.

use std::iter;
use std::ops::Range;

use super::{Alphabet, ahead, behind};
use crate::secrets::{Extent, Finding, value};

const BASE64: Alphabet = Alphabet::alphanumeric_and("+/=");
const SHORTEST_LINE: usize = 40;
/// PEM wraps at 64 characters, and OpenSSH at 70.
const KEY_WIDTHS: [usize; 2] = [64, 70];
/// Room for a short last line and the margins around it.
const WIDEST_GAP: usize = 160;
/// Room for the headers of an encrypted key too.
const LABEL_DISTANCE: usize = 300;

/// Long runs of Base64 that follow closely on one another.
struct Block(Vec<Range<usize>>);

/// Whether the text has key data under a private key's label. The label alone is only a mention.
pub fn holds_private_key(text: &str) -> bool {
    let has_age_key = || super::tokens::find(text).into_iter().any(|token| text[token].starts_with("AGE-"));
    blocks(text).iter().any(|block| block.label(text).is_some_and(is_private))
        || (text.contains("AGE-SECRET-KEY-1") && has_age_key())
}

pub fn find(text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    for block in blocks(text) {
        if block.label(text).map_or_else(|| block.is_wrapped_like_a_key(text), is_private) {
            let extents = iter::once(Extent::FirstLine).chain(iter::repeat(Extent::LaterLine));
            found.extend(
                block.lines(text).into_iter().zip(extents).map(|(range, extent)| Finding { range, extent }),
            );
        }
    }
    found
}

fn blocks(text: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for run in BASE64.runs(text, SHORTEST_LINE).map(|run| without_margin(text, run)) {
        // Rules of equals signs and long paths are in the alphabet too.
        if text[run.clone()].matches(['=', '/', '+']).count() * 4 > run.len() {
            continue;
        }
        match blocks.last_mut() {
            Some(block) if is_gap(&text[block.end()..run.start]) => block.0.push(run),
            _ => blocks.push(Block(vec![run])),
        }
    }
    blocks
}

impl Block {
    fn end(&self) -> usize {
        self.0.last().map_or(0, |run| run.end)
    }

    /// What the line that opens or closes the block calls it: `RSA PRIVATE KEY`, `CERTIFICATE`.
    fn label<'a>(&self, text: &'a str) -> Option<&'a str> {
        let before = behind(text, self.0[0].start, LABEL_DISTANCE);
        let opening = before.rsplit_once("---BEGIN ").or(before.rsplit_once("- BEGIN "));
        let opening =
            opening.and_then(|(_, rest)| rest.split_once("---")).filter(|(_, rest)| !rest.contains("END "));
        let closing = self.closing(text).and_then(|(_, rest)| rest.split_once("---"));
        let putty = ["PuTTY-User-Key-File-", "Private-Lines: "].iter().any(|mark| before.contains(mark));
        opening.or(closing).map(|(label, _)| label).or(putty.then_some("PRIVATE KEY"))
    }

    /// What stands before and after `-----END `, if that comes next.
    fn closing<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        ahead(text, self.end(), WIDEST_GAP).split_once("-----END ").filter(|(gap, _)| is_gap(gap))
    }

    fn is_wrapped_like_a_key(&self, text: &str) -> bool {
        let is_key_line = |run: &&Range<usize>| {
            let line = &text[(*run).clone()];
            let before = behind(text, run.start, 2).as_bytes();
            let is_mixed_case = line.contains(char::is_lowercase) && line.contains(char::is_uppercase);
            // As in `sha384-…`, or a row of hexadecimal digests.
            let is_digest = matches!(before, [b'0'..=b'9', b'-']) || !is_mixed_case;
            KEY_WIDTHS.contains(&line.len()) && !is_digest && value::is_random(line)
        };
        // Only a certificate's encoding opens with two sequences, one within the other.
        let is_certificate =
            matches!(text[self.0[0].clone()].as_bytes(), [b'M', b'I', b'I', _, _, _, b'C', b'C', ..]);
        !is_certificate && self.0.iter().filter(is_key_line).count() >= 2
    }

    /// Its runs, and the short last lines among and after them.
    fn lines(&self, text: &str) -> Vec<Range<usize>> {
        let start = self.0[0].start;
        let closing = self.closing(text);
        let tail = closing.map_or_else(|| next_line(ahead(text, self.end(), WIDEST_GAP)), |(gap, _)| gap);
        let runs = BASE64.runs(&text[start..self.end() + tail.len()], 3);
        let runs = runs.map(|run| without_margin(text, start + run.start..start + run.end));
        let is_data = |run: &Range<usize>| {
            let data = &text[run.clone()];
            let ends_line = !text[run.end..].starts_with([':', '.', '-', ',', '(', '_'])
                || closing.is_some_and(|(gap, _)| run.end == self.end() + gap.len());
            let is_likely = closing.is_some() || data.ends_with('=') || value::is_random(data);
            data.len() >= SHORTEST_LINE - 1 || (ends_line && is_likely && data.contains(char::is_alphabetic))
        };
        runs.filter(is_data).collect()
    }
}

fn is_private(label: &str) -> bool {
    label.contains("PRIVATE KEY")
}

fn is_gap(between: &str) -> bool {
    between.len() <= WIDEST_GAP && !between.contains("-----") && between.matches('\n').count() <= 4
}

/// The rest of this line and all of the next.
fn next_line(text: &str) -> &str {
    text.match_indices('\n').nth(1).map_or(text, |(end, _)| &text[..end])
}

/// A diff's `+` and the `n` of `\n` are in the alphabet, but are no part of the key.
fn without_margin(text: &str, run: Range<usize>) -> Range<usize> {
    let is_margin = match (behind(text, run.start, 1), &text[run.clone()]) {
        ("\\", data) => data.starts_with(['n', 'r']),
        (_, data) => data.starts_with('+') && !KEY_WIDTHS.contains(&data.len()),
    };
    run.start + usize::from(is_margin)..run.end
}
