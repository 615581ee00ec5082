//! What one entry of `files` means. A name that exists is always taken literally.

use std::fs;

use once_cell::sync::Lazy;
use regex::Regex;

use super::walk::Search;
use super::{Lines, Place, Workspace};
use crate::failure::{Failure, Kind, Result};
use crate::text::closest;

/// `:10`, `:10-`, `:10-80`, `#L10-L80`, and a compiler's `:10:5`.
static RANGE: Lazy<Regex> = Lazy::new(|| {
    let pattern =
        r"^(?<path>.+?)[:#]L?(?<first>[0-9]+)(?::[0-9]+|(?<dash> ?(?:-|–|\.\.) ?)L?(?<last>[0-9]+)?)?$";
    Regex::new(pattern).expect("the pattern is valid")
});

pub enum Pattern {
    File(Place, Lines),
    Many(Search),
}

impl Pattern {
    pub fn parse(workspace: &Workspace, typed: &str) -> Result<Self> {
        let typed = typed.trim();
        if typed.is_empty() {
            return Err(usage(
                "An entry of `files` is empty.",
                "Remove it, or use . for the whole workspace.",
            ));
        }
        let place = workspace.locate(typed)?;
        if place.path.is_dir() {
            return Ok(Self::Many(Search::folder(place.path)));
        }
        if place.path.exists() {
            return Ok(Self::File(place, Lines::ALL));
        }
        if let Some(range) = RANGE.captures(typed) {
            let number = |name| range.name(name).map(|digits| digits.as_str().parse().unwrap_or(usize::MAX));
            let first = number("first").unwrap_or_default();
            let last =
                number("last").unwrap_or(if range.name("dash").is_some() { usize::MAX } else { first });
            let file = workspace.locate(&range["path"])?;
            if first == 0 || last < first || file.path.is_dir() || file.name.contains('*') {
                return Err(bad_range(typed));
            }
            if !file.path.exists() {
                return Err(missing(workspace, &file));
            }
            return Ok(Self::File(file, Lines { first, last }));
        }
        if typed.rsplit_once([':', '#']).is_some_and(|(path, _)| workspace.absolute(path).is_file()) {
            return Err(bad_range(typed));
        }
        if place.name.contains(['*', '?', '[', '{']) {
            return Search::glob(&place.path, typed).map(Self::Many);
        }
        Err(missing(workspace, &place))
    }
}

fn usage(message: impl Into<String>, help: impl Into<String>) -> Failure {
    Failure::new(Kind::Usage, message).help(help)
}

fn bad_range(typed: &str) -> Failure {
    usage(
        format!("{typed} is not a valid line range."),
        "Name one file and count its lines from 1, as in src/a.rs:10-80, src/a.rs:10- or src/a.rs:10.",
    )
}

fn missing(workspace: &Workspace, file: &Place) -> Failure {
    let (folder, leaf) = file.name.split_at(file.name.rfind('/').map_or(0, |slash| slash + 1));
    let siblings = file.path.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let names: Vec<_> = siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let help = match closest(leaf, names.iter().map(String::as_str)) {
        Some(name) => format!("Did you mean {folder}{name}?"),
        None => format!("Paths in `files` start at {}.", workspace.root().display()),
    };
    usage(format!("{} does not exist.", file.name), help)
}
