//! Acting through the parent's own tools, so that its sandbox, approvals and hooks apply.

mod command;
pub mod output;
mod tools;

use std::ffi::OsStr;

pub use command::{CommandResult, Ending, Overflow};
pub use tools::{ParentTools, Tools};

/// The dialects of DSH's shell tools.
#[derive(Clone, Copy)]
pub enum Shell {
    Bash,
    PowerShell,
}

impl Shell {
    /// The parent's shell, if it has one that reports exit codes.
    pub fn of(parent: &dyn ParentTools) -> Option<Self> {
        let preferred =
            if cfg!(windows) { [Self::PowerShell, Self::Bash] } else { [Self::Bash, Self::PowerShell] };
        preferred.into_iter().find(|shell| parent.has(shell.tool()) && parent.reports_exit_code(shell.tool()))
    }

    pub fn tool(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::PowerShell => "pwsh",
        }
    }

    /// A line that gives a variable this text.
    pub fn assign(self, variable: &str, text: impl AsRef<OsStr>) -> String {
        match self {
            Self::Bash => format!("{variable}={}\n", self.quote(text)),
            Self::PowerShell => format!("${variable} = {}\n", self.quote(text)),
        }
    }

    /// The text as one word that the shell takes literally.
    pub fn quote(self, text: impl AsRef<OsStr>) -> String {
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
