//! What became of a shell command.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

/// Nothing in it is masked. It displays as the end of the sentence "The command …".
#[derive(Clone, Debug)]
pub struct CommandResult {
    pub ending: Ending,
    /// Whether the sandbox denied it a file.
    pub denied: bool,
    pub stdout: String,
    pub stderr: String,
    /// For each of the two streams, whether the shell returned only its end.
    pub overflows: [Option<Overflow>; 2],
}

#[derive(Clone, Debug)]
pub struct Overflow {
    /// Where the shell kept the whole stream, if it did.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i64),
    TimedOut,
    Killed,
}

impl CommandResult {
    pub fn passed(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    pub fn streams(&self) -> [&str; 2] {
        [&self.stdout, &self.stderr]
    }
}

impl fmt::Display for CommandResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let denial = if self.denied { " after the sandbox denied it a file" } else { "" };
        match self.ending {
            Ending::Exited(code) => write!(f, "ended with exit code {code}{denial}"),
            Ending::TimedOut => f.write_str("timed out"),
            Ending::Killed => f.write_str("was killed"),
        }
    }
}

/// The value of DSH's shell tools.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ToolValue {
    exit_code: Option<i64>,
    timed_out: bool,
    /// Set by newer DSH, which turns a command that times out into a background job.
    pub job_id: Option<Value>,
    /// What such a command had printed by then.
    output: String,
    stdout: Stream,
    stderr: Stream,
    sandbox: Sandbox,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Stream {
    text: String,
    truncated: bool,
    spill_path: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sandbox {
    denied: bool,
}

impl From<ToolValue> for CommandResult {
    fn from(value: ToolValue) -> Self {
        let became_job = value.job_id.is_some();
        let ending = match value.exit_code {
            _ if value.timed_out || became_job => Ending::TimedOut,
            Some(code) => Ending::Exited(code),
            None => Ending::Killed,
        };
        let overflows = [&value.stdout, &value.stderr]
            .map(|stream| stream.truncated.then(|| Overflow { file: stream.spill_path.clone() }));
        let stdout = if became_job { value.output } else { value.stdout.text };
        Self { ending, denied: value.sandbox.denied, stdout, stderr: value.stderr.text, overflows }
    }
}
