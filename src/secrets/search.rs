//! Finding the credential files of a workspace and its repository, ignored and linked ones included.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::files::Folder;
use crate::paths;

/// Folders of other people's code and of git.
const FOREIGN: [&str; 5] = [".git", "node_modules", "site-packages", "dist-packages", "bower_components"];
/// What marks such a folder from within: a Python environment, or a cache such as Cargo's `target`.
const FOREIGN_MARKS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "cachedir.tag"];
/// The search goes level by level, and opens no further folder once it has seen this many entries.
const MAX_ENTRIES: usize = 500_000;
const MAX_CACHED_FOLDERS: usize = 50_000;

/// A folder's time changes with its entries, so while that stands, one `stat` replaces reading it.
static LISTINGS: Lazy<Mutex<HashMap<PathBuf, Arc<Listing>>>> = Lazy::new(Mutex::default);

#[derive(Default)]
struct Listing {
    modified: Option<SystemTime>,
    entries: usize,
    is_foreign: bool,
    credential_files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    links: Vec<PathBuf>,
}

pub fn credential_files(workspace: &Path) -> Vec<PathBuf> {
    // Someone's whole home or disk is no project, even with dotfiles under git.
    let home = paths::home();
    let is_project = |folder: &&Path| *folder != home && folder.parent().is_some();
    if !is_project(&workspace) {
        return list(workspace.into()).credential_files.clone();
    }
    let levels = workspace.ancestors().take_while(is_project).position(|folder| folder.join(".git").exists());
    let roots: Vec<_> = workspace.ancestors().take(levels.unwrap_or(0) + 1).collect();

    let mut waiting: VecDeque<_> = roots.iter().map(PathBuf::from).collect();
    let mut linked = HashSet::new();
    let mut files = Vec::new();
    let mut entries = 0;

    while entries < MAX_ENTRIES
        && let Some(folder) = waiting.pop_front()
    {
        let is_root = roots.contains(&folder.as_path());

        let listing = list(folder);
        entries += listing.entries + 1;
        if listing.is_foreign && !is_root {
            continue;
        }
        files.extend_from_slice(&listing.credential_files);
        waiting.extend(listing.folders.iter().filter(|folder| !roots.contains(&folder.as_path())).cloned());
        // A link may lead in a circle, or to the whole disk: only the folder that it names is read.
        for target in listing.links.iter().filter(|link| link.is_dir()).flat_map(dunce::canonicalize) {
            if entries < MAX_ENTRIES && linked.insert(target.clone()) {
                let listing = list(target);
                entries += listing.entries;
                files.extend_from_slice(&listing.credential_files);
            }
        }
    }
    files
}

fn list(folder: PathBuf) -> Arc<Listing> {
    let modified = fs::metadata(&folder).and_then(|metadata| metadata.modified()).ok().filter(is_settled);
    let cached = LISTINGS.lock().get(&folder).cloned();
    if let Some(listing) = cached.filter(|listing| modified.is_some() && listing.modified == modified) {
        return listing;
    }
    let listing = Arc::new(Listing { modified, ..read(&folder) });
    let mut listings = LISTINGS.lock();
    if listings.len() >= MAX_CACHED_FOLDERS {
        listings.clear();
    }
    listings.insert(folder, listing.clone());
    listing
}

/// Whether a further change would get a later time. Some disks only count every other second.
fn is_settled(modified: &SystemTime) -> bool {
    let is_coarse =
        modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    let tick = Duration::from_millis(if is_coarse { 2_000 } else { 50 });
    modified.elapsed().is_ok_and(|age| age > tick)
}

fn read(path: &Path) -> Listing {
    let folder = Folder::at(path);
    let mut listing = Listing::default();
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        let Ok(kind) = entry.file_type() else { continue };
        let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
        listing.entries += 1;
        listing.is_foreign |= FOREIGN_MARKS.contains(&name.as_str());
        if FOREIGN.contains(&name.as_str()) {
            continue;
        }
        if kind.is_dir() {
            listing.folders.push(entry.path());
        } else if folder.holds_credential(&name) {
            listing.credential_files.push(entry.path());
        } else if kind.is_symlink() {
            let target = dunce::canonicalize(entry.path()).ok();
            listing.credential_files.extend(target.filter(|target| super::is_credential(target)));
        }
        if kind.is_symlink() {
            listing.links.push(entry.path());
        }
    }
    listing
}
