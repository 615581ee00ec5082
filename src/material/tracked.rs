//! The files that git tracks although an ignore rule matches them.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use super::Workspace;

#[derive(Default)]
pub struct Tracked(BTreeSet<String>);

impl Tracked {
    /// Empty outside a repository, and where git cannot be run.
    pub fn list(workspace: &Workspace) -> Self {
        if workspace.repository().is_none() {
            return Self::default();
        }
        let mut git = Command::new("git");
        // A repository's own settings may name a program as the monitor, and this runs outside any sandbox.
        git.args(["-c", "core.fsmonitor=", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut git,
            windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
        );
        let listed = git.current_dir(workspace.root()).stdin(Stdio::null()).output();
        let listed = listed.map(|output| output.stdout).unwrap_or_default();
        Self(String::from_utf8_lossy(&listed).split_terminator('\0').map(String::from).collect())
    }

    /// Whether this is such a file, or a folder that holds one.
    pub fn holds(&self, name: &str) -> bool {
        let folder = format!("{name}/");
        self.0.contains(name)
            || self.0.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder))
    }
}
