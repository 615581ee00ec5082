//! DSH as Rust sees it: one JavaScript function that performs named operations for one caller.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering};

use async_trait::async_trait;
use napi::Status;
use napi::bindgen_prelude::Promise;
use napi::threadsafe_function::ThreadsafeFunction;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::dsh::provider::{Blueprint, Host};
use crate::dsh::tool::parent::{ChildRequest, Finished, JobStatus, Parent};
use crate::engine::draft::ParentTools;
use crate::failure::{Failure, Kind, Result};

/// Weak, so that a port alone never keeps Node alive.
pub type Dispatch = ThreadsafeFunction<Value, Promise<Value>, Value, Status, false, true>;

pub struct Port {
    dispatch: Dispatch,
    operations: AtomicU32,
    /// The caller's tools by name, each with whether its results carry an exit code.
    tools: HashMap<String, bool>,
}

#[derive(Deserialize)]
struct Settled {
    error: Option<String>,
    #[serde(default)]
    value: Value,
}

impl Port {
    pub fn new(dispatch: Dispatch) -> Self {
        Self::with_tools(dispatch, HashMap::new())
    }

    pub fn with_tools(dispatch: Dispatch, tools: HashMap<String, bool>) -> Self {
        Self { dispatch, operations: AtomicU32::default(), tools }
    }

    /// On cancellation DSH is told to stop, and is still waited for: only then has it cleaned up.
    async fn perform<T: DeserializeOwned>(
        &self,
        name: &str,
        input: Value,
        cancel: &CancellationToken,
    ) -> Result<T> {
        if cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let id = self.operations.fetch_add(1, Ordering::Relaxed);
        let mut operation = pin!(self.dispatch(json!({ "id": id, "name": name, "input": input })));
        // Biased, so that the operation is queued before its abort can be.
        tokio::select! {
            biased;
            outcome = &mut operation => outcome,
            () = cancel.cancelled() => {
                self.dispatch::<IgnoredAny>(json!({ "id": id, "name": "abort" })).await?;
                operation.await.map_err(|_| Failure::cancelled())
            }
        }
    }

    /// For what must not be interrupted.
    async fn finish<T: DeserializeOwned>(&self, name: &str, input: Value) -> Result<T> {
        self.perform(name, input, &CancellationToken::new()).await
    }

    async fn dispatch<T: DeserializeOwned>(&self, operation: Value) -> Result<T> {
        let settled =
            async { super::from_js::<Settled>(self.dispatch.call_async_catch(operation).await?.await?) };
        let Settled { error, value } = settled.await.map_err(|error| host_failure(&error.reason))?;
        match error {
            Some(error) => Err(host_failure(&error)),
            None => serde_json::from_value(value).map_err(|error| host_failure(&error.to_string())),
        }
    }
}

/// DSH's messages are not sentences, and advice may follow this one.
fn host_failure(reason: &str) -> Failure {
    let stop = if reason.ends_with(['.', '?']) || reason.contains('\n') { "" } else { "." };
    Failure::new(Kind::Host, format!("{reason}{stop}"))
}

#[async_trait]
impl Host for Port {
    async fn create(&self, blueprint: &Blueprint<'_>, cancel: &CancellationToken) -> Result<String> {
        self.perform("create", json!(blueprint), cancel).await
    }

    async fn send(&self, message: &str, cancel: &CancellationToken) -> Result<()> {
        self.perform("send", json!(message), cancel).await
    }

    async fn dispose(&self) -> Result<()> {
        self.finish("dispose", Value::Null).await
    }

    async fn check_preset(&self, id: &str) -> Result<()> {
        self.finish("checkPreset", json!(id)).await
    }
}

#[async_trait]
impl Parent for Port {
    async fn run_child(&self, request: &ChildRequest, cancel: &CancellationToken) -> Result<Finished> {
        self.perform("runChild", json!(request), cancel).await
    }

    async fn start_child(&self, request: &ChildRequest, cancel: &CancellationToken) -> Result<String> {
        self.perform("startChild", json!(request), cancel).await
    }

    async fn follow_up(&self, child: &str, message: &str, cancel: &CancellationToken) -> Result<()> {
        self.perform("followUp", json!({ "child": child, "message": message }), cancel).await
    }

    async fn interrupt(&self, child: &str) -> Result<()> {
        self.finish("interrupt", json!(child)).await
    }

    async fn skill(&self, name: &str, cancel: &CancellationToken) -> Result<Option<String>> {
        self.perform("skill", json!(name), cancel).await
    }

    async fn open_job(&self, label: &str) -> Result<String> {
        self.finish("openJob", json!(label)).await
    }

    async fn job_ended(&self) -> Result<()> {
        self.finish("jobEnded", Value::Null).await
    }

    async fn close_job(&self, status: JobStatus, output: &str) -> Result<()> {
        self.finish("closeJob", json!({ "status": status, "output": output })).await
    }
}

#[async_trait]
impl ParentTools for Port {
    fn has(&self, tool: &str) -> bool {
        self.tools.contains_key(tool)
    }

    async fn call(&self, tool: &str, arguments: Value, cancel: &CancellationToken) -> Result<Value> {
        self.perform("callTool", json!({ "name": tool, "args": arguments }), cancel).await
    }

    fn reports_exit_code(&self, tool: &str) -> bool {
        self.tools.get(tool) == Some(&true)
    }
}
