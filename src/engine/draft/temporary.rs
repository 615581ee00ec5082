//! Folders that must not outlive their draft, even if its process is killed.
//!
//! Each has a record in the state folder, which its process keeps locked. A record that nobody holds is a dead one's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{folders, saved};
use crate::disk;
use crate::failure::Result;

const RECORDS: &str = "temporary";

/// This process's folders, by their records.
static LIVE: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());

/// Removes its folder when dropped, which blocks on the disk.
pub struct TemporaryFolder {
    path: PathBuf,
    record: PathBuf,
    _lock: File,
}

impl TemporaryFolder {
    /// Takes charge of a folder with a unique name. It need not exist yet.
    pub fn adopt(path: PathBuf) -> Result<Self> {
        let record = folders::state(RECORDS).join(path.file_name().unwrap_or_default());
        let write_record = || -> io::Result<File> {
            disk::create_private(&folders::state(RECORDS))?;
            let mut file = File::create_new(&record)?;
            file.lock()?;
            file.write_all(path.to_string_lossy().as_bytes())?;
            Ok(file)
        };
        let lock = write_record().map_err(|error| folders::state_failure(&error))?;
        LIVE.lock().insert(record.clone(), path.clone());
        Ok(Self { path, record, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        remove(&self.path, &self.record);
        LIVE.lock().remove(&self.record);
    }
}

pub fn remove_ours() {
    for (record, folder) in LIVE.lock().iter() {
        remove(folder, record);
    }
}

pub fn remove_abandoned() {
    for record in disk::entries(&folders::state(RECORDS)) {
        let Ok(file) = File::open(&record) else { continue };
        if file.try_lock().is_err() {
            continue;
        }
        let folder = PathBuf::from(io::read_to_string(&file).unwrap_or_default());
        // A record is empty for a moment before it is locked.
        if folder.file_name() == record.file_name() {
            remove(&folder, &record);
        }
    }
}

/// If the folder will not go, its record stays for the next start.
fn remove(folder: &Path, record: &Path) {
    // Once it is renamed, whatever is still filling it by path fails.
    let doomed = folder.with_extension("removing");
    let _ = fs::rename(folder, &doomed);
    match disk::remove(&doomed).and_then(|()| disk::remove(folder)) {
        Ok(()) => _ = fs::remove_file(record),
        Err(error) => tracing::warn!(kind = ?error.kind(), "a draft's temporary folder could not be removed"),
    }
    if let Some(home) = folder.parent().filter(|home| home.ends_with(saved::FOLDER)) {
        let _ = fs::remove_dir(home);
    }
}
