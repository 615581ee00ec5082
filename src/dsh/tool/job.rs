//! Work that takes no follow-up: waited for in the foreground, or a DSH job in the background.

use std::pin::pin;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::parent::JobStatus;
use super::{Call, Done, Outcome};
use crate::failure::Result;

impl Call {
    pub(super) async fn perform<F>(
        self,
        cancel: &CancellationToken,
        work: impl FnOnce(Arc<Self>, CancellationToken) -> F + Send + 'static,
    ) -> Result<Outcome>
    where
        F: Future<Output = Result<Done>> + Send,
    {
        let call = Arc::new(self);
        // An agent that cannot have a job, or not one more, is better served late than not at all.
        let opened = if call.in_background { call.parent.open_job(&call.label).await.ok() } else { None };
        let Some(job_id) = opened else {
            return work(call, cancel.clone()).await.map(Outcome::from);
        };
        call.brain.threads.open_job(&call.caller.id, &job_id, &call.label);
        let id = job_id.clone();
        tokio::spawn(async move {
            let killed = CancellationToken::new();
            let mut work = pin!(work(Arc::clone(&call), killed.clone()));
            let outcome = tokio::select! {
                outcome = &mut work => outcome,
                _ = call.parent.job_ended() => {
                    killed.cancel();
                    // A draft still has its worktree to remove.
                    work.await
                }
            };
            call.close_job(id, outcome, killed.is_cancelled()).await;
        });
        Ok(Outcome::Background { job_id })
    }

    async fn close_job(&self, id: String, outcome: Result<Done>, was_killed: bool) {
        let (status, report) = match outcome {
            Ok(Done { text, receipt: Some(receipt), .. }) => {
                (JobStatus::Completed, format!("{text}\n\n{receipt}"))
            }
            Ok(Done { text, .. }) => (JobStatus::Completed, text),
            Err(failure) if was_killed => (JobStatus::Killed, failure.to_string()),
            Err(failure) => (JobStatus::Failed, format!("Error: {failure}")),
        };
        // This fails only when DSH is gone, and then nobody is left to tell.
        let _ = self.parent.close_job(status, &report).await;
        match status {
            JobStatus::Killed => self.brain.threads.drop_jobs(&[id]),
            JobStatus::Completed | JobStatus::Failed => self.brain.threads.finish_job(&id, report),
        }
    }
}
