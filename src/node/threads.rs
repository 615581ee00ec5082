//! What parents are owed, for the hooks on their turns.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::plugin::Plugin;
use super::{Cancel, to_js};
use crate::dsh::brain::PluginState;

#[napi]
pub struct Threads(Arc<PluginState>);

#[napi]
impl Threads {
    #[napi(constructor)]
    pub fn new(plugin: &Plugin) -> Self {
        Self(Arc::clone(&plugin.0))
    }

    #[napi(catch_unwind)]
    pub fn has_any(&self, parent: String) -> bool {
        self.0.threads.has_any(&parent)
    }

    #[napi(catch_unwind)]
    pub fn summary(&self, parent: String, shown: String) -> Option<String> {
        self.0.threads.summary(&parent, &shown)
    }

    #[napi(catch_unwind)]
    pub fn settle(&self, child: String) {
        self.0.threads.settle(&child);
    }

    #[napi(catch_unwind, ts_return_type = "Wire.Notice")]
    pub fn notice(&self, child: String) -> Value {
        to_js(self.0.threads.notice(&child))
    }

    #[napi(catch_unwind)]
    pub fn mark_read(&self, jobs: Vec<String>) {
        self.0.threads.drop_jobs(&jobs);
    }

    #[napi(catch_unwind)]
    pub fn take_unread(&self, parent: String) -> Option<String> {
        self.0.threads.take_unread(&parent)
    }

    /// Resolves once nothing is running for the parent, or on cancellation.
    #[napi]
    pub async fn quiet(&self, parent: String, cancel: &Cancel) {
        cancel.0.run_until_cancelled(self.0.threads.quiet(&parent)).await;
    }

    #[napi(catch_unwind)]
    pub fn forget(&self, agent: String) {
        self.0.forget(&agent);
    }
}
