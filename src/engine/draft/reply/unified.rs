//! Unified diffs, with or without their headers, and the patch format of OpenAI's models.

use std::collections::HashSet;

use once_cell::sync::Lazy;
use regex::Regex;

use super::Fault;
use crate::engine::draft::edit::Edit;
use crate::engine::draft::working::WorkingText;
use crate::text::regex;

static HUNK: Lazy<Regex> = Lazy::new(|| regex(r"^@@ -([0-9]+)(?:,([0-9]+))? \+"));
static PATCH_FILE: Lazy<Regex> = Lazy::new(|| regex(r"^\*\*\* (Update|Add|Delete) File: (.+)$"));
/// What stands between two files' hunks.
static PREAMBLE: Lazy<Regex> = Lazy::new(|| {
    regex(r"^(?:diff -|index [0-9a-f]+\.\.|(?:new|old|deleted)(?: file)? mode |\*\*\* (?:Begin|End) )")
});

pub struct Hunk<'a> {
    pub path: Option<&'a str>,
    pub edit: Edit,
}

/// Whether these lines start as only a diff does.
pub fn starts(lines: &[&str]) -> bool {
    let Some(first) = lines.first() else { return false };
    is_file_header(lines)
        || ["diff --git ", "@@ ", "*** Begin Patch"].iter().any(|start| first.starts_with(start))
        || *first == "@@"
        || PATCH_FILE.is_match(first)
}

fn is_file_header(lines: &[&str]) -> bool {
    matches!(lines, [old, new, ..] if old.starts_with("--- ") && new.starts_with("+++ "))
}

/// Whether lines with no header are a diff of a target all the same, and not its text.
pub fn is_headless(lines: &[&str], targets: &[WorkingText]) -> bool {
    let is_known =
        |line: &str| targets.iter().flat_map(WorkingText::known_lines).any(|known| known == line.trim());
    let first_with = |sign| lines.iter().find_map(|line| line.strip_prefix(sign).map(|rest| (*line, rest)));
    let is_signed = |line: &&str| line.is_empty() || line.starts_with([' ', '+', '-']);
    let removes = first_with('-').is_some_and(|(line, rest)| is_known(rest) && !is_known(line));
    let adds = first_with('+').is_some_and(|(line, _)| !is_known(line));
    let quotes = || first_with(' ').is_some_and(|(line, _)| is_known(line));
    let all_signed = lines.iter().all(is_signed);
    (removes && adds) || (all_signed && (removes || adds) && quotes())
}

/// How many of these lines belong to the diff that starts on the first, when no fence says so.
pub fn length(lines: &[&str]) -> usize {
    let is_signed = |line: &str| line.starts_with([' ', '+', '-', '\\']);
    let mut owed = None;
    for (at, line) in lines.iter().enumerate() {
        let next = lines[at..].iter().position(|line| !line.is_empty()).map_or(lines.len(), |skip| at + skip);
        let goes_on = starts(&lines[next..])
            || lines.get(next).is_some_and(|line| PREAMBLE.is_match(line))
            // After a blank line and a complete hunk, a dash starts a list.
            || (lines.get(next).is_some_and(|line| is_signed(line)) && (next == at || owed != Some(0)));
        if !goes_on {
            return at;
        }
        if line.starts_with("@@") {
            owed = position(line).map(|(_, count)| count);
        } else if !line.starts_with(['+', '\\']) {
            owed = owed.map(|lines: usize| lines.saturating_sub(1));
        }
    }
    lines.len()
}

/// The first line, counted from 1, and the number of lines that a hunk's header claims to cover.
fn position(header: &str) -> Option<(usize, usize)> {
    let numbers = HUNK.captures(header)?;
    Some((numbers[1].parse().ok()?, numbers.get(2).map_or(Ok(1), |count| count.as_str().parse()).ok()?))
}

pub fn read<'a>(lines: &[&'a str], targets: &[WorkingText]) -> Result<Vec<Hunk<'a>>, Fault> {
    let known: HashSet<_> = targets.iter().flat_map(|target| target.current().lines()).collect();
    let (mut hunks, mut path, mut at) = (Vec::new(), None, 0);
    while let Some(line) = lines.get(at) {
        if is_file_header(&lines[at..]) {
            let name = lines[at + 1]["+++ ".len()..].split('\t').next().unwrap_or_default().trim();
            if name == "/dev/null" {
                return Err(Fault::DeletesFile);
            }
            path = Some(name);
            at += 2;
        } else if let Some(file) = PATCH_FILE.captures(line) {
            if &file[1] == "Delete" {
                return Err(Fault::DeletesFile);
            }
            path = file.get(2).map(|name| name.as_str().trim());
            at += 1;
        } else if PREAMBLE.is_match(line) {
            at += 1;
        } else {
            let start = at + usize::from(line.starts_with("@@"));
            // Within a hunk, `--- x` and `+++ y` change the comment `-- x`. A header has a hunk after it.
            let ends = |at: &usize| {
                let is_change = is_file_header(&lines[*at..]) && !starts(&lines[at + 2..]);
                (starts(&lines[*at..]) && !is_change) || PREAMBLE.is_match(lines[*at])
            };
            let end = (start.max(at + 1)..lines.len()).find(ends).unwrap_or(lines.len());
            let edit = hunk(&lines[start..end], position(line), &known);
            if edit.search != edit.replace || edit.final_newline.is_some() {
                hunks.push(Hunk { path, edit });
            }
            at = end;
        }
    }
    Ok(hunks)
}

fn hunk(lines: &[&str], position: Option<(usize, usize)>, known: &HashSet<&str>) -> Edit {
    let lines = &lines[..lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1)];
    // A model that forgets the space before one unchanged line tends to forget it before all.
    let mut unchanged =
        lines.iter().filter(|line| !line.trim().is_empty() && !line.starts_with(['+', '-', '\\']));
    let has_space = |line: &&str| line.strip_prefix(' ').is_some_and(|text| known.contains(text));
    let lacks_spaces = !unchanged.clone().all(has_space) && unchanged.all(|line| known.contains(line));
    let mut edit = Edit::default();
    let mut above = "";
    for line in lines {
        match line.split_at_checked(1) {
            Some(("+", text)) => edit.replace.push(text.into()),
            Some(("-", text)) => edit.search.push(text.into()),
            Some(("\\", _)) if above.starts_with('-') => edit.final_newline = Some(true),
            Some(("\\", _)) if above.starts_with('+') => edit.final_newline = Some(false),
            Some(("\\", _)) => {}
            _ => {
                let text = line.strip_prefix(' ').filter(|_| !lacks_spaces).unwrap_or(line);
                edit.search.push(text.into());
                edit.replace.push(text.into());
            }
        }
        above = line;
    }
    // A model that cannot count a hunk's lines has not counted the file's either.
    let position = position.filter(|(_, count)| *count == edit.search.len());
    Edit { line: position.and_then(|(first, _)| first.checked_sub(1)), ..edit }
}
