//! Deciding what a draft's worktree holds. This only reads; the parent's shell does the copying.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use ignore::IncrementalIgnore;

use super::scratch;
use crate::failure::{Failure, Kind, Result};
use crate::material::{Workspace, is_credential, without_dots};
use crate::text::figure;

/// The most that a worktree may hold.
const PROJECT: Size = Size { entries: 200_000, bytes: 2 << 30 };
/// The most that is copied of one ignored file or folder, such as generated code, and of all of them.
const ONE_IGNORED: Size = Size { entries: 2_000, bytes: 32 << 20 };
const ALL_IGNORED: Size = Size { entries: 20_000, bytes: 256 << 20 };
/// A larger credential file is data, not a list of settings.
const MAX_CREDENTIAL_BYTES: u64 = 64 << 10;

const DEPENDENCIES: [&str; 6] = ["node_modules", "vendor", "bower_components", "Pods", "deps", ".yarn"];
/// Within dependencies, these find the project from their own location, so a link would lead them to the original.
const LAUNCHERS: [&str; 3] = [".bin", "bin", "composer"];
const CACHES: [&str; 6] = ["__pycache__", ".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];
/// Marks a cache, or a build folder that remembers where the real sources are.
const CACHE_MARKS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "meson-private"];

/// Names start at the top of the repository, and a folder comes before what it holds.
#[derive(Default)]
pub struct Survey {
    pub copies: Vec<String>,
    /// For each folder of dependencies, the installed packages that are linked rather than copied.
    pub shared: Vec<(String, Vec<PathBuf>)>,
    /// Symbolic links that need a new target.
    pub links: Vec<(String, Link)>,
    /// Too large to copy, or unreadable.
    pub left_out: Vec<String>,
    pub credentials: Vec<PathBuf>,
}

pub enum Link {
    /// To this name in the worktree.
    Inside(String),
    /// To this path, exactly.
    Verbatim(PathBuf),
}

#[derive(Clone, Copy, Default)]
struct Size {
    entries: u64,
    bytes: u64,
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self { entries: self.entries + other.entries, bytes: self.bytes + other.bytes }
    }

    fn exceeds(self, limit: Self) -> bool {
        self.entries > limit.entries || self.bytes > limit.bytes
    }

    fn of(entry: &DirEntry) -> Self {
        let file = entry.metadata().ok().filter(fs::Metadata::is_file);
        Self { entries: 1, bytes: file.map_or(0, |file| file.len()) }
    }

    /// Stops counting once the answer is "too large". Dependencies are linked, so they cost nothing.
    fn of_ignored(entry: &DirEntry, so_far: Self) -> Self {
        let mut size = so_far.plus(Self::of(entry));
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && entry.file_name() != "node_modules" {
            let mut children = fs::read_dir(entry.path()).into_iter().flatten().flatten();
            while let Some(child) = children.next().filter(|_| !size.exceeds(ONE_IGNORED)) {
                size = Self::of_ignored(&child, size);
            }
        }
        size
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Zone {
    Project,
    Ignored,
    Dependencies,
}

struct Surveyor<'a> {
    repository: &'a Workspace,
    rules: IncrementalIgnore,
    found: Survey,
    total: Size,
    ignored: Size,
}

impl Survey {
    pub fn of(repository: &Workspace) -> Result<Self> {
        let (total, ignored) = Default::default();
        let mut surveyor =
            Surveyor { repository, rules: repository.ignore_rules(), found: Self::default(), total, ignored };
        let root = repository.root().display();
        let cause = match surveyor.visit(repository.root(), "", Zone::Project) {
            Err(error) => format!("cannot be read: {error}"),
            Ok(()) if surveyor.total.exceeds(PROJECT) => {
                let files = figure(usize::try_from(PROJECT.entries).unwrap_or_default());
                format!("holds more than {files} files or {} GB", PROJECT.bytes >> 30)
            }
            Ok(()) => return Ok(surveyor.found),
        };
        Err(Failure::new(Kind::Usage, format!("Checks run in a copy of the repository, and {root} {cause}."))
            .help("Add bulky folders to .gitignore, or leave out `checks`."))
    }
}

