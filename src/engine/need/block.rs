//! Reading a `need` block as models really write it.

use once_cell::sync::Lazy;
use regex::Regex;

use crate::text::regex;

/// More entries than this would each get too little room to be of use.
const MAX_ENTRIES: usize = 40;

/// A bullet or a number before an entry.
static MARKER: Lazy<Regex> = Lazy::new(|| regex(r"^(?:[-*+•]|[0-9]+[.)])\s+"));
/// A reason after a path. A search may hold any of these marks, so only a comment ends one.
static REASON: Lazy<Regex> = Lazy::new(|| regex(r"\s+(?:#|//|[-–—]+\s+[^0-9\s]|\(|<-)|（"));
static COMMENT: Lazy<Regex> = Lazy::new(|| regex(r"\s{2,}(?:#|//)\s"));
/// `a.rs lines 10-20`, `a.rs (lines 10 to 20)`, `a.rs: 10-20`
static SPELLED_RANGE: Lazy<Regex> =
    Lazy::new(|| regex(r"(?i)(?::\s+|[:,]?\s+\(?lines?\s+|：)([0-9]+)(?:\s*(?:-|–|to)\s*([0-9]+))?\)?"));
/// With no fence around it, an entry must look like nothing else.
static BARE_ENTRY: Lazy<Regex> = Lazy::new(|| regex(r"^`?(?:grep:.+|\S+[./]\S*\w`?)$"));
/// `a.rs:10-20, 40-50`
static MORE_RANGES: Lazy<Regex> = Lazy::new(|| regex(r"^(.+):([0-9-]+(?:,\s*[0-9-]+)+)$"));

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Need {
    pub entries: Vec<String>,
    /// The rest of the reply.
    pub remarks: String,
}

impl Need {
    /// `None` unless the reply asks for something. A block that is quoted inside another does not count.
    pub fn parse(reply: &str) -> Option<Self> {
        let mut need = Self::default();
        let mut lines = reply.lines().peekable();
        while let Some(line) = lines.next() {
            // The label may stand before the fence, or before bare entries.
            let labelled = if is_label(line) { lines.peek().copied().and_then(opening) } else { None };
            if labelled.is_some() {
                lines.next();
            } else if is_label(line) {
                while let Some(entry) =
                    lines.next_if(|next| BARE_ENTRY.is_match(&MARKER.replace(next.trim(), "")))
                {
                    need.entries.extend(entries(entry));
                }
                continue;
            }
            let Some((before, fence, label)) = labelled.or_else(|| opening(line)) else {
                need.remarks.extend([line, "\n"]);
                continue;
            };
            let is_need =
                labelled.is_some() || is_label(label) || lines.next_if(|next| is_label(next)).is_some();
            let closes = |line: &str| {
                line.trim().starts_with(fence) && line.trim().trim_matches(['`', '~']).is_empty()
            };
            let body: Vec<_> = lines.by_ref().take_while(|line| !closes(line)).collect();
            if is_need {
                need.remarks.push_str(before);
                need.entries.extend(body.into_iter().flat_map(entries));
            } else {
                need.remarks.extend([line, "\n", &body.join("\n"), "\n", fence, "\n"]);
            }
        }
        let mut seen = std::collections::HashSet::new();
        need.entries.retain(|entry| seen.insert(entry.clone()));
        need.entries.truncate(MAX_ENTRIES);
        need.remarks = need.remarks.trim().into();
        (!need.entries.is_empty()).then_some(need)
    }
}

/// The text before a fence that opens a block, the fence, and its label.
fn opening(line: &str) -> Option<(&str, &str, &str)> {
    let start = line.find("```").or_else(|| line.find("~~~"))?;
    let (before, rest) = line.split_at(start);
    let label = rest.trim_start_matches(['`', '~']);
    let opens = (before.trim().is_empty() && !label.contains('`')) || is_label(label);
    opens.then(|| (before, &rest[..rest.len() - label.len()], label))
}

fn is_label(text: &str) -> bool {
    let word = text.trim().trim_matches([':', '*']);
    word.eq_ignore_ascii_case("need") || word.eq_ignore_ascii_case("needs")
}

fn entries(line: &str) -> Vec<String> {
    let line = MARKER.replace(line.trim(), "");
    let line = line.trim_end_matches("```");
    if line.is_empty() || line.starts_with("# ") || line.starts_with("//") {
        return Vec::new();
    }
    let quoted = line.strip_prefix('`').and_then(|rest| rest.split_once('`'));
    let line = quoted.map_or(line, |(entry, _)| entry);
    if line.starts_with("grep:") || line.contains(":grep:") {
        return COMMENT.split(line).take(1).map(String::from).collect();
    }
    let line = SPELLED_RANGE.replace(line, |range: &regex::Captures| match range.get(2) {
        Some(last) => format!(":{}-{}", &range[1], last.as_str()),
        None => format!(":{}", &range[1]),
    });
    let entry =
        REASON.split(&line).next().unwrap_or_default().trim_end_matches(',').trim_matches(['"', '\'']);
    match MORE_RANGES.captures(entry) {
        Some(list) => list[2].split(',').map(|range| format!("{}:{}", &list[1], range.trim())).collect(),
        None => entry.split(", ").map(String::from).collect(),
    }
}
