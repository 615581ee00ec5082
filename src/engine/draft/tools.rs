//! The parent's own tools. A draft changes the disk through them alone, so it has no authority of its own.

use std::path::Path;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::shell::Shell;
use crate::failure::{Failure, Kind, Result};

/// The longest that DSH allows by default. Unasked, it allows a minute or two.
const TIMEOUT_MS: u32 = 600_000;

#[async_trait]
pub trait ParentTools: Send + Sync {
    fn has(&self, tool: &str) -> bool;
    /// Runs one tool as the parent. `Ok` is the tool's `value`; a denial or tool error holds DSH's words.
    async fn call(&self, tool: &str, arguments: Value, cancel: &CancellationToken) -> Result<Value>;
    /// Whether that tool's results carry an exit code (the `minimal` preset's bash does not).
    fn reports_exit_code(&self, tool: &str) -> bool;
}

/// [`ParentTools`] with types, and the token that stops them.
#[derive(Clone)]
pub struct Tools<'a> {
    hands: &'a dyn ParentTools,
    pub cancel: CancellationToken,
}

/// How a command ended.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    exit_code: Option<i64>,
    timed_out: bool,
    /// Set by newer DSH, which turns a command that times out into a background job.
    job_id: Option<Value>,
    /// What such a command had printed by then.
    output: String,
    stdout: Stream,
    stderr: Stream,
    sandbox: Sandbox,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stream {
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sandbox {
    denied: bool,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0) && !self.timed_out
    }

    /// Completes "The command …".
    pub fn ending(&self) -> String {
        let denial = if self.sandbox.denied { " after the sandbox denied it a file" } else { "" };
        match self.exit_code {
            _ if self.timed_out || self.job_id.is_some() => "timed out".into(),
            Some(code) => format!("ended with exit code {code}{denial}"),
            None => "was killed".into(),
        }
    }

    pub fn streams(&self) -> [&str; 2] {
        [if self.job_id.is_some() { &self.output } else { &self.stdout.text }, &self.stderr.text]
    }
}

impl<'a> Tools<'a> {
    pub fn new(hands: &'a dyn ParentTools, cancel: &CancellationToken) -> Self {
        Self { hands, cancel: cancel.clone() }
    }

    /// For cleaning up, which must happen after a cancellation too.
    pub fn unstoppable(&self) -> Self {
        Self::new(self.hands, &CancellationToken::new())
    }

    pub fn shell(&self) -> Result<Shell> {
        Shell::of(self.hands)
    }

    /// DSH lets `write` replace only the version of a file that `read` saw last, its absence included.
    pub async fn observe(&self, file: &Path) -> Result<()> {
        match self.call("read", json!({ "file_path": file.to_string_lossy(), "limit": 1 })).await {
            Err(failure) if file.exists() => Err(failure),
            _ => Ok(()),
        }
    }

    pub async fn write(&self, file: &Path, content: &str) -> Result<()> {
        self.call("write", json!({ "file_path": file.to_string_lossy(), "content": content })).await.map(drop)
    }

    pub async fn run(&self, description: &str, command: &str, folder: &Path) -> Result<Run> {
        let tool = self.shell()?.tool();
        let arguments = json!({
            "command": command,
            "description": description,
            "workdir": folder.to_string_lossy(),
            "timeoutMs": TIMEOUT_MS,
        });
        let run: Run = serde_json::from_value(self.call(tool, arguments).await?).map_err(|error| {
            Failure::new(Kind::Host, format!("The result of the {tool} tool cannot be read: {error}."))
                .help("Update dsh-tabbit-brain, or leave out `checks`.")
        })?;
        if let Some(job) = &run.job_id {
            self.unstoppable().call("job_kill", json!({ "job_id": job })).await?;
        }
        Ok(run)
    }

    /// Runs a command of our own, which is expected to succeed.
    pub async fn chore(&self, description: &str, command: &str, folder: &Path) -> Result<()> {
        let run = self.run(description, command, folder).await?;
        if run.passed() {
            return Ok(());
        }
        let output = super::output::tail(run.streams()[1].trim(), 500);
        Err(Failure::new(Kind::Host, format!("The step \"{description}\" {}: {output}", run.ending())).help(
            "Your shell must be able to run git and write in the workspace; otherwise leave out `checks`.",
        ))
    }

    async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        if self.cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let result = self.hands.call(tool, arguments, &self.cancel).await;
        if self.cancel.is_cancelled() {
            Err(Failure::cancelled())
        } else {
            result.map_err(|said| refusal(tool, &said))
        }
    }
}

/// DSH words its refusals for a model that called the tool itself, and this one did not.
fn refusal(tool: &str, said: &Failure) -> Failure {
    if said.message.contains("outside an open turn") {
        let message =
            format!("Your {tool} tool needs the user's approval, and DSH cannot ask between turns.");
        return Failure::new(Kind::Host, message).help("Call again with run_in_background: false.");
    }
    let words: Vec<_> =
        said.message.lines().filter(|line| !line.starts_with("[sandbox: escalation")).collect();
    Failure::new(Kind::Host, format!("Your {tool} tool refused: {}.", words.join(" ").trim_end_matches('.')))
        .help("A draft can do only what your own tools may. Leave out `write_to` to get the text instead.")
}
