//! What all of a user's processes know about the launches for one port: a lock, and a file of events.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::address::Address;
use crate::{disk, paths};

pub struct Journal(PathBuf);

/// Appended one to a line, so that a launcher can report an exit without holding the lock.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    /// Written before the shell runs, in case the launcher dies in between.
    Launching {
        recipe: String,
        at: SystemTime,
    },
    Shell(u32),
    Exited(u32, Exit),
    /// The last of that shell's output is in the log.
    Drained(u32),
    Ready(SystemTime),
}

pub struct Launch {
    /// Fingerprint of the command and its folder.
    pub recipe: String,
    pub at: SystemTime,
    pub exit: Option<Exit>,
    pub drained: bool,
    ready: Option<SystemTime>,
    shell: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct Exit {
    pub success: bool,
    pub status: String,
    pub at: SystemTime,
}

impl Journal {
    pub fn of(address: &Address) -> Self {
        Self(paths::state_dir().join("gateways").join(address.listener()))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("gateway.log")
    }

    /// Set in the environment of what we launch. Unlike a process id, it never passes to a stranger.
    pub fn mark(&self) -> OsString {
        self.0.clone().into()
    }

    /// The system releases the lock when its holder ends, however that happens.
    pub fn try_lock(&self) -> io::Result<Option<File>> {
        // A gateway's log can hold prompts.
        disk::create_private(&self.0)?;
        let lock = File::options().write(true).create(true).truncate(false).open(self.0.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(lock)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Starts the file afresh for a new launch, keeping the shells of earlier ones that left survivors.
    pub fn begin(&self, recipe: &str, survivors: &[u32]) -> io::Result<()> {
        File::create(self.file())?;
        survivors.iter().try_for_each(|&shell| self.record(&Event::Shell(shell)))?;
        self.record(&Event::Launching { recipe: recipe.into(), at: SystemTime::now() })
    }

    pub fn record(&self, event: &Event) -> io::Result<()> {
        let line = serde_json::to_string(event)? + "\n";
        File::options().append(true).open(self.file())?.write_all(line.as_bytes())
    }

    /// Notes that the gateway answers: if it is down after this, it has died rather than not yet started.
    pub fn settle(&self) {
        if self.pending().is_some() {
            // At worst, a later caller waits for a launch that is over and is told how to end it.
            let _ = self.record(&Event::Ready(SystemTime::now()));
        }
    }

    pub fn forget(&self) {
        // There is none if nothing was ever launched.
        let _ = fs::remove_file(self.file());
    }

    pub fn is_forgotten(&self) -> bool {
        !self.file().exists()
    }

    /// The latest launch, unless its gateway has been seen to answer.
    pub fn pending(&self) -> Option<Launch> {
        self.latest().filter(|launch| launch.ready.is_none())
    }

    pub fn latest(&self) -> Option<Launch> {
        let mut latest = None;
        for event in self.events() {
            match (event, &mut latest) {
                (Event::Launching { recipe, at }, _) => {
                    latest =
                        Some(Launch { recipe, at, exit: None, drained: false, ready: None, shell: None });
                }
                (Event::Ready(at), Some(launch)) => launch.ready = Some(at),
                (Event::Shell(pid), Some(launch)) => launch.shell = Some(pid),
                (Event::Exited(pid, exit), Some(launch)) if launch.shell == Some(pid) => {
                    launch.exit = Some(exit);
                }
                (Event::Drained(pid), Some(launch)) if launch.shell == Some(pid) => launch.drained = true,
                _ => {}
            }
        }
        latest
    }

    pub fn shells(&self) -> Vec<u32> {
        self.events()
            .into_iter()
            .filter_map(|event| if let Event::Shell(pid) = event { Some(pid) } else { None })
            .collect()
    }

    pub fn since_ready(&self) -> Option<Duration> {
        self.latest()?.ready?.elapsed().ok()
    }

    fn events(&self) -> Vec<Event> {
        let lines = fs::read_to_string(self.file()).unwrap_or_default();
        lines.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn file(&self) -> PathBuf {
        self.0.join("launches.jsonl")
    }
}
