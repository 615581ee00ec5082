//! The tool and its guidance. Its arguments and its value are JSON, described by its own schemas.

use std::sync::Arc;

use napi_derive::napi;
use serde_json::Value;

use super::Cancel;
use super::plugin::Plugin;
use super::port::ParentPort;
use crate::dsh::plugin::PluginState;
use crate::dsh::tool::{self, BackgroundMode, guidance, parent, schema};
use crate::failure::blocking;
use crate::settings::Style;

#[napi]
pub const TOOL_NAME: &str = tool::NAME;

#[napi]
pub const BRACES_VARIABLE: &str = tool::BRACES_VARIABLE;

#[napi(object)]
pub struct ToolRow {
    pub provider: String,
    #[napi(ts_type = "'continuable' | 'one-shot'")]
    pub background_mode: String,
    pub preset_hints: Vec<String>,
}

#[napi(object)]
pub struct Caller {
    pub id: String,
    pub call: String,
    pub ancestors: Vec<String>,
    pub workspace: Option<String>,
    pub read_only: bool,
}

#[napi(object)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub content: String,
}

/// The guidance for an agent whose tool has these parameters.
#[napi(catch_unwind)]
pub fn guidance(plugin: &Plugin, parameters: Vec<String>) -> String {
    // With bad settings every call would fail, so none is encouraged.
    guidance::guidance(
        plugin.0.settings().map_or(Style::Off, |settings| settings.delegation_style),
        &parameters,
    )
}

/// What the page shows of a conversation's delegations, but for the `known` stored rows that it has.
#[napi(ts_return_type = "Promise<unknown>")]
pub async fn read_rows(plugin: &Plugin, session: String, known: u32) -> napi::Result<Value> {
    let rows = plugin.0.registry.rows();
    Ok(blocking(move || Ok(rows.read(&session, known as usize))).await?)
}

#[napi]
pub fn skill() -> Skill {
    let (name, description) = (guidance::SKILL_NAME.into(), guidance::SKILL_DESCRIPTION.into());
    Skill { name, description, content: guidance::SKILL.into() }
}

#[napi]
pub struct Tool {
    plugin: Arc<PluginState>,
    row: tool::ToolRow,
}

#[napi]
impl Tool {
    #[napi(constructor, catch_unwind)]
    pub fn new(plugin: &Plugin, row: ToolRow) -> Self {
        let ToolRow { provider, background_mode, preset_hints } = row;
        let background_mode = if background_mode == "continuable" {
            BackgroundMode::Continuable
        } else {
            BackgroundMode::OneShot
        };
        Self { plugin: Arc::clone(&plugin.0), row: tool::ToolRow { provider, background_mode, preset_hints } }
    }

    #[napi(catch_unwind)]
    pub fn description(&self, inherits_context: bool) -> String {
        schema::description(&self.plugin, &self.row, inherits_context)
    }

    #[napi(catch_unwind, ts_return_type = "Dsh.JsonSchema")]
    pub fn parameters(&self) -> Value {
        schema::parameters(&self.plugin, &self.row)
    }

    #[napi(ts_return_type = "Dsh.JsonSchema")]
    pub fn output_schema() -> Value {
        schema::output()
    }

    #[napi(catch_unwind)]
    pub fn render(#[napi(ts_arg_type = "unknown")] outcome: Value) -> napi::Result<String> {
        Ok(schema::render(&serde_json::from_value(outcome)?))
    }

    #[napi(ts_return_type = "Promise<unknown>")]
    pub async fn call(
        &self,
        #[napi(ts_arg_type = "unknown")] args: Value,
        caller: Caller,
        port: ParentPort,
        cancel: &Cancel,
    ) -> napi::Result<Value> {
        let Caller { id, call, ancestors, workspace, read_only } = caller;
        let caller = parent::Caller { id, call, ancestors, workspace, read_only };
        let outcome =
            tool::call(Arc::clone(&self.plugin), &self.row, args, caller, Arc::new(port), &cancel.0).await?;
        Ok(serde_json::to_value(outcome)?)
    }
}