impl Surveyor<'_> {
    fn visit(&mut self, folder: &Path, folder_name: &str, zone: Zone) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().collect();
        entries.sort_by_cached_key(DirEntry::file_name);
        let mut shared = Vec::new();
        for entry in entries {
            let (path, Ok(leaf), Ok(kind)) =
                (entry.path(), entry.file_name().into_string(), entry.file_type())
            else {
                continue;
            };
            if leaf == ".git" || leaf == scratch::FOLDER || self.total.exceeds(PROJECT) {
                continue;
            }
            let name = format!("{folder_name}{leaf}");
            if kind.is_symlink() {
                self.link(&path, name);
            } else if kind.is_dir()
                && zone == Zone::Dependencies
                && !leaf.starts_with('@')
                && !LAUNCHERS.contains(&&*leaf)
            {
                shared.extend((!CACHES.contains(&&*leaf)).then_some(path));
            } else if let Some(zone) = self.zone_of(&entry, &name, zone) {
                let size = Size::of(&entry);
                self.total = self.total.plus(size);
                if kind.is_dir() {
                    self.found.copies.push(name.clone());
                    if self.visit(&path, &format!("{name}/"), zone).is_err() {
                        self.found.copies.pop();
                        self.found.left_out.push(name);
                    }
                } else if kind.is_file() {
                    self.found.copies.push(name);
                    self.found
                        .credentials
                        .extend((size.bytes <= MAX_CREDENTIAL_BYTES && is_credential(&path)).then_some(path));
                }
            }
        }
        if !shared.is_empty() {
            self.found.shared.push((folder_name.to_owned(), shared));
        }
        Ok(())
    }

    /// `None` leaves the entry out.
    fn zone_of(&mut self, entry: &DirEntry, name: &str, around: Zone) -> Option<Zone> {
        let (path, leaf) = (entry.path(), entry.file_name());
        let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let named = |names: &[&str]| is_dir && names.iter().any(|name| leaf == *name);
        let holds = |marks: &[&str]| is_dir && marks.iter().any(|mark| path.join(mark).exists());
        if around == Zone::Dependencies || named(&["node_modules"]) {
            return Some(Zone::Dependencies);
        }
        if around == Zone::Project
            && !named(&["__pycache__"])
            && !self.rules.matched(name, is_dir).is_ignore()
        {
            return Some(Zone::Project);
        }
        if named(&DEPENDENCIES) || holds(&["pyvenv.cfg", "conda-meta"]) {
            return Some(Zone::Dependencies);
        }
        if named(&CACHES) || holds(&CACHE_MARKS) {
            return None;
        }
        if around == Zone::Project {
            let size = Size::of_ignored(entry, Size::default());
            if size.exceeds(ONE_IGNORED) || self.ignored.plus(size).exceeds(ALL_IGNORED) {
                self.found.left_out.push(name.to_owned());
                return None;
            }
            self.ignored = self.ignored.plus(size);
        }
        Some(Zone::Ignored)
    }

    /// A link into the repository must lead into the worktree, or checks would see the original.
    fn link(&mut self, path: &Path, name: String) {
        let Ok(written) = fs::read_link(path) else { return };
        let target = without_dots(&path.join("..").join(dunce::simplified(&written)));
        let link = match self.repository.name_of(&target) {
            Some(_) if written.is_relative() && !climbs_out(&name, &written) => Link::Verbatim(written),
            Some(inside) => Link::Inside(inside),
            None => Link::Verbatim(target),
        };
        self.found.links.push((name, link));
    }
}

/// Whether a relative link passes through the repository's parent on its way back in.
fn climbs_out(name: &str, target: &Path) -> bool {
    target.iter().take_while(|part| *part == "..").count() > name.matches('/').count()
}
