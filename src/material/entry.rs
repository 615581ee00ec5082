//! The grammar of one entry of `files`, `explore` or a `need` block.

use once_cell::sync::Lazy;
use regex::{Regex, RegexBuilder};

use super::Lines;
use crate::failure::{Failure, Kind, Result};
use crate::text::regex;
use crate::words::say;

/// `:10`, `:10-`, `:10-80`, `#L10-L80`, and a compiler's `:10:5`.
static RANGE: Lazy<Regex> = Lazy::new(|| {
    let pattern =
        r"^(?<path>.+?)[:#]L?(?<first>[0-9]+)(?::[0-9]+|(?<dash> ?(?:-|–|\.\.) ?)L?(?<last>[0-9]+)?)?$";
    regex(pattern)
});

#[derive(Debug)]
pub enum Entry<'a> {
    /// A file, a folder or a glob.
    Path(&'a str),
    Range(&'a str, Lines),
    /// `run.log:-100`
    Tail(&'a str, usize),
    /// `grep:TEXT`, or `src:grep:TEXT` to search one place.
    Grep(Option<&'a str>, Regex),
    /// `!pattern`
    Exclude,
}

impl<'a> Entry<'a> {
    /// A name that `exists` is always taken literally.
    pub fn parse(typed: &'a str, exists: impl Fn(&str) -> bool) -> Result<Self> {
        let typed = typed.trim();
        if matches!(typed, "" | "!") {
            return Err(Failure::new(Kind::Usage, say!("empty-entry"))
                .help("Remove it, or use . for the whole workspace."));
        }
        if exists(typed) {
            return Ok(Self::Path(typed));
        }
        if typed.starts_with('!') {
            return Ok(Self::Exclude);
        }
        if let Some(text) = typed.strip_prefix("grep:") {
            return Ok(Self::Grep(None, search_for(text)?));
        }
        if let Some((path, text)) = typed.split_once(":grep:") {
            return Ok(Self::Grep(Some(path), search_for(text)?));
        }
        if let Some((path, digits)) = typed.rsplit_once(":-")
            && let Ok(count @ 1..) = digits.parse()
        {
            return Ok(Self::Tail(path, count));
        }
        let Some(range) = RANGE.captures(typed) else { return Ok(Self::Path(typed)) };
        let number = |name| range.name(name).map(|digits| digits.as_str().parse().unwrap_or(usize::MAX));
        let first = number("first").unwrap_or_default();
        let last = number("last").unwrap_or(if range.name("dash").is_some() { usize::MAX } else { first });
        if first == 0 || last < first {
            return Err(bad_range(typed));
        }
        Ok(Self::Range(&typed[..range["path"].len()], Lines { first, last }))
    }
}

/// People and models search for `parse(` as readily as for `parse\(`, so the text also matches as it stands.
fn search_for(text: &str) -> Result<Regex> {
    let text = text.trim();
    let unquoted = ['"', '\'', '`'].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote));
    let text = unquoted.unwrap_or(text);
    let refusal =
        |cause| Failure::new(Kind::Usage, cause).help("Give it a regular expression, as in grep:fn parse_.");
    if text.is_empty() {
        return Err(refusal(say!("search-empty")));
    }
    let build = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
    let literal = regex::escape(text);
    let either = build(text).and_then(|_| build(&format!("{literal}|(?:{text})")));
    either.or_else(|_| build(&literal)).map_err(|_| refusal(say!("search-too-long")))
}

pub(super) fn bad_range(typed: &str) -> Failure {
    Failure::new(Kind::Usage, say!("bad-range", typed)).help(
        "Name one file and count its lines from 1, as in src/a.rs:10-80, src/a.rs:10- or, for the last 100, \
         run.log:-100.",
    )
}
