//! Deciding what a draft's worktree holds. This only reads; the parent's shell does the copying.

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use super::scratch;
use crate::failure::{Failure, Kind, Result};
use crate::material::{Workspace, without_dots};
use crate::secrets::is_credential;
use crate::text::figure;

/// The most that a worktree may hold.
const PROJECT: Size = Size { entries: 200_000, bytes: 2 << 30 };
/// The most that is copied of one ignored file or folder, such as generated code, and of all of them.
const ONE_IGNORED: Size = Size { entries: 2_000, bytes: 32 << 20 };
const ALL_IGNORED: Size = Size { entries: 20_000, bytes: 256 << 20 };
/// The most that is copied of installed packages. Windows takes several times as long over each file.
const PACKAGES: Size = Size { entries: if cfg!(windows) { 10_000 } else { 50_000 }, bytes: 1 << 30 };
/// A larger credential file is data, not a list of settings.
const MAX_CREDENTIAL_BYTES: u64 = 64 << 10;

const DEPENDENCIES: [&str; 6] = ["node_modules", "vendor", "bower_components", "Pods", "deps", ".yarn"];
/// Within dependencies, these find the project from their own location, so a link would lead them to the original.
const LAUNCHERS: [&str; 3] = [".bin", "bin", "composer"];
const CACHES: [&str; 6] = ["__pycache__", ".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];
/// Marks the build folder of a tool that knows what to rebuild: Cargo, `CMake` or Meson.
const BUILD_MARKS: [&str; 3] = [".rustc_info.json", "CMakeCache.txt", "meson-private"];

/// Names start at the top of the repository, and a folder comes before what it holds.
#[derive(Default)]
pub struct CopyPlan {
    pub copies: Vec<String>,
    /// What the installed packages hold, if they are few enough to copy.
    pub installed: Vec<String>,
    /// Otherwise, for each folder of dependencies, the packages to link to.
    pub shared: Vec<(String, Vec<PathBuf>)>,
    pub links: Vec<(String, Link)>,
    /// Too large to copy, or unreadable.
    pub left_out: Vec<String>,
    pub credentials: Vec<PathBuf>,
    /// The folders of dependencies at the top of the repository, where nearly all packages are.
    main_dependencies: Vec<String>,
}

pub enum Link {
    /// To this relative path, which stays in the worktree.
    Unchanged(PathBuf),
    /// To this name in the worktree.
    Inside(String),
    /// To this absolute path.
    Outside(PathBuf),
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

    fn of(metadata: Option<fs::Metadata>) -> Self {
        let file = metadata.filter(fs::Metadata::is_file);
        Self { entries: 1, bytes: file.map_or(0, |file| file.len()) }
    }

    /// Stops counting once the answer is "too large". Dependencies are counted apart.
    fn of_ignored(entry: &DirEntry, so_far: Self) -> Self {
        let mut size = so_far.plus(Self::of(entry.metadata().ok()));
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
    found: CopyPlan,
    total: Size,
    ignored: Size,
}

impl CopyPlan {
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
            Ok(()) => {
                surveyor.copy_packages();
                return Ok(surveyor.found);
            }
        };
        Err(Failure::new(Kind::Usage, format!("Checks run in a copy of the repository, and {root} {cause}."))
            .help("Add bulky folders to .gitignore, or leave out `checks`."))
    }

    /// Spares what an earlier round left in `tree` and is slow to make again: the build folders of its checks, and
    /// the main folders of dependencies. Returns the rest, which must go.
    pub fn reuse(&mut self, tree: &Path) -> Vec<PathBuf> {
        let is_kept = |folder: &Path| {
            let among = |names: &[String]| names.iter().any(|name| tree.join(name) == folder);
            among(&self.main_dependencies)
                || (BUILD_MARKS.iter().any(|mark| folder.join(mark).exists()) && !among(&self.copies))
        };
        let stale = all_but(tree, &is_kept).unwrap_or_else(|| vec![tree.to_owned()]);
        self.main_dependencies.retain(|name| tree.join(name).symlink_metadata().is_ok_and(|it| it.is_dir()));
        let is_needed =
            |name: &String| !self.main_dependencies.iter().any(|kept| Path::new(name).starts_with(kept));
        self.copies.retain(is_needed);
        self.installed.retain(is_needed);
        self.shared.retain(|(name, _)| is_needed(name));
        self.links.retain(|(name, _)| is_needed(name));
        stale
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
                let size = Size::of(entry.metadata().ok());
                self.total = self.total.plus(size);
                if kind.is_dir() {
                    self.found.copies.push(name.clone());
                    if zone == Zone::Dependencies && folder_name.is_empty() {
                        self.found.main_dependencies.push(name.clone());
                    }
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

    /// All or none: a linked package would load the originals of the others, and a program would hold two of each.
    fn copy_packages(&mut self) {
        let packages = self.found.shared.iter().flat_map(|(_, packages)| packages);
        let (mut entries, mut size) = (Vec::new(), Size::default());
        for entry in packages.flat_map(|package| WalkBuilder::new(package).standard_filters(false).build()) {
            let Ok(entry) = entry else { return };
            size = size.plus(Size::of(entry.metadata().ok()));
            if size.exceeds(PACKAGES) {
                return;
            }
            entries.push(entry);
        }
        self.found.shared.clear();
        for entry in entries {
            match self.repository.name_of(entry.path()) {
                Some(name) if entry.path_is_symlink() => self.link(entry.path(), name),
                name => self.found.installed.extend(name),
            }
        }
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
        // A build folder remembers where the real sources are.
        if named(&CACHES) || holds(&["CACHEDIR.TAG"]) || holds(&BUILD_MARKS) {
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
            Some(_) if written.is_relative() && !climbs_out(&name, &written) => Link::Unchanged(written),
            Some(inside) => Link::Inside(inside),
            None => Link::Outside(target),
        };
        self.found.links.push((name, link));
    }
}

/// Whether a relative link passes through the repository's parent on its way back in.
fn climbs_out(name: &str, target: &Path) -> bool {
    target.iter().take_while(|part| *part == "..").count() > name.matches('/').count()
}

/// The fewest paths that cover all in a folder but what is to be kept; `None` if it holds nothing to keep.
fn all_but(folder: &Path, is_kept: &dyn Fn(&Path) -> bool) -> Option<Vec<PathBuf>> {
    let (mut rest, mut keeps) = (Vec::new(), false);
    for entry in fs::read_dir(folder).ok()?.flatten() {
        let path = entry.path();
        let within = match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            true if is_kept(&path) => Some(Vec::new()),
            true if entry.file_name() != "node_modules" => all_but(&path, is_kept),
            _ => None,
        };
        keeps |= within.is_some();
        rest.extend(within.unwrap_or_else(|| vec![path]));
    }
    keeps.then_some(rest)
}
