//! The calling agent, and what the tool asks of DSH on its behalf.

use async_trait::async_trait;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::usage;
use crate::dsh::history::{Ending, LogEntry};
use crate::engine::route::RouteOverride;
use crate::engine::shell::ParentTools;
use crate::failure::Result;
use crate::material::Workspace;
use crate::words::say;

/// A cancelled method returns only when DSH has stopped what it began.
#[async_trait]
pub trait Parent: ParentTools {
    /// Fails if the preset could not be mounted.
    async fn check_preset(&self, id: &str) -> Result<()>;
    /// Runs a one-shot child to its end, and returns its id too. Fails as `Busy` if DSH has no room for it.
    async fn run_child(&self, request: &ChildRequest, cancel: &CancellationToken)
    -> Result<(String, Ending)>;
    /// Starts a continuable child and returns its id.
    async fn start_child(&self, request: &ChildRequest, cancel: &CancellationToken) -> Result<String>;
    /// Returns once the message is in the child's inbox.
    async fn follow_up(
        &self,
        delegation: &str,
        child: &str,
        message: &str,
        cancel: &CancellationToken,
    ) -> Result<()>;
    /// Has the registry cancel a delegation, on the thread that can carry out its commands.
    async fn cancel(&self, delegation: &str) -> Result<()>;
    async fn interrupt(&self, child: &str) -> Result<()>;
    /// The log of one of the caller's children, live or stored.
    async fn child_log(&self, child: &str) -> Result<Vec<LogEntry>>;
    async fn skill(&self, name: &str, cancel: &CancellationToken) -> Result<Option<String>>;
    /// Makes this call a DSH job and returns its id.
    async fn open_job(&self, label: &str) -> Result<String>;
    /// Resolves when the job is killed or closed.
    async fn job_ended(&self) -> Result<()>;
    async fn close_job(&self, status: JobStatus, output: &str) -> Result<()>;
}

#[derive(Debug)]
pub struct Caller {
    pub id: String,
    /// DSH's id of this call.
    pub call: String,
    /// The sessions that delegated to it, root first.
    pub ancestors: Vec<String>,
    pub workspace: Option<String>,
    pub read_only: bool,
}

/// DSH's subagent request.
#[derive(Clone, Debug, Default)]
pub struct ChildRequest {
    /// Set for a child of our own provider.
    pub delegation: Option<String>,
    pub provider: String,
    pub label: String,
    pub prompt: String,
    pub route: Option<RouteOverride>,
    pub persona: Option<String>,
    pub tool_filter: Option<ToolFilter>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolFilter {
    pub allow: Option<Vec<String>>,
    pub deny: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug)]
pub enum JobStatus {
    Completed,
    Failed,
    Killed,
}

impl Caller {
    pub fn open_workspace(&self) -> Result<Workspace> {
        let unknown = || usage(say!("no-workspace")).help("Put the text in `prompt`.");
        Workspace::open(self.workspace.as_ref().ok_or_else(unknown)?.as_ref())
    }
}
