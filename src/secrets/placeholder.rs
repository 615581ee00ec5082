//! What stands in for a secret, and the way back.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use memchr::memmem;
use once_cell::sync::Lazy;
use regex::Regex;

use super::{Extent, Finding};
use crate::fingerprint::fingerprint;
use crate::text;

const OPENING: &str = "[masked-";
const FEWEST_DIGITS: usize = 6;

/// A placeholder, or what a model may leave of one: other case, other brackets, lost digits.
static REMNANT: Lazy<Regex> = Lazy::new(|| {
    text::regex(r"(?i-u)\[masked(?:[-_: ] ?[0-9a-z.]*)?\]|\[masked-[0-9a-z]*|masked[-_:][0-9a-f]{6,}\b")
});

/// A placeholder that stands for none of the file's own secrets: it was altered, or copied from elsewhere.
#[derive(Debug, PartialEq, Eq)]
pub struct UnknownPlaceholder(pub String);

/// A placeholder holds the start of a keyed fingerprint, so it means the same in every turn of a conversation.
#[derive(Default)]
pub struct Placeholders {
    hidden: HashMap<String, String>,
    /// The first placeholder of each secret that `count` has yet to see.
    uncounted: HashSet<String>,
    secrets: usize,
}

impl Placeholders {
    pub fn secrets(&self) -> usize {
        self.secrets
    }

    pub fn count(&mut self, masked: &str) {
        for placeholder in placeholders_in(masked) {
            self.secrets += usize::from(self.uncounted.remove(&masked[placeholder]));
        }
    }

    /// The text with its findings replaced, unless it has none outside earlier placeholders.
    pub fn replace(&mut self, text: &str, findings: Vec<Finding>) -> Option<String> {
        let findings = outside_placeholders(text, findings);
        if findings.is_empty() {
            return None;
        }
        let mut issued = HashMap::new();
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for Finding { range, extent } in findings {
            let secret = &text[range.clone()];
            masked.push_str(&text[copied..range.start]);
            masked.push_str(issued.entry(secret).or_insert_with(|| self.issue(secret, extent)));
            copied = range.end;
        }
        masked.push_str(&text[copied..]);
        Some(masked)
    }

    pub fn restore(&self, edited: &str, original: &str) -> Result<String, UnknownPlaceholder> {
        let its_own: HashSet<_> = REMNANT.find_iter(original).map(|remnant| remnant.as_str()).collect();
        let mut restored = String::with_capacity(edited.len());
        let mut copied = 0;
        for remnant in REMNANT.find_iter(edited) {
            let is_its_own = its_own.contains(remnant.as_str());
            let secret = match self.hidden.get(remnant.as_str()).filter(|secret| original.contains(*secret)) {
                // A file can hold a secret and, pasted from an earlier answer, that secret's placeholder.
                Some(_)
                    if is_its_own
                        && original.lines().any(|line| line == line_at(edited, remnant.start())) =>
                {
                    continue;
                }
                Some(secret) => secret,
                None if is_its_own => continue,
                // Where nothing was hidden, `rows[masked]` is only code.
                None if !remnant.as_str().contains('-') && !self.hides_any_of(original) => continue,
                None => return Err(UnknownPlaceholder(remnant.as_str().into())),
            };
            restored.push_str(&edited[copied..remnant.start()]);
            restored.push_str(secret);
            copied = remnant.end();
        }
        restored.push_str(&edited[copied..]);
        Ok(restored)
    }

    fn hides_any_of(&self, text: &str) -> bool {
        self.hidden.values().any(|secret| text.contains(secret))
    }

    fn issue(&mut self, secret: &str, extent: Extent) -> String {
        let digits = fingerprint(secret);
        let placeholder = (FEWEST_DIGITS..=digits.len())
            .map(|length| format!("{OPENING}{}]", &digits[..length]))
            .find(|placeholder| self.hidden.get(placeholder).is_none_or(|hidden| hidden == secret))
            .expect("whole fingerprints do not collide");
        let is_new = self.hidden.insert(placeholder.clone(), secret.into()).is_none();
        if is_new && extent != Extent::LaterLine {
            self.uncounted.insert(placeholder.clone());
        }
        placeholder
    }
}

pub fn has_placeholder(text: &str) -> bool {
    text.contains(OPENING)
}

fn line_at(text: &str, at: usize) -> &str {
    let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
    text[start..].lines().next().unwrap_or_default()
}

/// The stretches of a text that lie close to a placeholder.
pub fn surroundings(text: &str) -> Vec<&str> {
    const CLOSE: usize = 500;
    let widened = placeholders_in(text).map(|Range { start, end }| {
        Finding::from(
            text.floor_char_boundary(start.saturating_sub(CLOSE))..text.ceil_char_boundary(end + CLOSE),
        )
    });
    merged(widened.collect()).into_iter().map(|stretch| &text[stretch.range]).collect()
}

/// In order, with those that overlap made one.
fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_unstable_by_key(|finding| finding.range.start);
    findings.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            kept.extent = kept.extent.max(next.extent);
        }
        overlaps
    });
    findings
}

/// The parts of the findings that are not placeholders already, in order.
pub(super) fn outside_placeholders(text: &str, findings: Vec<Finding>) -> Vec<Finding> {
    let mut placeholders = placeholders_in(text).peekable();
    let mut parts = Vec::new();
    for Finding { mut range, extent } in merged(findings) {
        while let Some(placeholder) = placeholders.peek().filter(|next| next.start < range.end) {
            parts.push(Finding { range: range.start..placeholder.start, extent });
            range.start = range.start.max(placeholder.end);
            if placeholder.end > range.end {
                break;
            }
            placeholders.next();
        }
        parts.push(Finding { range, extent });
    }
    parts.retain(|part| !part.range.is_empty());
    parts
}

fn placeholders_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text.as_bytes(), OPENING).filter_map(|start| {
        let rest = &text[start + OPENING.len()..];
        let digits = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
        // Digits are only added to tell two secrets apart. Many more could be a secret themselves.
        let is_placeholder =
            (FEWEST_DIGITS..=2 * FEWEST_DIGITS).contains(&digits) && rest[digits..].starts_with(']');
        is_placeholder.then(|| start..start + OPENING.len() + digits + 1)
    })
}
