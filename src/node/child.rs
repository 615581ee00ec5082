//! A live child, for DSH's synchronous hooks.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::plugin::Plugin;
use super::{from_js, to_js};
use crate::dsh::brain::PluginState;
use crate::dsh::child;
use crate::dsh::provider::log_setup;
use crate::engine::conversation;

#[napi]
pub struct Child {
    brain: Arc<PluginState>,
    child: Arc<child::Child>,
}

/// The newcomer as our child, which must now be isolated; `null` if it is somebody else's.
#[napi(catch_unwind)]
pub fn adopt(
    plugin: &Plugin,
    #[napi(ts_arg_type = "Wire.Newcomer")] newcomer: Value,
) -> napi::Result<Option<Child>> {
    Ok(plugin.0.adopt(from_js(newcomer)?)?.map(|child| Child { brain: Arc::clone(&plugin.0), child }))
}

/// Whether a caller wrote a message of this source, rather than DSH.
#[napi(catch_unwind)]
pub fn is_callers(source: String) -> bool {
    conversation::is_callers(&source)
}

#[napi]
impl Child {
    #[napi(getter)]
    pub fn persona(&self) -> String {
        self.child.brief.persona.clone()
    }

    #[napi(getter, ts_return_type = "Dsh.Route")]
    pub fn route(&self) -> Value {
        to_js(&self.child.brief.route)
    }

    /// Records that isolation is in place, or why it is not.
    #[napi(catch_unwind)]
    pub fn report_setup(&self, failure: Option<String>) {
        log_setup(self.child.brief.preset_id(), Some(&self.child.id), failure.as_deref());
        if failure.is_some() {
            self.brain.forget(&self.child.id);
        }
    }

    /// Throws if the step must not start.
    #[napi(catch_unwind, ts_args_type = "history: Wire.Entry[], incoming: Wire.Incoming[]")]
    pub fn admit(&self, history: Value, incoming: Value) -> napi::Result<()> {
        Ok(self.brain.admit(&self.child, from_js(history)?, &from_js::<Vec<_>>(incoming)?)?)
    }

    #[napi(catch_unwind)]
    pub fn conclude(&self, #[napi(ts_arg_type = "Wire.Ending")] ending: Value) -> napi::Result<()> {
        self.brain.conclude(&self.child, from_js(ending)?);
        Ok(())
    }

    /// The last turn's report, when no settle notice will carry it.
    #[napi(catch_unwind)]
    pub fn release(&self, is_parked: bool) -> Option<String> {
        self.brain.threads.release(&self.child.id, is_parked)
    }
}
