//! What all processes know about the landings in one repository.
//!
//! `locks/<key>` is held during a landing, `journals/<key>` exists until that landing has ended, and `landed/<key>`
//! changes whenever one ends. So a journal whose lock is free belongs to a process that died.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;

use super::journal::Journal;
use crate::disk;
use crate::engine::draft::folders;
use crate::failure::{Result, until_cancelled};
use crate::material::Workspace;

const LOCKS: &str = "locks";
const JOURNALS: &str = "journals";
const LANDED: &str = "landed";
/// Bounds the number of files at 4,096. Repositories that share a key only wait for each other.
const KEY_LENGTH: usize = 3;
const POLL: Duration = Duration::from_millis(20);

/// The ledgers that this process has locked.
static HELD: Mutex<BTreeSet<Ledger>> = Mutex::new(BTreeSet::new());

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ledger {
    key: String,
}

/// The sole right to land in a repository.
pub struct Lock {
    ledger: Ledger,
    _file: File,
}

impl Ledger {
    /// Workspaces that could share a file share a ledger: that of the outermost repository, or the one for no repository.
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let outermost = workspace.root().ancestors().filter(|folder| folder.join(".git").exists()).last();
        let digest = Sha256::digest(outermost.unwrap_or(Path::new("")).as_os_str().as_encoded_bytes());
        for folder in [LOCKS, JOURNALS, LANDED] {
            disk::create_private(&folders::state(folder)).map_err(|error| folders::state_failure(&error))?;
        }
        Ok(Self { key: hex::encode(digest)[..KEY_LENGTH].to_owned() })
    }

    /// Good only for comparing with an earlier one.
    pub fn last_landing(&self) -> Option<Vec<u8>> {
        fs::read(self.file(LANDED)).ok()
    }

    /// Waits for any other landing, and settles one that was interrupted.
    pub async fn lock(&self, cancel: &CancellationToken) -> Result<Lock> {
        let wait = async {
            loop {
                match self.try_lock().map_err(|error| folders::state_failure(&error))? {
                    Some(lock) => return Ok(lock),
                    None => tokio::time::sleep(POLL).await,
                }
            }
        };
        until_cancelled(cancel, wait).await
    }

    fn try_lock(&self) -> io::Result<Option<Lock>> {
        let file = File::options().write(true).create(true).truncate(false).open(self.file(LOCKS))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        HELD.lock().insert(self.clone());
        let lock = Lock { ledger: self.clone(), _file: file };
        if let Some(journal) = self.journal() {
            match journal.settle() {
                Ok(()) => lock.end(),
                Err(error) => {
                    tracing::warn!(kind = ?error.kind(), "an interrupted landing could not be reverted");
                }
            }
        }
        Ok(Some(lock))
    }

    fn journal(&self) -> Option<Journal> {
        serde_json::from_slice(&fs::read(self.file(JOURNALS)).ok()?).ok()
    }

    fn file(&self, folder: &str) -> PathBuf {
        folders::state(folder).join(&self.key)
    }

    fn with_journals() -> Vec<Self> {
        let files = disk::entries(&folders::state(JOURNALS));
        let names = files.iter().filter_map(|file| file.file_name()?.to_str());
        names.filter(|name| name.len() == KEY_LENGTH).map(|key| Self { key: key.into() }).collect()
    }
}

impl Lock {
    /// Call this before the first write.
    pub(super) fn begin(&self, journal: &Journal) -> io::Result<()> {
        disk::write_whole(&self.ledger.file(JOURNALS), &serde_json::to_vec(journal)?)
    }

    /// Call this once all writes have been made or taken back.
    pub(super) fn end(&self) {
        let noted = fs::write(self.ledger.file(LANDED), folders::new_id());
        if let Err(error) = noted.and(fs::remove_file(self.ledger.file(JOURNALS))) {
            tracing::warn!(kind = ?error.kind(), "the end of a landing could not be recorded");
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        HELD.lock().remove(&self.ledger);
    }
}

/// The landings of every process that have begun and not ended.
pub(super) fn unfinished() -> Vec<Journal> {
    Ledger::with_journals().iter().filter_map(Ledger::journal).collect()
}

pub fn settle_abandoned() {
    for ledger in Ledger::with_journals() {
        // Taking the lock settles the landing.
        let _ = ledger.try_lock();
    }
}

/// The journals stay, so that the next start catches a write that was still on its way.
pub fn settle_ours() {
    for journal in HELD.lock().iter().filter_map(Ledger::journal) {
        let _ = journal.settle();
    }
}
