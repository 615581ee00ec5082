//! SEARCH/REPLACE blocks, in files that may hold such marks themselves.

use once_cell::sync::Lazy;
use regex::Regex;

use super::Fault;
use super::fence::dedent;
use crate::engine::draft::edit::Edit;
use crate::engine::draft::working::WorkingText;
use crate::text::regex;

static OPENER: Lazy<Regex> = Lazy::new(|| {
    regex(
        r"^(?<indent>\s*)(?:(?<marks><{3,}) ?(?i:SEARCH|ORIGINAL)\b|(?<dashes>-{5,}) SEARCH$)[>:]*(?<path>.*)$",
    )
});
static CLOSER: Lazy<Regex> =
    Lazy::new(|| regex(r"^\s*(?:>{3,} ?(?:REPLACE|UPDATED)|>{4,} ?(?i:replace)|\+{5,} REPLACE)\W*$"));

pub fn is_opener(line: &str) -> bool {
    OPENER.is_match(line)
}

pub fn is_closer(line: &str) -> bool {
    CLOSER.is_match(line)
}

fn is_rule(line: &str) -> bool {
    line.trim().len() >= 3 && line.trim().bytes().all(|byte| byte == b'=')
}

pub struct Block<'a> {
    /// What follows the word SEARCH, where some models put the path.
    pub label: &'a str,
    pub edit: Edit,
    /// How many lines of the reply it takes.
    pub length: usize,
}

/// Reads the block that opens on the first of `lines`.
pub fn read<'a>(lines: &[&'a str], targets: &[WorkingText]) -> Result<Block<'a>, Fault> {
    let opener = OPENER.captures(lines[0]).ok_or(Fault::BrokenBlock)?;
    let part = |name| opener.name(name).map_or("", |part| part.as_str());
    let (mut depth, mut rules) = (0, Vec::new());
    for (at, line) in lines[1..].iter().enumerate() {
        if is_opener(line) {
            depth += 1;
        } else if is_closer(line) && depth > 0 {
            depth -= 1;
        } else if is_closer(line) {
            let body = dedent(&lines[1..=at], part("indent").len());
            let (divider, end) = divide(&body, &rules, part("marks").len() + part("dashes").len(), targets)?;
            let owned = |lines: &[&str]| lines.iter().map(ToString::to_string).collect();
            let edit = Edit {
                search: owned(&body[..divider]),
                replace: owned(&body[divider + 1..end]),
                ..Edit::default()
            };
            return Ok(Block { label: part("path"), edit, length: at + 2 });
        } else if depth == 0 && is_rule(line) {
            rules.push(at);
        }
    }
    Err(Fault::BrokenBlock)
}

/// Where SEARCH ends, and where REPLACE does. A rule of `=` may also underline a title or belong to a merge conflict.
fn divide(
    body: &[&str],
    rules: &[usize],
    width: usize,
    targets: &[WorkingText],
) -> Result<(usize, usize), Fault> {
    if let [only] = rules {
        return Ok((*only, body.len()));
    }
    let is_filled = |line: &&str| !line.is_empty();
    let known: Vec<_> = targets.iter().flat_map(WorkingText::known_lines).filter(is_filled).collect();
    let is_quoted = |at: &usize| {
        let rule = body[*at].trim();
        let above = body[..*at].iter().map(|line| line.trim()).rfind(is_filled);
        let below = || body[at + 1..].iter().map(|line| line.trim()).find(is_filled);
        let pair = above.map(|above| [above, rule]).or_else(|| below().map(|below| [rule, below]));
        pair.is_some_and(|pair| known.windows(2).any(|lines| lines == pair))
    };
    let others: Vec<_> = rules.iter().copied().filter(|at| !is_quoted(at)).collect();
    let as_wide = others.iter().find(|at| body[**at].trim().len() == width);
    let divider = *as_wide.or(others.first()).ok_or(Fault::BrokenBlock)?;

    let may_hold_rules =
        targets.iter().any(WorkingText::is_document) || known.iter().any(|line| is_rule(line));
    let repeated = rules.iter().find(|at| **at > divider && body[**at] == body[divider] && !may_hold_rules);
    match repeated {
        None => Ok((divider, body.len())),
        // Some models close REPLACE as they closed SEARCH, before the last mark.
        Some(at) if at + 1 == body.len() => Ok((divider, *at)),
        Some(_) => Err(Fault::BrokenBlock),
    }
}
