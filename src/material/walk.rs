//! Finding the files that a folder or a glob stands for.

use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use ignore::IncrementalIgnore;

use super::{Place, Workspace};
use crate::failure::{Failure, Kind, Result};
use crate::text::figure;

/// A pattern that matches more is refused before any file is opened.
const MAX_FILES: usize = 10_000;

pub struct Search {
    base: PathBuf,
    /// Matched against paths below `base`. A folder has none.
    glob: Option<GlobSet>,
    depth: usize,
}

#[derive(Default)]
pub struct Found {
    /// In order of name.
    pub files: Vec<Place>,
    /// Matches that are hidden, ignored, or links to somewhere forbidden.
    pub passed_over: Vec<Place>,
}

impl Search {
    pub fn folder(base: PathBuf) -> Self {
        Self { base, glob: None, depth: usize::MAX }
    }

    /// Starts at the deepest folder that exists, so `app/[id]/*.tsx` means the folder `[id]`.
    pub fn glob(path: &Path, typed: &str) -> Result<Self> {
        let base = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let rest = path.strip_prefix(base).unwrap_or(path);
        let glob = rest.to_string_lossy().replace('\\', "/");
        // Further down, too, brackets may be part of a name.
        let literal_brackets =
            glob.split('[').map(|piece| piece.replace(']', "[]]")).collect::<Vec<_>>().join("[[]");
        let compile = |glob| GlobBuilder::new(glob).literal_separator(true).empty_alternates(true).build();
        let globs = compile(&literal_brackets)
            .and_then(|literal| GlobSet::new(compile(&glob).into_iter().chain([literal])))
            .map_err(|error| {
                Failure::new(Kind::Usage, format!("{typed} is not a valid glob: {}.", error.kind()))
                    .help("Write globs in `files` like src/**/*.{ts,tsx}.")
            })?;
        let depth = if glob.contains("**") { usize::MAX } else { rest.components().count() };
        Ok(Self { base: base.to_owned(), glob: Some(globs), depth })
    }

    pub fn run(&self, workspace: &Workspace, typed: &str) -> Result<Found> {
        let mut rules = workspace.ignore_rules();
        let mut found = Found::default();
        let mut folders = vec![(self.base.clone(), 1)];
        while let Some((folder, depth)) = folders.pop() {
            let entries = fs::read_dir(&folder).map_err(|error| unreadable(&folder, &error))?;
            for entry in entries.flatten() {
                let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
                let wanted = if kind.is_dir() { depth < self.depth } else { self.matches(&path) };
                let Some(name) = wanted.then(|| workspace.name_of(&path)).flatten() else { continue };
                let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                let excluded = hidden || rules.matched(&name, kind.is_dir()).is_ignore();
                if kind.is_dir() {
                    folders.extend((!excluded).then_some((path, depth + 1)));
                } else if excluded {
                    found.passed_over.push(Place { name, path });
                } else if !kind.is_symlink() {
                    found.files.push(Place { name, path });
                } else {
                    // A link must not bring in a file that the search would have left out.
                    match workspace.confine(&path).ok().filter(|to| is_plain(to, workspace, &mut rules)) {
                        Some(target) => found.files.push(target),
                        None => found.passed_over.push(Place { name, path }),
                    }
                }
                if found.files.len() > MAX_FILES {
                    let message = format!("{typed} matches more than {} files.", figure(MAX_FILES));
                    return Err(Failure::new(Kind::TooLarge, message).help("Narrow the pattern in `files`."));
                }
            }
        }
        found.files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(found)
    }

    fn matches(&self, file: &Path) -> bool {
        self.glob
            .as_ref()
            .is_none_or(|glob| file.strip_prefix(&self.base).is_ok_and(|rest| glob.is_match(rest)))
    }
}

/// Whether a link's target is neither hidden nor ignored.
fn is_plain(target: &Place, workspace: &Workspace, rules: &mut IncrementalIgnore) -> bool {
    workspace.name_of(&target.path).is_some_and(|name| {
        !name.split('/').any(|part| part.starts_with('.')) && !rules.matched(&name, false).is_ignore()
    })
}

fn unreadable(folder: &Path, error: &std::io::Error) -> Failure {
    Failure::new(Kind::Host, format!("The folder {} cannot be read: {error}.", folder.display()))
        .help("Narrow the pattern in `files`, or add the folder to .gitignore.")
}
