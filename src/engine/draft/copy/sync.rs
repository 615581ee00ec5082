//! Making the copy ourselves, where the parent's shell shares our temporary folder.
//!
//! Each run first undoes whatever the checks did to it and takes in what changed in the workspace, so a later run costs
//! little and cannot be helped or hurt by an earlier one. Only build folders stay: their tools know what to rebuild.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::kinds;
use super::plan::{CopyPlan, Entry, Stamp, Zone};
use super::relocate::Relocator;
use crate::disk;
use crate::engine::draft::temporary::TemporaryFolder;

pub struct SyncedCopy {
    home: TemporaryFolder,
    /// For each file in the copy, the stamps that its source and it had when it was copied.
    copied: HashMap<PathBuf, [Stamp; 2]>,
}

/// What is to be at each path of the copy, and its source.
type Wanted<'a> = HashMap<PathBuf, (&'a Entry, PathBuf)>;

impl SyncedCopy {
    pub fn new(home: TemporaryFolder) -> Self {
        Self { home, copied: HashMap::new() }
    }

    /// Makes the copy match the plan, then puts in the targets' texts. Returns the files that could not be read.
    pub fn sync(
        &mut self,
        plan: &CopyPlan,
        texts: &[(PathBuf, Vec<u8>)],
        cancel: &CancellationToken,
    ) -> io::Result<Vec<PathBuf>> {
        let home = self.home.path();
        ensure_direct(home)?;
        let mut wanted = Wanted::new();
        for tree in &plan.trees {
            for folder in tree.copy.ancestors().take_while(|folder| *folder != home) {
                wanted.insert(folder.to_owned(), (&Entry::Folder, PathBuf::new()));
            }
            for (name, entry) in &tree.entries {
                wanted.insert(tree.copy.join(name), (entry, tree.source.join(name)));
            }
        }
        self.prune(home, &mut wanted)?;
        let unreadable = self.fill(wanted, &Relocator::new(&plan.moves), cancel)?;
        for (file, text) in texts {
            ensure_direct(file)?;
            fs::create_dir_all(file.parent().unwrap_or(file))?;
            disk::write_whole(file, text)?;
        }
        Ok(unreadable)
    }

    /// Removes from the folder what is not as wanted, and from `wanted` what is.
    fn prune(&self, folder: &Path, wanted: &mut Wanted) -> io::Result<()> {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let (path, found) = (entry.path(), entry.metadata()?);
            let is_right = match wanted.get(&path) {
                Some((Entry::Folder, _)) => found.is_dir() && disk::is_open(&found),
                Some((Entry::File(source, _), _)) => {
                    self.copied.get(&path) == Some(&[*source, (&found).into()])
                }
                Some((Entry::Link(target), _)) => fs::read_link(&path).is_ok_and(|found| found == *target),
                Some((Entry::Text(_), _)) => false,
                None => found.is_dir() && kinds::is_build_folder(&path),
            };
            if !is_right {
                disk::remove(&path)?;
            } else if let Some((Entry::Folder, _)) = wanted.remove(&path) {
                self.prune(&path, wanted)?;
            }
        }
        Ok(())
    }

    fn fill(
        &mut self,
        wanted: Wanted,
        relocator: &Relocator,
        cancel: &CancellationToken,
    ) -> io::Result<Vec<PathBuf>> {
        let mut missing: Vec<_> = wanted.into_iter().collect();
        missing.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        let is_first = self.copied.is_empty();
        let mut files = Vec::new();
        for (path, (entry, source)) in &missing {
            match entry {
                Entry::Folder => fs::create_dir(path)?,
                Entry::Text(text) => fs::write(path, text)?,
                Entry::Link(target) => link(source, path, target)?,
                Entry::File(stamp, zone) => files.push(FileCopy { source, path, stamp: *stamp, zone: *zone }),
            }
        }
        let copy = |file: &FileCopy| (!cancel.is_cancelled()).then(|| file.run(relocator, is_first));
        let outcomes: Option<Vec<_>> = files.par_iter().map(copy).collect();
        let outcomes = outcomes.ok_or(ErrorKind::Interrupted)?;
        let mut unreadable = Vec::new();
        for (file, outcome) in files.iter().zip(outcomes) {
            match outcome {
                Ok(stamp) => _ = self.copied.insert(file.path.to_owned(), [file.stamp, stamp]),
                Err(_) if fs::File::open(file.source).is_err() => unreadable.push(file.source.to_owned()),
                Err(error) => return Err(error),
            }
        }
        Ok(unreadable)
    }
}

struct FileCopy<'a> {
    source: &'a Path,
    path: &'a Path,
    stamp: Stamp,
    zone: Zone,
}

impl FileCopy<'_> {
    /// `fs::copy` shares the blocks where the file system can.
    fn run(&self, relocator: &Relocator, is_first: bool) -> io::Result<Stamp> {
        fs::copy(self.source, self.path)?;
        if let Some(relocation) = relocator.of_file(self.source, self.stamp, self.zone) {
            disk::write_whole(self.path, &relocation.apply())?;
        } else {
            // A source that changes between runs must look newer than what was built from it.
            let keeps_time = is_first || self.zone != Zone::Project;
            let modified = self.stamp.modified.filter(|_| keeps_time).unwrap_or_else(SystemTime::now);
            filetime::set_file_mtime(self.path, modified.into())?;
        }
        Ok((&self.path.metadata()?).into())
    }
}

/// We write without a sandbox, so a link that a check has left must not lead us out of the copy.
fn ensure_direct(path: &Path) -> io::Result<()> {
    if disk::is_direct(path) { Ok(()) } else { Err(io::Error::other("a check has put a link in its way")) }
}

#[cfg(unix)]
fn link(_source: &Path, path: &Path, target: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Windows lets anyone make a junction, but not a symbolic link.
#[cfg(windows)]
fn link(source: &Path, path: &Path, target: &Path) -> io::Result<()> {
    match source.metadata() {
        Ok(folder) if folder.is_dir() => {
            junction::create(crate::material::without_dots(&path.join("..").join(target)), path)
        }
        Ok(_) => fs::copy(source, path).map(drop),
        Err(_) => Ok(()),
    }
}
