//! DSH as one call of the tool sees it: JavaScript functions that act as the calling agent.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use napi::Status;
use napi::bindgen_prelude::{FnArgs, FromNapiValue, Promise, ToNapiValue};
use napi::threadsafe_function::ThreadsafeFunction;
use napi_derive::napi;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::convert_all;
use super::log::{AgentOptions, Ending, LogEntry};
use crate::dsh::history;
use crate::dsh::tool::parent::{self, JobStatus, Parent};
use crate::engine::shell::ParentTools;
use crate::failure::{Failure, Kind, Result};

/// Takes its input and a number to abort it by, and resolves to DSH's error or to its output.
/// Weak, so that it never keeps Node alive.
pub type Operation<I, O> = ThreadsafeFunction<
    FnArgs<(I, u32)>,
    Promise<(Option<String>, Option<O>)>,
    FnArgs<(I, u32)>,
    Status,
    false,
    true,
>;

#[napi(object, object_to_js = false)]
pub struct ParentPort {
    /// The caller's tools by name, each with whether its results carry an exit code.
    pub tools: HashMap<String, bool>,
    pub abort: Operation<u32, ()>,
    pub check_preset: Operation<String, ()>,
    pub run_child: Operation<ChildRequest, FinishedChild>,
    pub start_child: Operation<ChildRequest, String>,
    pub follow_up: Operation<FollowUp, ()>,
    pub cancel: Operation<String, ()>,
    pub interrupt: Operation<String, ()>,
    pub child_log: Operation<String, Vec<LogEntry>>,
    pub skill: Operation<String, String>,
    pub call_tool: Operation<ToolCall, Value>,
    pub open_job: Operation<String, String>,
    pub job_ended: Operation<(), ()>,
    pub close_job: Operation<JobResult, ()>,
}

#[napi(object)]
pub struct ChildRequest {
    pub delegation: Option<String>,
    pub provider: String,
    pub label: String,
    pub prompt: String,
    pub agent_options: Option<AgentOptions>,
    pub persona: Option<String>,
    pub tool_filter: Option<ToolFilter>,
}

#[napi(object)]
pub struct ToolFilter {
    pub allow: Option<Vec<String>>,
    pub deny: Option<Vec<String>>,
}

#[napi(discriminant_case = "camelCase")]
pub enum FinishedChild {
    Ran { child: String, ending: Ending },
    NoRoom { error: String },
}

#[napi(object)]
pub struct FollowUp {
    pub delegation: String,
    pub child: String,
    pub message: String,
}

#[napi(object)]
pub struct ToolCall {
    pub name: String,
    pub args: Value,
}

#[napi(object)]
pub struct JobResult {
    pub status: String,
    pub output: String,
}

/// For an operation that is not to be interrupted.
pub async fn call<I: ToNapiValue, O: FromNapiValue>(
    operation: &Operation<I, O>,
    input: I,
) -> Result<Option<O>> {
    call_as(operation, input, 0).await
}

async fn call_as<I: ToNapiValue, O: FromNapiValue>(
    operation: &Operation<I, O>,
    input: I,
    id: u32,
) -> Result<Option<O>> {
    match async { operation.call_async_catch((input, id).into()).await?.await }.await {
        Ok((None, output)) => Ok(output),
        Ok((Some(error), _)) => Err(host_failure(Kind::Host, &error)),
        Err(error) => Err(host_failure(Kind::Host, &error.reason)),
    }
}

/// DSH's messages are not sentences, and advice may follow this one.
fn host_failure(kind: Kind, reason: &str) -> Failure {
    let stop = if reason.ends_with(['.', '?']) || reason.contains('\n') { "" } else { "." };
    Failure::new(kind, format!("{reason}{stop}"))
}

fn required<O>(output: Option<O>) -> Result<O> {
    output.ok_or_else(|| Failure::new(Kind::Host, "DSH gave no result.").help("Update dsh-tabbit-brain."))
}

