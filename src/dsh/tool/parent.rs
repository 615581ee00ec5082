//! The calling agent, and what the tool asks of DSH on its behalf.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::usage;
use crate::dsh::child::Ending;
use crate::dsh::provider::Host;
use crate::dsh::roster::Options;
use crate::engine::draft::ParentTools;
use crate::failure::Result;
use crate::material::Workspace;

#[async_trait]
pub trait Parent: Host + ParentTools {
    /// Runs a one-shot child to its end, and has it disposed of.
    async fn run_child(&self, request: &ChildRequest, cancel: &CancellationToken) -> Result<Finished>;
    /// Starts a continuable child and returns its id.
    async fn start_child(&self, request: &ChildRequest, cancel: &CancellationToken) -> Result<String>;
    async fn follow_up(&self, child: &str, message: &str, cancel: &CancellationToken) -> Result<()>;
    async fn interrupt(&self, child: &str) -> Result<()>;
    async fn skill(&self, name: &str, cancel: &CancellationToken) -> Result<Option<String>>;
    /// Makes this call a DSH job and returns its id.
    async fn open_job(&self, label: &str) -> Result<String>;
    /// Resolves when the job is killed or closed.
    async fn job_ended(&self) -> Result<()>;
    async fn close_job(&self, status: JobStatus, output: &str) -> Result<()>;
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Caller {
    pub id: String,
    /// The sessions that delegated to it, root first.
    pub ancestors: Vec<String>,
    pub workspace: Option<String>,
    pub read_only: bool,
}

/// DSH's subagent request.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChildRequest {
    pub provider: String,
    pub label: String,
    pub prompt: String,
    pub max_depth: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_options: Option<Options>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_filter: Option<ToolFilter>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolFilter {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deny: Option<Vec<String>>,
}

#[derive(Debug, Deserialize)]
pub struct Finished {
    pub child: String,
    #[serde(flatten)]
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JobStatus {
    Completed,
    Failed,
    Killed,
}

impl Caller {
    pub fn open_workspace(&self) -> Result<Workspace> {
        let unknown =
            || usage("This agent has no workspace to find paths in.").help("Put the text in `prompt`.");
        Workspace::open(self.workspace.as_ref().ok_or_else(unknown)?.as_ref())
    }
}

impl ChildRequest {
    /// With the stock tool's depth limit and no overrides.
    pub fn new(provider: String, label: &str, prompt: String) -> Self {
        let label = label.into();
        Self { provider, label, prompt, max_depth: 3, agent_options: None, persona: None, tool_filter: None }
    }
}
