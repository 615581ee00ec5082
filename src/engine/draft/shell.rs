//! The few things that a draft says to a shell, in both of DSH's dialects.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::ParentTools;
use crate::failure::{Failure, Kind, Result};

#[derive(Clone, Copy)]
pub enum Shell {
    Bash,
    PowerShell,
}

impl Shell {
    pub fn of(hands: &dyn ParentTools) -> Result<Self> {
        let preferred =
            if cfg!(windows) { [Self::PowerShell, Self::Bash] } else { [Self::Bash, Self::PowerShell] };
        let usable = |shell: &Self| hands.has(shell.tool()) && hands.reports_exit_code(shell.tool());
        preferred.into_iter().find(usable).ok_or_else(|| {
            Failure::new(
                Kind::Usage,
                "This draft needs a bash or pwsh tool that reports exit codes, and you have none.",
            )
            .help("Use a preset that has one, or draft one file at a time without `checks`.")
        })
    }

    pub fn tool(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::PowerShell => "pwsh",
        }
    }

    /// Builds `tree` from `top` by the lists at `tree.copy` and `tree.link`.
    pub fn mirror(self, top: &Path, tree: &Path) -> String {
        let (top, tree) = (self.quote(top), self.quote(tree));
        match self {
            Self::Bash => format!("top={top} tree={tree}\n{}", include_str!("mirror.sh")),
            Self::PowerShell => format!("$top = {top}; $tree = {tree}\n{}", include_str!("mirror.ps1")),
        }
    }

    /// A line that puts folders at the front of a search path.
    pub fn prepend(self, variable: &str, folders: &OsStr) -> String {
        let folders = self.quote(folders);
        match self {
            Self::Bash => format!("export {variable}={folders}${{{variable}:+:${variable}}}\n"),
            Self::PowerShell => {
                format!(
                    "$env:{variable} = ({folders}, $env:{variable} | ? {{ $_ }}) -join [IO.Path]::PathSeparator\n"
                )
            }
        }
    }

    /// A line that switches an environment variable on.
    pub fn enable(self, variable: &str) -> String {
        match self {
            Self::Bash => format!("export {variable}=1\n"),
            Self::PowerShell => format!("$env:{variable} = 1\n"),
        }
    }

    /// Removes each tree with all that it holds, never following a link, then each folder if it is empty.
    pub fn remove(self, trees: &[PathBuf], folders: &[PathBuf]) -> String {
        let list =
            |paths: &[PathBuf], gap| paths.iter().map(|path| self.quote(path)).collect::<Vec<_>>().join(gap);
        match self {
            Self::Bash => format!(
                "trees=({}) folders=({})\n{}",
                list(trees, " "),
                list(folders, " "),
                include_str!("remove.sh")
            ),
            Self::PowerShell => format!(
                "$trees = @({}); $folders = @({})\n{}",
                list(trees, ", "),
                list(folders, ", "),
                include_str!("remove.ps1")
            ),
        }
    }

    fn quote(self, text: impl AsRef<OsStr>) -> String {
        let text = text.as_ref().to_string_lossy();
        let escaped = match self {
            Self::Bash => text.replace('\'', r"'\''"),
            // PowerShell takes curly quotes for straight ones.
            Self::PowerShell => ["'", "‘", "’", "‚", "‛"]
                .iter()
                .fold(text.into_owned(), |text, mark| text.replace(mark, &mark.repeat(2))),
        };
        format!("'{escaped}'")
    }
}
