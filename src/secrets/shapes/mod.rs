//! Secrets that show by their look or their surroundings, whoever they belong to.

mod assignments;
mod cookies;
mod diffs;
mod evidence;
mod manifests;
mod private_keys;
mod tables;
mod tokens;
mod urls;

use std::iter;
use std::ops::Range;

use memchr::memmem;
pub use private_keys::holds_private_key;
pub use tokens::is_token;
pub use urls::url_passwords;

use super::Finding;
use super::names::{PHRASES, STEMS};

const NAME: Alphabet = Alphabet::alphanumeric_and("_-");
const LONGEST_NAME: usize = 80;

/// In no order, and perhaps overlapping.
pub(super) fn find(text: &str) -> Vec<Finding> {
    let names = telling_names(text);
    let ranges = [
        tokens::find(text),
        urls::find(text),
        diffs::find(text),
        manifests::find(text),
        assignments::find(text, &names),
        cookies::find(text, &names),
        tables::find(text, &names),
    ];
    let mut findings = private_keys::find(text);
    findings.extend(ranges.into_iter().flatten().map(Finding::from));
    findings
}

/// The names in the text that may have to do with secrets, in order.
fn telling_names(text: &str) -> Vec<Range<usize>> {
    let lowered = text.to_ascii_lowercase();
    let mut names = Vec::new();
    for stem in STEMS {
        let mut name = 0..0;
        for start in memmem::find_iter(lowered.as_bytes(), stem) {
            if start >= name.end {
                name = NAME.run_around(text, start);
                names.push(name.clone());
            }
        }
    }
    for (phrase, _) in PHRASES {
        names.extend(memmem::find_iter(lowered.as_bytes(), phrase).map(|start| start..start + phrase.len()));
    }
    names.retain(|name| name.len() <= LONGEST_NAME);
    names.sort_unstable_by_key(|name| name.start);
    names.dedup();
    names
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
