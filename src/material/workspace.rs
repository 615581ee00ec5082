//! The folder that a caller may read from and write to, and nothing beyond it.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use crate::failure::{Failure, Kind, Result};
use crate::paths;
use crate::secrets::is_credential;
use crate::words::{Words, say};

#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
    /// The folders that paths may lead into: the root, unless it is only what several have in common.
    bounds: Vec<PathBuf>,
}

/// A path known to be inside the workspace. Nothing need exist there.
#[derive(Clone, Debug)]
pub struct Place {
    /// As the caller knows it: relative to the workspace, with forward slashes.
    pub name: String,
    /// Absolute, with every link resolved.
    pub path: PathBuf,
}

impl Place {
    /// Neither a link's name nor its target may be that of a credential file.
    pub fn is_credential(&self) -> bool {
        is_credential(&self.path) || is_credential(Path::new(&self.name))
    }
}

impl Workspace {
    pub fn open(root: &Path) -> Result<Self> {
        let root = dunce::canonicalize(root).ok().filter(|root| root.is_dir()).ok_or_else(|| {
            Failure::new(Kind::Usage, say!("workspace-missing", root)).help(say!("work-in-a-folder"))
        })?;
        Ok(Self { bounds: vec![root.clone()], root })
    }

    pub(super) fn kept_to<'a>(self, folders: impl Iterator<Item = &'a Path>) -> Self {
        Self { bounds: folders.map(Into::into).collect(), ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The top of the git working tree that holds the workspace.
    pub fn repository(&self) -> Option<&Path> {
        self.root.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// Ignore files count from the top of the repository or, without one, from the workspace.
    pub fn ignore_rules(&self) -> IncrementalIgnore {
        let in_repository = self.repository().is_some();
        let mut builder = WalkBuilder::new(&self.root);
        builder.hidden(false).parents(in_repository).require_git(in_repository).current_dir(&self.root);
        builder.build_matchers().remove(0)
    }

    /// Finds where a path, as people type it, really leads.
    pub fn locate(&self, typed: &str) -> Result<Place> {
        self.confine(&self.absolute(typed)).map_err(|cause| {
            let bounds: Vec<_> = self.bounds.iter().map(|folder| folder.to_string_lossy()).collect();
            Failure::new(Kind::Usage, say!("bad-path", typed, cause))
                .help(format!("Name a project file inside {}.", bounds.join(" or ")))
        })
    }

    /// Resolves `~`, `.` and `..` without touching the disk.
    pub(super) fn absolute(&self, typed: &str) -> PathBuf {
        let typed = paths::expand(&typed.replace('\\', "/"));
        let mut path = self.root.clone();
        if typed.has_root() {
            path.push(typed);
        } else {
            descend(&mut path, typed.as_os_str());
        }
        without_dots(&path)
    }

    pub(super) fn confine(&self, path: &Path) -> Result<Place, Words> {
        let outside = || say!("is-outside");
        // Windows signs in to another machine merely to look at a path on it.
        if path.to_string_lossy().starts_with(r"\\") && !path.starts_with(&self.root) {
            return Err(outside());
        }
        let real = resolve_links(path).ok_or_else(|| say!("is-broken-link"))?;
        let is_in_bounds = self.bounds.iter().any(|folder| real.starts_with(folder));
        let real_name = self.name_of(&real).filter(|_| is_in_bounds).ok_or_else(outside)?;
        if real_name.split('/').any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(say!("is-in-git"));
        }
        Ok(Place { name: self.name_of(path).unwrap_or(real_name), path: real })
    }

    /// The path from the workspace's root, with forward slashes.
    pub fn name_of(&self, path: &Path) -> Option<String> {
        let relative = path.strip_prefix(&self.root).ok()?;
        Some(relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }
}

/// An absolute path with each `..` taken back.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            Component::Normal(name) => descend(&mut plain, name),
            other => plain.push(other),
        }
    }
    plain
}

/// Like `push`, which on Windows would take the range `a:2` for a path on drive A.
fn descend(path: &mut PathBuf, name: &OsStr) {
    path.push("");
    path.as_mut_os_string().push(name);
}

/// Canonicalizes as much of the path as exists.
fn resolve_links(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut real = dunce::canonicalize(existing).ok()?;
    for name in path.iter().skip(existing.iter().count()) {
        descend(&mut real, name);
    }
    Some(real)
}
