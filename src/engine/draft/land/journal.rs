//! What a landing is about to do: enough for any process to take it back.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::history;
use crate::disk;
use crate::engine::draft::file::TargetFile;
use crate::engine::shell::Shell;
use crate::material::Workspace;

/// Within an entry, holds the previous text of each file under its name.
const PREVIOUS: &str = "old";
/// A longer command to undo a landing goes into a file.
const MAX_COMMAND: usize = 250;

#[derive(Serialize, Deserialize)]
pub struct Journal {
    workspace: PathBuf,
    /// This landing's folder in the history.
    pub entry: PathBuf,
    writes: Vec<Write>,
    /// The folders that the writes create, each before its parent.
    new_folders: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Write {
    /// From the workspace, through no link.
    name: String,
    is_new: bool,
    /// Of the text to be written.
    digest: String,
}

impl Journal {
    /// Stores the previous texts.
    pub fn prepare(workspace: &Workspace, changes: &[(&TargetFile, &Vec<u8>)]) -> io::Result<Self> {
        let entry = history::new_entry();
        disk::create_private(&entry)?;
        let (mut writes, mut new_folders) = (Vec::new(), Vec::new());
        for (file, text) in changes {
            let path = &file.place.path;
            let name = workspace.name_of(path).ok_or(io::ErrorKind::InvalidInput)?;
            if let Some(before) = &file.before {
                let kept = entry.join(PREVIOUS).join(&name);
                disk::create_private(kept.parent().unwrap_or(&entry))?;
                fs::write(kept, before)?;
            }
            new_folders.extend(path.ancestors().skip(1).take_while(|it| !it.exists()).map(Path::to_owned));
            writes.push(Write { name, is_new: file.before.is_none(), digest: digest(text) });
        }
        new_folders.sort_unstable_by(|a, b| b.cmp(a));
        Ok(Self { workspace: workspace.root().to_owned(), entry, writes, new_folders })
    }

    /// Ends a landing that was interrupted. Writes that it never made were never put to the parent's hooks, so unless all
    /// were made, it goes back.
    pub fn settle(&self) -> io::Result<()> {
        if self.writes.iter().all(|write| self.is_on_disk(write)) { Ok(()) } else { self.revert() }
    }

    /// Takes back each write whose text is still there. Any other text is the old one, or somebody's later edit.
    ///
    /// This needs no tool: it only removes what the parent's tools wrote, and must work when they are gone.
    pub fn revert(&self) -> io::Result<()> {
        let mut outcome = Ok(());
        for write in self.writes.iter().filter(|write| self.is_on_disk(write)) {
            let file = self.workspace.join(&write.name);
            let reverted = if write.is_new {
                fs::remove_file(file)
            } else {
                fs::read(self.previous().join(&write.name)).and_then(|text| disk::write_whole(&file, &text))
            };
            outcome = outcome.and(reverted);
        }
        for folder in &self.new_folders {
            // This fails, as it should, if anything else has been put there.
            let _ = fs::remove_dir(folder);
        }
        outcome
    }

    /// A command to run in the workspace. Without a shell of the parent's, it is for the user's.
    pub fn undo_line(&self, shell: Option<Shell>) -> String {
        let shell = shell.unwrap_or(if cfg!(windows) { Shell::PowerShell } else { Shell::Bash });
        let (new, old): (Vec<_>, Vec<_>) = self.writes.iter().partition(|write| write.is_new);
        let new: Vec<_> = new.iter().map(|write| shell.quote(format!("./{}", write.name))).collect();
        let mut steps = Vec::new();
        if !old.is_empty() {
            steps.push(match shell {
                Shell::Bash => format!("cp -R {} .", shell.quote(self.previous().join("."))),
                Shell::PowerShell => {
                    format!(
                        "gci -Force -LiteralPath {} | cpi -Recurse -Force -Destination .",
                        shell.quote(self.previous())
                    )
                }
            });
        }
        if !new.is_empty() {
            steps.push(match shell {
                Shell::Bash => format!("rm {}", new.join(" ")),
                Shell::PowerShell => format!("ri -Force -LiteralPath {}", new.join(", ")),
            });
        }
        let (mut command, script) = (steps.join("; "), self.entry.join("undo"));
        if command.len() > MAX_COMMAND && fs::write(&script, &command).is_ok() {
            command = match shell {
                Shell::Bash => format!("sh {}", shell.quote(&script)),
                Shell::PowerShell => format!("iex ([IO.File]::ReadAllText({}))", shell.quote(&script)),
            };
        }
        format!("To undo, in the workspace: {command}")
    }

    fn previous(&self) -> PathBuf {
        self.entry.join(PREVIOUS)
    }

    fn is_on_disk(&self, write: &Write) -> bool {
        disk::read_direct(&self.workspace.join(&write.name)).is_some_and(|text| digest(&text) == write.digest)
    }
}

fn digest(text: &[u8]) -> String {
    hex::encode(Sha256::digest(text))
}
