//! The tool and its guidance.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::{Value, json};

use super::plugin::Plugin;
use super::port::{Dispatch, Port};
use super::{Cancel, from_js, to_js};
use crate::dsh::brain::PluginState;
use crate::dsh::tool::{self, Row, guidance, schema};
use crate::settings::Style;

#[napi]
pub const TOOL_NAME: &str = tool::NAME;

#[napi]
pub const BRACES_VARIABLE: &str = tool::BRACES_VARIABLE;

/// The guidance for an agent whose tool has these parameters.
#[napi(catch_unwind)]
pub fn guidance(plugin: &Plugin, parameters: Vec<String>) -> String {
    // With bad settings every call would fail, so none is encouraged.
    guidance::guidance(
        plugin.0.settings().map_or(Style::Off, |settings| settings.delegation_style),
        &parameters,
    )
}

#[napi(ts_return_type = "{ name: string, description: string, content: string }")]
pub fn skill() -> Value {
    json!({ "name": guidance::SKILL_NAME, "description": guidance::SKILL_DESCRIPTION, "content": guidance::SKILL })
}

#[napi]
pub struct Tool {
    brain: Arc<PluginState>,
    row: Row,
}

#[napi]
impl Tool {
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin, #[napi(ts_arg_type = "Wire.Row")] row: Value) -> napi::Result<Self> {
        Ok(Self { brain: Arc::clone(&plugin.0), row: from_js(row)? })
    }

    #[napi(catch_unwind)]
    pub fn description(&self, inherits_context: bool) -> String {
        schema::description(&self.brain, &self.row, inherits_context)
    }

    #[napi(catch_unwind, ts_return_type = "Dsh.JsonSchema")]
    pub fn parameters(&self) -> Value {
        schema::parameters(&self.brain, &self.row)
    }

    #[napi(ts_return_type = "Dsh.JsonSchema")]
    pub fn output_schema() -> Value {
        schema::output()
    }

    #[napi(catch_unwind)]
    pub fn render(#[napi(ts_arg_type = "unknown")] outcome: Value) -> String {
        schema::render(&outcome)
    }

    #[napi(
        ts_args_type = "args: unknown, caller: Wire.Caller, port: Wire.Port, cancel: Cancel",
        ts_return_type = "Promise<unknown>"
    )]
    pub async fn call(
        &self,
        arguments: Value,
        caller: Value,
        port: Dispatch,
        cancel: &Cancel,
    ) -> napi::Result<Value> {
        let parent = Arc::new(Port::with_tools(port, from_js(caller["tools"].clone())?));
        Ok(to_js(
            tool::call(Arc::clone(&self.brain), &self.row, arguments, from_js(caller)?, parent, &cancel.0)
                .await?,
        ))
    }
}
