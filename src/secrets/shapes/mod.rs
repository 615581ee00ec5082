//! Secrets that show by their look or their surroundings, whoever they belong to.

mod assignments;
mod diffs;
mod private_keys;
mod tables;
mod tokens;
mod urls;

use std::iter;
use std::ops::Range;

pub use private_keys::holds_private_key;
pub use tokens::is_token;
pub use urls::url_passwords;

use super::Finding;

/// In no order, and perhaps overlapping.
pub(super) fn find(text: &str) -> Vec<Finding> {
    let mut findings = private_keys::find(text);
    let ranges = [
        tokens::find(text),
        urls::find(text),
        assignments::find(text),
        tables::find(text),
        diffs::find(text),
    ];
    findings.extend(ranges.into_iter().flatten().map(Finding::from));
    findings
}

/// A set of ASCII bytes.
struct Alphabet([bool; 256]);

impl Alphabet {
    const fn alphanumeric_and(signs: &str) -> Self {
        let mut members = [false; 256];
        let mut byte = 0_u8;
        while byte.is_ascii() {
            members[byte as usize] = byte.is_ascii_alphanumeric();
            byte += 1;
        }
        let mut index = 0;
        while index < signs.len() {
            members[signs.as_bytes()[index] as usize] = true;
            index += 1;
        }
        Self(members)
    }

    /// The unbroken run of members that reaches `at` from either side.
    fn run_around(&self, text: &str, at: usize) -> Range<usize> {
        let bytes = text.as_bytes();
        let mut run = at..at;
        while run.start > 0 && self.0[usize::from(bytes[run.start - 1])] {
            run.start -= 1;
        }
        while run.end < bytes.len() && self.0[usize::from(bytes[run.end])] {
            run.end += 1;
        }
        run
    }

    /// The runs of at least `shortest` members. It need only look at every `shortest`th byte to find them.
    fn runs(&self, text: &str, shortest: usize) -> impl Iterator<Item = Range<usize>> {
        let mut probe = shortest - 1;
        iter::from_fn(move || {
            while probe < text.len() {
                let run = self.run_around(text, probe);
                probe = run.end + shortest;
                if run.len() >= shortest {
                    return Some(run);
                }
            }
            None
        })
    }
}

/// Where `part`, which is a slice of `text`, stands in it.
fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// At most `bytes` bytes from `start` on, which keeps the work at each place of a long line bounded.
fn ahead(text: &str, start: usize, bytes: usize) -> &str {
    &text[start..text.floor_char_boundary(start + bytes)]
}

fn behind(text: &str, end: usize, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(bytes))..end]
}