impl ParentPort {
    /// On cancellation DSH is told to stop, and is still waited for: only then has it cleaned up.
    async fn perform<I: ToNapiValue, O: FromNapiValue>(
        &self,
        operation: &Operation<I, O>,
        input: I,
        cancel: &CancellationToken,
    ) -> Result<Option<O>> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        if cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut running = pin!(call_as(operation, input, id));
        // Biased, so that the operation is queued before its abort can be.
        tokio::select! {
            biased;
            outcome = &mut running => outcome,
            () = cancel.cancelled() => {
                call(&self.abort, id).await?;
                running.await.map_err(|_| Failure::cancelled())
            }
        }
    }
}

#[async_trait]
impl Parent for ParentPort {
    async fn check_preset(&self, id: &str) -> Result<()> {
        call(&self.check_preset, id.into()).await.map(drop)
    }

    async fn run_child(
        &self,
        request: &parent::ChildRequest,
        cancel: &CancellationToken,
    ) -> Result<(String, history::Ending)> {
        match required(self.perform(&self.run_child, request.clone().into(), cancel).await?)? {
            FinishedChild::Ran { child, ending } => Ok((child, ending.into())),
            FinishedChild::NoRoom { error } => Err(host_failure(Kind::Busy, &error)),
        }
    }

    async fn start_child(
        &self,
        request: &parent::ChildRequest,
        cancel: &CancellationToken,
    ) -> Result<String> {
        required(self.perform(&self.start_child, request.clone().into(), cancel).await?)
    }

    async fn follow_up(
        &self,
        delegation: &str,
        child: &str,
        message: &str,
        cancel: &CancellationToken,
    ) -> Result<()> {
        let follow_up =
            FollowUp { delegation: delegation.into(), child: child.into(), message: message.into() };
        self.perform(&self.follow_up, follow_up, cancel).await.map(drop)
    }

    async fn cancel(&self, delegation: &str) -> Result<()> {
        call(&self.cancel, delegation.into()).await.map(drop)
    }

    async fn interrupt(&self, child: &str) -> Result<()> {
        call(&self.interrupt, child.into()).await.map(drop)
    }

    async fn child_log(&self, child: &str) -> Result<Vec<history::LogEntry>> {
        required(call(&self.child_log, child.into()).await?).map(convert_all)
    }

    async fn skill(&self, name: &str, cancel: &CancellationToken) -> Result<Option<String>> {
        self.perform(&self.skill, name.into(), cancel).await
    }

    async fn open_job(&self, label: &str) -> Result<String> {
        required(call(&self.open_job, label.into()).await?)
    }

    async fn job_ended(&self) -> Result<()> {
        call(&self.job_ended, ()).await.map(drop)
    }

    async fn close_job(&self, status: JobStatus, output: &str) -> Result<()> {
        let status = match status {
            JobStatus::Completed => "completed",
            JobStatus::Failed => "failed",
            JobStatus::Killed => "killed",
        };
        call(&self.close_job, JobResult { status: status.into(), output: output.into() }).await.map(drop)
    }
}

#[async_trait]
impl ParentTools for ParentPort {
    fn has(&self, tool: &str) -> bool {
        self.tools.contains_key(tool)
    }

    async fn call(&self, tool: &str, args: Value, cancel: &CancellationToken) -> Result<Value> {
        Ok(self
            .perform(&self.call_tool, ToolCall { name: tool.into(), args }, cancel)
            .await?
            .unwrap_or_default())
    }

    fn reports_exit_code(&self, tool: &str) -> bool {
        self.tools.get(tool) == Some(&true)
    }
}

impl From<parent::ChildRequest> for ChildRequest {
    fn from(request: parent::ChildRequest) -> Self {
        let parent::ChildRequest { delegation, provider, label, prompt, route, persona, tool_filter } =
            request;
        let tool_filter = tool_filter.map(|parent::ToolFilter { allow, deny }| ToolFilter { allow, deny });
        Self {
            delegation,
            provider,
            label,
            prompt,
            agent_options: route.map(AgentOptions::of),
            persona,
            tool_filter,
        }
    }
}
