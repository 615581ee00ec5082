//! `.tabbit-drafts`, the only folder that drafts add to the workspace. It holds those that did not land.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folders;
use crate::disk;
use crate::engine::shell::Tools;
use crate::failure::{Failure, Kind, Result};
use crate::material::Workspace;
use crate::words::say;

pub const FOLDER: &str = ".tabbit-drafts";
const FAILED: &str = "failed";
const FAILED_DRAFTS_KEPT: usize = 10;
/// No running draft still needs a folder of this age.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

/// A link in its place would take our writes and removals elsewhere.
pub fn ensure_usable(workspace: &Workspace) -> Result<()> {
    let home = workspace.root().join(FOLDER);
    if home.symlink_metadata().is_ok_and(|home| !home.is_dir()) {
        let message = say!("drafts-folder-unusable", folder = home.as_path());
        return Err(Failure::new(Kind::Usage, message).help("Remove it."));
    }
    Ok(())
}

/// Only chooses the name.
pub fn new_folder(workspace: &Workspace) -> PathBuf {
    workspace.root().join(FOLDER).join(folders::new_id())
}

/// Creates the folder with a file that hides it from git, that file included.
pub async fn create(folder: &Path, tools: &Tools<'_>) -> Result<()> {
    tools.write(&folder.join(".gitignore"), "*\n").await
}

/// Saves named texts for the parent to read, and says where. The suffix keeps test runners away from them.
pub async fn save(workspace: &Workspace, texts: &[(&str, &str)], tools: &Tools<'_>) -> Result<String> {
    let folder = new_folder(workspace);
    create(&folder, tools).await?;
    let mut names = Vec::new();
    for (name, text) in texts {
        let file = folder.join(FAILED).join(format!("{name}.txt"));
        tools.write(&file, text).await?;
        names.extend(workspace.name_of(&file));
    }
    Ok(names.join(", "))
}

/// Removes the oldest saved drafts, and folders that hold none and were abandoned.
pub fn prune(workspace: &Workspace) {
    if ensure_usable(workspace).is_err() {
        return;
    }
    let folders = folders::by_age(&workspace.root().join(FOLDER));
    let (saved, others): (Vec<_>, Vec<_>) = folders.iter().partition(|folder| folder.join(FAILED).exists());
    let age = |folder: &Path| folder.metadata().ok()?.modified().ok()?.elapsed().ok();
    let abandoned = others.iter().filter(|folder| age(folder) > Some(ABANDONED_AFTER));
    for folder in saved.iter().skip(FAILED_DRAFTS_KEPT).chain(abandoned) {
        let _ = disk::remove(folder);
    }
}
