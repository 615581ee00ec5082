//! A child with no DSH around it, for the command line and the connection test.

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use crate::dsh::brain::PluginState;
use crate::dsh::brief::ChildSpec;
use crate::dsh::child::{Child, Ending};
use crate::engine::answer::{Answer, ModelClient};
use crate::engine::conversation::Incoming;
use crate::failure::{Result, until_cancelled};
use crate::gateway::Delta;

/// Puts each question straight to the gateway, as the first turn of a fresh child.
pub struct Direct<'a> {
    pub brain: &'a PluginState,
    pub brief: ChildSpec,
}

impl Direct<'_> {
    pub async fn stream(
        &self,
        message: String,
        on_delta: impl FnMut(Delta<'_>) + Send,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        // The id names the conversation, and a gateway may remember one that it has seen.
        let id = getrandom::u64().expect("the system has random numbers").to_string();
        let child = Child::new(id, String::new(), String::new(), self.brief.clone(), false);
        let incoming = Incoming { source: "user".into(), text: message, attachments: 0 };
        child.admit(self.brain.settings(), Vec::new(), &[incoming])?;
        let text = until_cancelled(cancel, child.think(self.brain.gateway(), on_delta)).await?.text;
        child.conclude(Ending { reason: "completed".into(), error: None, text }).1
    }
}

#[async_trait]
impl ModelClient for Direct<'_> {
    async fn ask(&self, _label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        self.stream(message, |_| {}, cancel).await
    }
}
