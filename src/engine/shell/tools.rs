//! Calling the parent's tools.

use std::path::Path;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::command::ToolValue;
use super::{CommandResult, Shell};
use crate::engine::progress::Progress;
use crate::failure::{Failure, Kind, Result};
use crate::words::say;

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
    parent: &'a dyn ParentTools,
    pub cancel: CancellationToken,
    /// Where work that uses them says how far it has come.
    pub progress: Progress,
    /// What the caller can do when a tool refuses.
    advice: &'static str,
}

impl<'a> Tools<'a> {
    pub fn new(parent: &'a dyn ParentTools, cancel: &CancellationToken, advice: &'static str) -> Self {
        Self { parent, cancel: cancel.clone(), progress: Progress::default(), advice }
    }

    pub fn watched_by(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }

    pub fn stopped_by(&self, cancel: &CancellationToken) -> Self {
        Self { cancel: cancel.clone(), ..self.clone() }
    }

    pub fn shell(&self) -> Result<Shell> {
        Shell::of(self.parent).ok_or_else(|| Failure::new(Kind::Usage, say!("no-shell")).help(self.advice))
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

    /// A command that fails or times out is `Ok`. `Err` means that DSH would not run it.
    pub async fn run(&self, description: &str, command: &str, folder: &Path) -> Result<CommandResult> {
        let tool = self.shell()?.tool();
        let arguments = json!({
            "command": command,
            "description": description,
            "workdir": folder.to_string_lossy(),
            "timeoutMs": TIMEOUT_MS,
        });
        let value: ToolValue =
            serde_json::from_value(self.call(tool, arguments).await?).map_err(|error| {
                Failure::new(Kind::Host, format!("The result of the {tool} tool cannot be read: {error}."))
                    .help("Update dsh-tabbit-brain.")
            })?;
        if let Some(job) = &value.job_id {
            self.stopped_by(&CancellationToken::new()).call("job_kill", json!({ "job_id": job })).await?;
        }
        Ok(value.into())
    }

    async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        if self.cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let result = self.parent.call(tool, arguments, &self.cancel).await;
        if self.cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        result.map_err(|said| self.refusal(tool, &said))
    }

    /// DSH words its refusals for a model that called the tool itself, and this one did not.
    fn refusal(&self, tool: &str, said: &Failure) -> Failure {
        let said = said.message.to_string();
        if said.contains("outside an open turn") {
            let message = say!("tool-needs-approval", tool);
            return Failure::new(Kind::Host, message).help("Call again with run_in_background: false.");
        }
        let lines = said.lines().filter(|line| !line.starts_with("[sandbox: escalation"));
        let words = lines.collect::<Vec<_>>().join(" ");
        Failure::new(Kind::Host, say!("tool-refused", tool, words = words.trim_end_matches('.')))
            .help(self.advice)
    }
}
