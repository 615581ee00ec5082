//! Checking an answer's `path:line` citations against what the child was sent.

use once_cell::sync::Lazy;
use regex::Regex;

use super::{Entry, Lines, frames};
use crate::text::regex;

/// More than a reader would check, and a bound on the work.
const MAX_CITATIONS: usize = 200;
/// `example.com:443` cites nothing.
const DOMAINS: [&str; 8] = [".com", ".org", ".net", ".io", ".dev", ".cn", ".local", ".internal"];

static CITATION: Lazy<Regex> =
    Lazy::new(|| regex(r"((?:[a-z]+://)?[A-Za-z0-9_./\\@-]*\.[A-Za-z][A-Za-z0-9]*)(?::|#L)([0-9]+)"));
static HUNK: Lazy<Regex> = Lazy::new(|| regex(r"[-+]([0-9]+)(?:,([0-9]+))? "));
static NUMBER: Lazy<Regex> = Lazy::new(|| regex("[0-9]+"));

/// The citations of lines that no message shows or mentions, each once.
pub fn unshown_citations(answer: &str, messages: &[&str]) -> Vec<String> {
    let mut known: Vec<(String, Vec<Lines>)> = Vec::new();
    let mut unshown: Vec<String> = Vec::new();
    for citation in CITATION.captures_iter(answer).take(MAX_CITATIONS) {
        let (cited, [path, line]) = citation.extract();
        let is_address = path.contains("://") || DOMAINS.iter().any(|domain| path.ends_with(domain));
        let Some(line) = line.parse().ok().filter(|_| !is_address) else { continue };
        let path = path.replace('\\', "/").trim_start_matches(['.', '/']).to_owned();
        let at = known.iter().position(|(other, _)| *other == path).unwrap_or_else(|| {
            known.push((
                path.clone(),
                messages.iter().flat_map(|message| lines_known(message, &path)).collect(),
            ));
            known.len() - 1
        });
        if !known[at].1.iter().any(|lines| lines.covers(Lines::one(line)))
            && !unshown.iter().any(|one| one == cited)
        {
            unshown.push(cited.into());
        }
    }
    unshown
}

/// The lines of `path` that a message shows in a frame or a diff, or mentions after the path as a trace does.
fn lines_known(message: &str, path: &str) -> Vec<Lines> {
    let mut known = Vec::new();
    let number = |digits: &str| digits.parse().ok().map(Lines::one);
    let leaf = path.rsplit('/').next().unwrap_or(path);
    for frame in frames(message).iter().filter(|frame| frame.title.contains(leaf)) {
        match (frame.title.split_once(" ("), Entry::parse(frame.title, |_| false)) {
            (Some((name, kind)), _) if kind.contains("outline of") && is_same_file(name, path) => {
                known.extend(frame.body.lines().filter_map(|entry| number(entry.split('|').next()?)));
            }
            (_, Ok(Entry::Range(name, lines))) if is_same_file(name, path) => known.push(lines),
            _ if is_same_file(frame.title, path) => {
                known.push(Lines { first: 1, last: frame.body.lines().count() });
            }
            _ => {}
        }
    }
    let mut in_its_diff = false;
    for line in message.lines() {
        let line = line
            .split_once('|')
            .filter(|(digits, _)| number(digits).is_some())
            .map_or(line, |(_, text)| text);
        if let Some(name) = line.strip_prefix("+++ ") {
            in_its_diff = is_same_file(name.split('\t').next().unwrap_or(name), path);
        } else if in_its_diff && line.starts_with("@@ ") {
            for side in HUNK.captures_iter(line).take(2) {
                let length = side.get(2).and_then(|length| length.as_str().parse().ok()).unwrap_or(1_usize);
                known.extend(
                    number(&side[1])
                        .map(|start| Lines { last: start.first.saturating_add(length.max(1) - 1), ..start }),
                );
            }
        } else if let Some((before, after)) = line.split_once(leaf).filter(|_| !line.starts_with("### ")) {
            let folder =
                before.rsplit([' ', '"', '\'', '(', '`']).next().unwrap_or_default().replace('\\', "/");
            if is_same_file(&(folder + leaf), path) {
                known.extend(NUMBER.find_iter(after).filter_map(|digits| number(digits.as_str())));
            }
        }
    }
    known
}

/// Children shorten paths and traces lengthen them. A citation also loses what stands before a space or a bracket.
fn is_same_file(name: &str, cited: &str) -> bool {
    let ends_with = |long: &str, short: &str| {
        long.strip_suffix(short)
            .is_some_and(|before| !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_'))
    };
    ends_with(name, cited) || ends_with(cited, name)
}
