//! What the copy is to hold, and where. This only reads.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use super::walk::Walk;
use super::{git, kinds};
use crate::failure::Result;
use crate::material::Workspace;

/// What is to be copied, and the folder that is to hold it all.
#[derive(Clone)]
pub struct Sources {
    pub repository: Workspace,
    /// The parent's `PATH` and the like, which may lead to an environment outside the repository.
    pub search_path: Vec<PathBuf>,
    pub home: PathBuf,
}

#[derive(Default)]
pub struct CopyPlan {
    /// The repository comes first.
    pub(super) trees: Vec<Tree>,
    /// The folders that files and variables name by absolute paths, with their copies: the repository, and Python
    /// environments.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// Too large to copy, or unreadable.
    pub left_out: Vec<String>,
}

pub(super) struct Tree {
    pub source: PathBuf,
    pub copy: PathBuf,
    /// By their names in the tree. A folder comes before what it holds.
    pub entries: Vec<(String, Entry)>,
}

pub(super) enum Entry {
    Folder,
    File(Stamp, Zone),
    /// To this path, as the copy is to spell it.
    Link(PathBuf),
    /// A file of our own making.
    Text(String),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Zone {
    Project,
    /// Ignored by git, as generated code is.
    Ignored,
    Packages,
}

/// Differs once a file has been written to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    #[cfg(unix)]
    changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            bytes: file.len(),
            modified: file.modified().ok(),
            #[cfg(unix)]
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

impl Sources {
    /// Where a path in the repository is in the copy. The top folder keeps its name, which some tools go by.
    pub fn copy_of(&self, path: &Path) -> PathBuf {
        let root = self.repository.root();
        let mut copy = self.home.join(root.file_name().unwrap_or("repository".as_ref()));
        copy.extend(path.strip_prefix(root).unwrap_or(Path::new("")));
        copy
    }

    /// Folders from elsewhere keep their whole path, and so their places relative to each other.
    pub(super) fn copy_of_outside(&self, folder: &Path) -> PathBuf {
        let mut copy = self.copy_of(self.repository.root()).with_added_extension("outside");
        copy.extend(folder.components().filter(|part| matches!(part, Component::Normal(_))));
        copy
    }
}

impl CopyPlan {
    /// Fails past the limits of size.
    pub fn of(sources: &Sources) -> Result<Self> {
        let mut walk = Walk::new(sources);
        walk.run()?;
        if walk.plan.project_files().any(|name| name.extension().is_some_and(|it| it == "py")) {
            let environments = sources.search_path.iter().filter_map(|folder| folder.parent());
            for environment in environments.filter(|folder| kinds::is_python_environment(folder)) {
                walk.include(environment);
            }
            walk.run()?;
        }
        let mut plan = walk.plan;
        let root = sources.repository.root();
        plan.trees.extend(git::trees(root, &sources.copy_of(root)));
        Ok(plan)
    }

    /// Where the copy's Python projects keep their packages. An editable install in an environment that we do not copy
    /// points at the real sources, so Python is told to look here first.
    pub fn python_path(&self) -> BTreeSet<PathBuf> {
        let files: BTreeSet<_> = self.project_files().collect();
        let is_package = |folder: &Path| files.contains(&*folder.join("__init__.py"));
        let manifests =
            files.iter().filter(|file| file.ends_with("pyproject.toml") || file.ends_with("setup.py"));
        let projects = manifests.filter_map(|file| file.parent()).filter(|project| !is_package(project));
        let Tree { source, copy, .. } = &self.trees[0];
        let packages_of = |project: &Path| {
            let src = project.join("src");
            copy.join(if source.join(&src).is_dir() && !is_package(&src) { &src } else { project })
        };
        projects.map(packages_of).collect()
    }

    fn project_files(&self) -> impl Iterator<Item = &Path> {
        let files =
            self.trees[0].entries.iter().filter(|(_, entry)| matches!(entry, Entry::File(_, Zone::Project)));
        files.map(|(name, _)| Path::new(name))
    }
}
