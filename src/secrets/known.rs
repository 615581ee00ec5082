//! Finding known values in a text, whole or shortened.
//!
//! Values arrive all through a call and any part of one may turn up, so this is an index of their
//! six-byte windows that grows cheaply, rather than an automaton that would be built again each time.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::value;

const WINDOW: usize = value::SHORTEST_SECRET;
/// Any eight bytes of a value hold one of the windows that start this far apart.
const STRIDE: usize = 3;
/// Keys of one kind share their first windows. Without a bound, each would be compared with all the others.
const MAX_PLACES: usize = 8;
const MAX_LEARNT: usize = 500;
const SIEVE_BITS: u32 = 16;

#[derive(Default)]
pub struct Known {
    values: HashSet<Arc<str>>,
    /// Each window's value, and where in the value it starts.
    places: HashMap<u64, Vec<(Arc<str>, usize)>>,
    /// Rules out nearly every window of a text without a look-up in `places`.
    sieve: Vec<bool>,
    learnt: usize,
}

impl Known {
    /// `secret` must be on one line.
    pub fn add(&mut self, secret: &str) {
        if secret.len() < WINDOW || self.values.contains(secret) {
            return;
        }
        let secret = Arc::<str>::from(secret);
        let last = secret.len() - WINDOW;
        if self.sieve.is_empty() {
            self.sieve = vec![false; 1 << SIEVE_BITS];
        }
        for start in (0..last).step_by(STRIDE).chain([last]) {
            let window =
                secret.as_bytes()[start..start + WINDOW].iter().fold(0, |window, &byte| slide(window, byte));
            self.sieve[slot(window)] = true;
            let places = self.places.entry(window).or_default();
            if places.len() < MAX_PLACES || (start == last && secret.len() <= 2 * WINDOW) {
                places.push((secret.clone(), start));
            }
        }
        self.values.insert(secret);
    }

    /// Remembers a value that its surroundings gave away, to find it where they do not.
    pub fn learn(&mut self, secret: &str) {
        // A mistake here would be repeated all over the call, so only the plainest cases count.
        let is_one_word = secret
            .trim_end_matches('=')
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.+/!@#^&*~".contains(&byte));
        let is_distinct =
            || value::is_random(secret) || (secret.contains(char::is_numeric) && value::is_decorated(secret));
        if self.learnt < MAX_LEARNT
            && secret.len() >= 8
            && is_one_word
            && is_distinct()
            && !value::has_alphabet(secret)
        {
            self.learnt += usize::from(!self.values.contains(secret));
            self.add(secret);
        }
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();

        let mut window = 0;
        let mut rest = text.as_bytes();
        let mut covered = WINDOW - 1;
        while let Some(passed) = self.sift(rest, window) {
            (rest, window) = passed;
            let end = text.len() - rest.len();
            if end <= covered {
                continue;
            }
            for (secret, start) in self.places.get(&window).into_iter().flatten() {
                if let Some(range) = telling_part(text, end - WINDOW, secret, *start) {
                    covered = covered.max(range.end);
                    found.push(range);
                }
            }
        }
        found
    }

    /// Slides on to the next window that passes the sieve. Gives the bytes after it, and that window.
    #[inline(never)] // On its own, this loop over every byte keeps its values in registers.
    fn sift<'a>(&self, mut bytes: &'a [u8], mut window: u64) -> Option<(&'a [u8], u64)> {
        let sieve = self.sieve.get(..1 << SIEVE_BITS)?;
        while let [byte, rest @ ..] = bytes {
            (bytes, window) = (rest, slide(window, *byte));
            if sieve[slot(window)] {
                return Some((bytes, window));
            }
        }
        None
    }
}

fn slide(window: u64, byte: u8) -> u64 {
    (window << 8 | u64::from(byte)) & ((1 << (8 * WINDOW)) - 1)
}

/// Fibonacci hashing.
fn slot(window: u64) -> usize {
    (window.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - SIEVE_BITS)) as usize
}

/// All that the text and the secret share around a common window, if that gives the secret away.
fn telling_part(text: &str, in_text: usize, secret: &str, in_secret: usize) -> Option<Range<usize>> {
    let (text_before, text_after) = text.as_bytes().split_at(in_text);
    let (secret_before, secret_after) = secret.as_bytes().split_at(in_secret);
    let before = text_before.iter().rev().zip(secret_before.iter().rev()).take_while(|(a, b)| a == b).count();
    let after = text_after.iter().zip(secret_after).take_while(|(a, b)| a == b).count();
    let range = text.ceil_char_boundary(in_text - before)..text.floor_char_boundary(in_text + after);
    let part = text.get(range.clone())?;

    let tells = if part == secret {
        // A short, plain password may be the start of a longer word.
        let goes_on = text[range.end..].starts_with(|c: char| c.is_ascii_alphanumeric());
        !goes_on || secret.len() >= 12 || value::is_decorated(secret) || value::is_random(secret)
    } else {
        let is_an_end = before == secret_before.len() || after == secret_after.len();
        part.len() >= 20 || ((is_an_end || part.len() >= 12) && value::is_random(part))
    };
    tells.then_some(range)
}
