//! What an entry stands for on the disk.

use std::fs;
use std::path::{Path, is_separator};

use regex::Regex;

use super::entry::{Entry, bad_range};
use super::exclude::Exclusions;
use super::read::tail;
use super::walk::Search;
use super::{Lines, Place, Workspace};
use crate::failure::{Failure, Kind, Result};
use crate::text::closest;
use crate::words::say;

pub enum Pattern<'a> {
    File(Place, Lines),
    Many(Search),
    /// The place to search, and what for.
    Grep(&'a str, Regex),
}

impl<'a> Pattern<'a> {
    /// Each entry as it was typed, with what it stands for. The `!pattern` entries are not among them.
    pub fn parse_all(workspace: &Workspace, entries: &'a [String]) -> Result<Vec<(&'a str, Self)>> {
        let exists = |name: &str| workspace.locate(name).is_ok_and(|place| place.path.exists());
        let mut patterns = Vec::new();
        for (at, typed) in entries.iter().map(|entry| entry.trim()).enumerate() {
            let pattern = match Entry::parse(typed, exists)? {
                Entry::Exclude => continue,
                Entry::Path(path) => Self::path(workspace, path)?,
                Entry::Grep(path, regex) => Self::Grep(path.unwrap_or("."), regex),
                Entry::Range(path, lines) => Self::File(one_file(workspace, path, typed)?, lines),
                Entry::Tail(path, wanted) => {
                    let file = one_file(workspace, path, typed)?;
                    let lines = tail(&file, wanted).map_err(|unfit| unfit.failure(&file.name))?;
                    Self::File(file, lines)
                }
            };
            // A file that is named after a `!pattern` is an exception to it.
            let later = Exclusions::new(Some(workspace), &entries[at + 1..])?;
            if !matches!(&pattern, Self::File(file, _) if later.covers(&file.name, false)) {
                patterns.push((typed, pattern));
            }
        }
        Ok(patterns)
    }

    /// A file, a folder or a glob.
    pub fn path(workspace: &Workspace, typed: &str) -> Result<Self> {
        let place = workspace.locate(typed)?;
        if place.path.is_dir() {
            return Ok(Self::Many(Search::folder(place.path)));
        }
        if place.path.exists() {
            return Ok(Self::File(place, Lines::ALL));
        }
        if typed.rsplit_once([':', '#']).is_some_and(|(path, _)| workspace.absolute(path).is_file()) {
            return Err(bad_range(typed));
        }
        if place.name.contains(['*', '?', '[', '{']) {
            return Search::glob(&place.path, typed).map(Self::Many);
        }
        Err(missing(workspace, &place, typed))
    }
}

/// The file before a range.
fn one_file(workspace: &Workspace, path: &str, typed: &str) -> Result<Place> {
    let file = workspace.locate(path)?;
    if file.path.is_dir() || file.name.contains('*') {
        return Err(bad_range(typed));
    }
    if !file.path.exists() {
        return Err(missing(workspace, &file, path));
    }
    Ok(file)
}

fn missing(workspace: &Workspace, file: &Place, typed: &str) -> Failure {
    let is_absolute = Path::new(typed).is_absolute();
    let path = if is_absolute { typed } else { &file.name };
    let (folder, leaf) = path.split_at(path.rfind(is_separator).map_or(0, |slash| slash + 1));
    let siblings = file.path.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let names: Vec<_> = siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let help = match closest(leaf, names.iter().map(String::as_str)) {
        Some(name) => format!("Did you mean {folder}{name}?"),
        None if is_absolute => "Correct the path.".into(),
        None => format!("Paths start at {}.", workspace.root().display()),
    };
    Failure::new(Kind::Usage, say!("no-such-file", name = path)).help(help)
}
