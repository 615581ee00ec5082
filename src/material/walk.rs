//! Finding the files that a folder or a glob stands for.

use std::fs;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use ignore::IncrementalIgnore;

use super::exclude::Exclusions;
use super::tracked::Tracked;
use super::{Place, Workspace};
use crate::failure::{Failure, Kind, Result};
use crate::words::say;

pub struct Search {
    base: PathBuf,
    /// Matched against paths below `base`. A folder has none.
    glob: Option<GlobSet>,
    depth: usize,
    /// Whether it picks files by their names, as `*.lock` does and `src/**` does not.
    pub is_selective: bool,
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
        Self { base, glob: None, depth: usize::MAX, is_selective: false }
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
                Failure::new(Kind::Usage, say!("bad-glob", typed, error = error.kind().to_string()))
                    .help("Write globs like src/**/*.{ts,tsx}.")
            })?;
        let depth = if glob.contains("**") { usize::MAX } else { rest.components().count() };
        Ok(Self { base: base.to_owned(), glob: Some(globs), depth, is_selective: !glob.ends_with('*') })
    }

    /// Stops once it has found more than `max_files`. No file is opened.
    pub fn run(&self, workspace: &Workspace, exclusions: &Exclusions, max_files: usize) -> Result<Found> {
        let mut rules = Rules { workspace, ignore: workspace.ignore_rules(), tracked: None };
        let mut found = Found::default();
        let mut folders = vec![(self.base.clone(), 1)];
        while let Some((folder, depth)) = folders.pop() {
            let entries = fs::read_dir(&folder).map_err(|error| unreadable(&folder, &error))?;
            for entry in entries.flatten() {
                let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
                let wanted = if kind.is_dir() { depth < self.depth } else { self.matches(&path) };
                let Some(name) = wanted.then(|| workspace.name_of(&path)).flatten() else { continue };
                if exclusions.covers(&name, kind.is_dir()) {
                    continue;
                }
                let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                let excluded = hidden || rules.ignores(&name, kind.is_dir());
                if kind.is_dir() {
                    folders.extend((!excluded).then_some((path, depth + 1)));
                } else if excluded {
                    found.passed_over.push(Place { name, path });
                } else if !kind.is_symlink() {
                    found.files.push(Place { name, path });
                } else {
                    // A link must not bring in a file that the search would have left out.
                    match workspace.confine(&path).ok().filter(|to| rules.admits(to, exclusions)) {
                        Some(target) => found.files.push(target),
                        None => found.passed_over.push(Place { name, path }),
                    }
                }
                if found.files.len() > max_files {
                    return Ok(found);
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

struct Rules<'a> {
    workspace: &'a Workspace,
    ignore: IncrementalIgnore,
    /// Listed when the first ignored path is met.
    tracked: Option<Tracked>,
}

impl Rules<'_> {
    fn ignores(&mut self, name: &str, is_folder: bool) -> bool {
        self.ignore.matched(name, is_folder).is_ignore()
            && !self.tracked.get_or_insert_with(|| Tracked::list(self.workspace)).holds(name)
    }

    /// Whether a link's target is neither hidden, ignored nor excluded.
    fn admits(&mut self, target: &Place, exclusions: &Exclusions) -> bool {
        self.workspace.name_of(&target.path).is_some_and(|name| {
            let is_hidden = name.split('/').any(|part| part.starts_with('.'));
            !is_hidden && !exclusions.covers(&name, false) && !self.ignores(&name, false)
        })
    }
}

fn unreadable(folder: &Path, error: &std::io::Error) -> Failure {
    Failure::new(Kind::Host, say!("unreadable-folder", folder, error = error.to_string()))
        .help("Narrow the pattern, or leave the folder out with an entry that starts with !.")
}

pub fn nothing_in(typed: &str, skipped: usize) -> Failure {
    let message = match skipped {
        0 => say!("no-match", typed),
        _ => say!("only-skipped", typed, skipped),
    };
    Failure::new(Kind::Usage, message).help(
        "Folders and globs start at the workspace and skip ignored, hidden, binary, credential, generated \
         and very large files. To have one that is text and holds no credential, give its path.",
    )
}
