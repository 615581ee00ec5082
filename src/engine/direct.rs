//! The gateway itself as a model client, for callers that have no DSH.

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::Engine;
use super::answer::{Answer, ModelClient};
use super::spec::ChildSpec;
use super::turn::Turn;
use crate::failure::{Result, until_cancelled};
use crate::fingerprint::random_id;
use crate::gateway::Delta;
use crate::secrets::Filter;

/// Makes each question the first turn of a new conversation.
pub struct DirectClient<'a> {
    pub engine: &'a Engine,
    pub spec: &'a ChildSpec,
    pub secrets: Filter,
}

impl DirectClient<'_> {
    pub async fn stream(
        &self,
        message: &str,
        on_delta: impl FnMut(Delta<'_>) + Send,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let turn = Turn::new(self.engine, self.spec, &random_id(), Vec::new(), message, &self.secrets)?;
        Ok(until_cancelled(cancel, turn.run(on_delta)).await?.0)
    }
}

#[async_trait]
impl ModelClient for DirectClient<'_> {
    async fn ask(&self, _label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        self.stream(&message, |_| {}, cancel).await
    }
}
