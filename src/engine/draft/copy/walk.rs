//! Listing the repository for the copy, with the installed packages that it links to.

use std::collections::HashMap;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use ignore::IncrementalIgnore;

use super::kinds;
use super::plan::{CopyPlan, Entry, Sources, Tree, Zone};
use crate::engine::draft::saved;
use crate::failure::{Failure, Kind, Result};
use crate::material::without_dots;
use crate::text::figure;
use crate::words::say;

const PROJECT: Size = Size { entries: 200_000, bytes: 2 << 30 };
const PACKAGES: Size = Size { entries: 1_000_000, bytes: 16 << 30 };
/// The most that is copied of one ignored file or folder, such as generated code, and of all of them.
const ONE_IGNORED: Size = Size { entries: 2_000, bytes: 32 << 20 };
const ALL_IGNORED: Size = Size { entries: 20_000, bytes: 256 << 20 };

#[derive(Clone, Copy, Default)]
struct Size {
    entries: usize,
    bytes: u64,
}

impl Size {
    fn of(entry: &fs::Metadata) -> Self {
        Self { entries: 1, bytes: if entry.is_file() { entry.len() } else { 0 } }
    }

    fn plus(self, other: Self) -> Self {
        Self { entries: self.entries + other.entries, bytes: self.bytes + other.bytes }
    }

    fn exceeds(self, limit: Self) -> bool {
        self.entries > limit.entries || self.bytes > limit.bytes
    }

    /// Stops counting once the answer is "too large". Packages are counted apart.
    fn plus_ignored(self, entry: &DirEntry) -> Self {
        let Ok(metadata) = entry.metadata() else { return self };
        let mut size = self.plus(Self::of(&metadata));
        if metadata.is_dir() && !kinds::holds_packages(&entry.path(), true) {
            let mut children = fs::read_dir(entry.path()).into_iter().flatten().flatten();
            while let Some(child) = children.next().filter(|_| !size.exceeds(ONE_IGNORED)) {
                size = size.plus_ignored(&child);
            }
        }
        size
    }
}

pub struct Walk<'a> {
    sources: &'a Sources,
    rules: IncrementalIgnore,
    pub plan: CopyPlan,
    /// The copy of each tree, by its source.
    copies: HashMap<PathBuf, PathBuf>,
    /// The index of the tree being listed. Those after it are still to come.
    tree: usize,
    project: Size,
    ignored: Size,
    packages: Size,
}

