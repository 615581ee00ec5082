//! What the main model is told about the tool. Every character here is paid for on each of its requests.

use serde_json::{Map, Value, json};

use super::{BackgroundMode, Block, Outcome, ToolRow};
use crate::dsh::plugin::PluginState;
use crate::engine::route::{Route, RouteOverride};
use crate::gateway::Gateway;
use crate::preset::BUILT_IN;
use crate::text::{figure, quote};

pub(super) const MAX_HINTS: usize = 4;
pub(super) const MAX_HINT_CHARS: usize = 32;

pub fn names(is_ours: bool) -> Vec<&'static str> {
    let shared = ["description", "prompt", "run_in_background", "files", "model", "persona"];
    let own: &[_] = if is_ours {
        &["commands", "explore", "split", "subagent_id", "write_to", "checks"]
    } else {
        &["toolFilter", "provider"]
    };
    [&shared, own].concat()
}

pub fn description(plugin: &PluginState, row: &ToolRow, inherits_context: bool) -> String {
    let child = if row.provider == plugin.provider_name {
        "Give a reasoning task to a second model. It has no tools and sees only what you send."
    } else if inherits_context {
        "Delegate a task to a subagent that sees this conversation's completed turns. You get its result, not its steps."
    } else {
        "Delegate a self-contained task to a subagent that does not see this conversation. You get its result, not its steps."
    };
    let mode = match row.background_mode {
        BackgroundMode::Continuable => {
            "By default it runs in the background and a notice brings you its answer."
        }
        BackgroundMode::OneShot => "By default this call waits for the answer.",
    };
    let limit = gateway(plugin, row).and_then(|gateway| gateway.input_limit(&gateway.model(), []));
    let limit = limit.map(|limit| format!(" One request holds {} characters.", figure(limit)));
    format!("{child}{} {mode}", limit.unwrap_or_default())
}

/// The gateway, if this row's children use it. Only what is known of it already is read: nothing is probed.
fn gateway(plugin: &PluginState, row: &ToolRow) -> Option<Gateway> {
    let engine = plugin.engine().ok().filter(|_| row.provider == plugin.provider_name)?;
    Route::choose(&engine.settings, RouteOverride::default()).is_gateway().then_some(engine.gateway)
}

pub fn parameters(plugin: &PluginState, row: &ToolRow) -> Value {
    let names = names(row.provider == plugin.provider_name);
    let properties: Map<_, _> =
        names.into_iter().map(|name| (name.into(), parameter(name, plugin, row))).collect();
    json!({ "type": "object", "properties": properties, "required": ["description", "prompt"] })
}

/// The shape of [`Outcome`].
pub fn output() -> Value {
    let text = json!({ "type": "string" });
    json!({
        "type": "object",
        "properties": {
            "kind": { "type": "string", "enum": ["foreground", "continuable", "background"] },
            "runId": text, "output": { "type": "array" }, "quoted": { "type": "boolean" },
            "receipt": text, "subagentId": text, "jobId": text, "queued": { "type": "boolean" },
        },
        "required": ["kind"],
        "additionalProperties": false,
    })
}

/// An outcome as the model reads it.
pub fn render(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Continuable { subagent_id, queued } => {
            format!(
                "started subagent {subagent_id}{}",
                if *queued { " (queued behind other requests)" } else { "" }
            )
        }
        Outcome::Background { job_id } => format!("started background subagent job {job_id}"),
        Outcome::Foreground { output, quoted, receipt, .. } => {
            let texts = output.iter().map(|Block { text }| if *quoted { quote(text) } else { text.clone() });
            texts.chain(receipt.clone()).collect::<Vec<_>>().join("\n\n")
        }
    }
}

fn parameter(name: &str, plugin: &PluginState, row: &ToolRow) -> Value {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let flag = |description: &str| json!({ "type": "boolean", "description": description });
    let strings = json!({ "type": "array", "items": { "type": "string" } });
    let list =
        |description: &str| json!({ "type": "array", "items": strings["items"], "description": description });
    match name {
        "description" => text("3-5 words, for display."),
        "prompt" => text("The complete task."),
        "run_in_background" => flag(match row.background_mode {
            BackgroundMode::Continuable => "Default true. False waits for the answer.",
            BackgroundMode::OneShot => "Default false. True returns a job id for job_output.",
        }),
        "files" => {
            list("Attach: paths, folders, globs, !glob, a.rs:10-80, run.log:-100, grep:REGEX, skill:<name>.")
        }
        "commands" => list("Run in your shell; their output is attached."),
        "explore" => list("Paths, folders or globs of any size that it may search and read."),
        "model" if row.provider != plugin.provider_name => text("Another model: id or provider/id."),
        "model" => text(&format!("Another model{}; \"a, b\" asks each.", model_hints(plugin, row))),
        "persona" => text(&format!("System prompt: text or @preset:<id>{}.", preset_hints(plugin, row))),
        "split" => flag("Read material over the limit in parts, a request each."),
        "subagent_id" => text("Follow up with this background child; write_to applies its answer."),
        "write_to" => list("Files of any size that it edits or creates; a.rs:10-80 shows those lines first."),
        "checks" => list("Commands that must exit 0 on a copy before write_to lands."),
        "provider" => text("Another subagent provider, such as spawn or fork."),
        "toolFilter" => json!({
            "type": "object",
            "properties": { "allow": strings, "deny": strings },
            "description": "Tool names that the subagent keeps or loses.",
        }),
        _ => unreachable!("`names` lists no other parameter"),
    }
}

/// The names come from the gateway, so only plain ones are passed on.
fn model_hints(plugin: &PluginState, row: &ToolRow) -> String {
    let Some(gateway) = gateway(plugin, row) else { return String::new() };
    let (catalog, usual) = (gateway.catalog(), gateway.model());
    let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_.:/ ".contains(c));
    let others = catalog
        .names()
        .iter()
        .filter(|name| **name != usual && name.len() <= MAX_HINT_CHARS && is_plain(name));
    bracketed(&others.take(MAX_HINTS).cloned().collect::<Vec<_>>())
}

fn preset_hints(plugin: &PluginState, row: &ToolRow) -> String {
    let mut ids = row.preset_hints.clone();
    if ids.is_empty() {
        let host = plugin.host();
        let users = host.presets.users().map(|preset| preset.id);
        ids.extend(users.filter(|id| id != BUILT_IN && id.len() <= MAX_HINT_CHARS).take(MAX_HINTS));
    }
    bracketed(&ids)
}

fn bracketed(names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) }
}
