//! Work that takes no follow-up: waited for in the foreground, or a DSH job in the background.

use std::pin::pin;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::parent::{ChildRequest, JobStatus};
use super::{Call, Done, Outcome, schema};
use crate::dsh::history::Ending;
use crate::dsh::registry::unloaded;
use crate::failure::{Failure, Result, spawned};

impl Call {
    pub(super) async fn perform<F>(
        self,
        cancel: &CancellationToken,
        work: impl FnOnce(Arc<Self>, CancellationToken) -> F,
    ) -> Result<Outcome>
    where
        F: Future<Output = Result<Done>> + Send + 'static,
    {
        if cancel.is_cancelled() {
            return Err(Failure::cancelled());
        }
        let call = Arc::new(self);
        // An agent that cannot have a job, or not one more, is better served late than not at all.
        let opened = if call.in_background { call.parent.open_job(&call.label).await.ok() } else { None };
        let Some(job_id) = opened else {
            return spawned(work(call, cancel.clone())).await.map(Outcome::from);
        };
        let notice = call.plugin.registry.job_started(&call.caller.id, &job_id, &call.label);
        call.shown.expect_notice(&notice, Some(&job_id));
        call.shown.outlive_restart();
        let killed = call.plugin.registry.until_closed();
        let work = spawned(work(Arc::clone(&call), killed.clone()));
        tokio::spawn(call.supervise(job_id.clone(), work, killed));
        Ok(Outcome::Background { job_id })
    }

    pub(super) async fn run_child(
        &self,
        request: &ChildRequest,
        cancel: &CancellationToken,
    ) -> Result<(String, Ending)> {
        if self.plugin.registry.until_closed().is_cancelled() {
            return Err(unloaded());
        }
        self.plugin.slots.run(&self.caller.id, || self.parent.run_child(request, cancel), cancel).await
    }

    async fn supervise(
        self: Arc<Self>,
        job: String,
        work: impl Future<Output = Result<Done>>,
        killed: CancellationToken,
    ) {
        let mut work = pin!(work);
        let outcome = tokio::select! {
            outcome = &mut work => outcome,
            _ = self.parent.job_ended() => {
                killed.cancel();
                // A draft still has its copy to remove.
                work.await
            }
        };
        let failure = outcome.as_ref().err().cloned();
        self.shown.end(failure.as_ref());
        let (status, output) = match outcome {
            Ok(done) => (JobStatus::Completed, schema::render(&Outcome::from(done))),
            Err(failure) if killed.is_cancelled() => (JobStatus::Killed, failure.to_string()),
            Err(failure) => (JobStatus::Failed, format!("Error: {failure}")),
        };
        // This fails only when DSH is gone, and then the registry tells the parent after the restart.
        let _ = self.parent.close_job(status, &output).await;
        let unread = (!matches!(status, JobStatus::Killed)).then_some(&*output);
        self.plugin.registry.job_ended(&job, unread, failure.as_ref());
    }
}