impl<'a> Walk<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        let [project, ignored, packages] = [Size::default(); 3];
        let rules = sources.repository.ignore_rules();
        let mut walk = Self {
            sources,
            rules,
            plan: CopyPlan::default(),
            copies: HashMap::new(),
            tree: 0,
            project,
            ignored,
            packages,
        };
        let root = sources.repository.root();
        walk.add_tree(root.to_owned(), sources.copy_of(root));
        walk.plan.moves.push((root.to_owned(), sources.copy_of(root)));
        walk
    }

    /// Lists every tree that has not been listed, and those that it leads to.
    pub fn run(&mut self) -> Result<()> {
        while let Some(tree) = self.plan.trees.get(self.tree) {
            let source = tree.source.clone();
            let zone = if self.tree == 0 { Zone::Project } else { Zone::Packages };
            let listed = self.visit(&source, "", zone).map_err(|error| format!("cannot be read: {error}"));
            if let Some(cause) = listed.err().or_else(|| self.excess()) {
                let message = say!("cannot-copy", folder = source.as_path(), cause);
                return Err(Failure::new(Kind::Usage, message).help(
                    "Add bulky data to .gitignore, or leave out `checks` and run them yourself after it lands.",
                ));
            }
            self.tree += 1;
        }
        Ok(())
    }

    /// Has a folder of packages copied although it is outside the repository, and says where it will be.
    pub fn include(&mut self, folder: &Path) -> Option<PathBuf> {
        let real = dunce::canonicalize(folder).ok()?;
        if self.copy_of(&real).is_none() {
            // A package finds the others beside it.
            let source = real.ancestors().find(|it| it.ends_with("node_modules")).unwrap_or(&real);
            if self.sources.repository.root().starts_with(source) || self.sources.home.starts_with(source) {
                return None;
            }
            self.add_tree(source.to_owned(), self.sources.copy_of_outside(source));
        }
        let copy = self.copy_of(&real)?;
        if kinds::is_python_environment(&real) {
            for path in [folder, &real] {
                if !self.plan.moves.iter().any(|(source, _)| path.starts_with(source)) {
                    self.plan.moves.push((path.to_owned(), copy.clone()));
                }
            }
        }
        Some(copy)
    }

    fn add_tree(&mut self, source: PathBuf, copy: PathBuf) {
        self.copies.insert(source.clone(), copy.clone());
        self.plan.trees.push(Tree { source, copy, entries: Vec::new() });
    }

    /// Where a path is in the copy, if it is in one of the trees.
    fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        let (source, copy) = path.ancestors().find_map(|folder| self.copies.get_key_value(folder))?;
        Some(copy.iter().chain(path.strip_prefix(source).ok()?).collect())
    }

    fn excess(&self) -> Option<String> {
        let (limit, what) = match (self.project.exceeds(PROJECT), self.packages.exceeds(PACKAGES)) {
            (true, _) => (PROJECT, "that git does not ignore"),
            (_, true) => (PACKAGES, "of installed packages"),
            _ => return None,
        };
        Some(format!("holds more than {} files or {} GB {what}", figure(limit.entries), limit.bytes >> 30))
    }

    fn visit(&mut self, folder: &Path, prefix: &str, around: Zone) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().collect();
        entries.sort_by_cached_key(DirEntry::file_name);
        for entry in entries {
            let (Ok(leaf), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata()) else {
                continue;
            };
            if leaf == ".git" || leaf == saved::FOLDER || self.excess().is_some() {
                continue;
            }
            let (path, name) = (entry.path(), format!("{prefix}{leaf}"));
            let is_folder = metadata.is_dir() || (metadata.is_symlink() && path.is_dir());
            let Some(zone) = self.zone_of(&entry, &name, is_folder, around) else { continue };
            match zone {
                Zone::Project => self.project = self.project.plus(Size::of(&metadata)),
                Zone::Packages => self.packages = self.packages.plus(Size::of(&metadata)),
                Zone::Ignored => {}
            }
            if metadata.is_symlink() {
                match self.link_target(&path, &name, is_folder && zone == Zone::Packages) {
                    Some(target) => self.add(name, Entry::Link(target)),
                    None => self.plan.left_out.push(name),
                }
            } else if metadata.is_file() {
                self.add(name, Entry::File((&metadata).into(), zone));
            } else if is_folder {
                self.add(name.clone(), Entry::Folder);
                if self.visit(&path, &format!("{name}/"), zone).is_err() {
                    self.plan.trees[self.tree].entries.pop();
                    self.plan.left_out.push(name);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, entry: Entry) {
        self.plan.trees[self.tree].entries.push((name, entry));
    }

    /// `None` leaves the entry out.
    fn zone_of(&mut self, entry: &DirEntry, name: &str, is_folder: bool, around: Zone) -> Option<Zone> {
        let path = entry.path();
        // Caches and build folders remember the real sources.
        let is_stale = || is_folder && (kinds::is_cache(&path) || kinds::is_build_folder(&path));
        if around == Zone::Packages {
            let is_beside_packages = path.parent().is_some_and(|parent| parent.ends_with("node_modules"));
            let is_tool_cache = is_beside_packages && entry.file_name().as_encoded_bytes().starts_with(b".");
            return (!(is_tool_cache && is_stale())).then_some(Zone::Packages);
        }
        let is_ignored = around == Zone::Ignored
            || path.ends_with("__pycache__")
            || self.rules.matched(name, is_folder).is_ignore();
        if is_folder && kinds::holds_packages(&path, is_ignored) {
            return Some(Zone::Packages);
        }
        if !is_ignored {
            return Some(Zone::Project);
        }
        if is_stale() {
            return None;
        }
        if around == Zone::Project {
            let size = Size::default().plus_ignored(entry);
            if size.exceeds(ONE_IGNORED) || self.ignored.plus(size).exceeds(ALL_IGNORED) {
                self.plan.left_out.push(name.to_owned());
                return None;
            }
            self.ignored = self.ignored.plus(size);
        }
        Some(Zone::Ignored)
    }

    /// A link to the repository or to packages must lead to their copy, or checks would reach the originals.
    fn link_target(&mut self, link: &Path, name: &str, leads_to_packages: bool) -> Option<PathBuf> {
        let written = fs::read_link(link).ok()?;
        let target = without_dots(&link.join("..").join(dunce::simplified(&written)));
        let climbs = written.iter().take_while(|part| *part == "..").count();
        let stays_in_tree =
            climbs <= name.matches('/').count() && target.starts_with(&self.plan.trees[self.tree].source);
        if written.is_relative() && stays_in_tree {
            return Some(written);
        }
        let moved = self.copy_of(&target).or_else(|| self.copy_of(&dunce::canonicalize(link).ok()?));
        match moved {
            None if leads_to_packages => self.include(&target),
            None => Some(target),
            moved => moved,
        }
    }
}
