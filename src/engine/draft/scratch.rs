//! A draft's own folder, `.tabbit-drafts/<id>`. It is in the workspace because the sandbox allows no other place.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::tools::Tools;
use crate::failure::{Failure, Kind, Result};
use crate::material::Workspace;

pub const FOLDER: &str = ".tabbit-drafts";
/// Hides the folder from git, itself included. The draft's process holds a lock on it for as long as it lives.
const MARKER: &str = ".gitignore";
const WORK: &str = "work";
const FAILED: &str = "failed";
const FAILED_DRAFTS_KEPT: usize = 10;
const ID_LENGTH: usize = 18;
/// A folder with no work in it yet may belong to a draft that is about to take its lock.
const GRACE: Duration = Duration::from_hours(1);

pub struct Scratch {
    workspace: Workspace,
    /// Holds the folders of all drafts.
    home: PathBuf,
    folder: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    /// Only chooses the name.
    pub fn new(workspace: &Workspace) -> Result<Self> {
        let home = workspace.root().join(FOLDER);
        if home.symlink_metadata().is_ok_and(|home| !home.is_dir()) {
            let message =
                format!("{} is where drafts are checked, and it is not a plain folder.", home.display());
            return Err(Failure::new(Kind::Usage, message).help("Remove it."));
        }
        // The time comes first, so that names sort by age.
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let random = getrandom::u32().expect("the operating system provides randomness") >> 8;
        let folder = home.join(format!("{millis:012x}{random:06x}"));
        Ok(Self { workspace: workspace.clone(), home, folder, lock: None })
    }

    /// Creates the folder, and shows other processes that it is in use.
    pub async fn claim(&mut self, tools: &Tools<'_>) -> Result<()> {
        if self.lock.is_none() {
            let marker = self.folder.join(MARKER);
            tools.write(&marker, "*\n").await?;
            // The lock is shared because on Windows an exclusive one would keep git from reading the file.
            let locked = File::open(&marker).and_then(|file| file.lock_shared().map(|()| file));
            self.lock = Some(locked.map_err(|error| {
                Failure::new(Kind::Host, format!("{} cannot be locked: {error}.", marker.display()))
                    .help("Drafts need a workspace on this machine's own disk.")
            })?);
        }
        Ok(())
    }

    /// Where the worktree goes.
    pub fn tree(&self) -> PathBuf {
        self.folder.join(WORK).join("tree")
    }

    /// Saves named texts for the parent to read, and says where. The suffix keeps test runners away from them.
    pub async fn keep(&mut self, texts: &[(&str, &str)], tools: &Tools<'_>) -> Result<String> {
        self.claim(tools).await?;
        let mut saved = Vec::new();
        for (name, text) in texts {
            let file = self.folder.join(FAILED).join(format!("{name}.txt"));
            tools.write(&file, text).await?;
            saved.extend(self.workspace.name_of(&file));
        }
        Ok(saved.join(", "))
    }

    /// Removes all but a saved draft.
    pub async fn close(self, tools: &Tools<'_>) -> Result<()> {
        drop(self.lock);
        let folder = &self.folder;
        remove(disposable(folder, folder.join(FAILED).exists()), &self.home, tools).await
    }

    /// Removes what crashed drafts left behind, and the oldest saved drafts, leaving room for one more.
    pub async fn sweep(&self, tools: &Tools<'_>) -> Result<()> {
        let is_id = |name: &str| name.len() == ID_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut ended: Vec<_> = (fs::read_dir(&self.home).into_iter().flatten().flatten())
            .filter(|entry| {
                entry.file_name().to_str().is_some_and(is_id)
                    && entry.file_type().is_ok_and(|kind| kind.is_dir())
            })
            .map(|entry| entry.path())
            .filter(|folder| has_ended(folder))
            .collect();
        ended.sort_unstable();
        let mut saved = 0;
        let doomed = ended.iter().rev().flat_map(|folder| {
            let failed = folder.join(FAILED).exists();
            saved += usize::from(failed);
            disposable(folder, failed && saved < FAILED_DRAFTS_KEPT)
        });
        remove(doomed.collect(), &self.home, tools).await
    }
}

/// The work goes before the marker that hides it from git.
fn disposable(folder: &Path, keep_failed: bool) -> Vec<PathBuf> {
    [folder.join(WORK)]
        .into_iter()
        .chain((!keep_failed).then(|| folder.to_owned()))
        .filter(|path| path.exists())
        .collect()
}

async fn remove(trees: Vec<PathBuf>, home: &Path, tools: &Tools<'_>) -> Result<()> {
    if trees.is_empty() {
        return Ok(());
    }
    let command = tools.shell()?.remove(&trees, &[home.to_owned()]);
    tools.chore("Remove the leftovers of Tabbit drafts", &command, home.parent().unwrap_or(home)).await
}

fn has_ended(folder: &Path) -> bool {
    let age =
        folder.metadata().and_then(|folder| folder.modified()).ok().and_then(|time| time.elapsed().ok());
    let was_locked = folder.join(WORK).exists() || folder.join(FAILED).exists() || age > Some(GRACE);
    was_locked
        && !File::open(folder.join(MARKER))
            .is_ok_and(|marker| matches!(marker.try_lock(), Err(TryLockError::WouldBlock)))
}
