//! The delegation tool: `subagent_tabbit`, and the same tool mounted on DSH's other subagent providers.

mod arguments;
mod conversation;
pub mod guidance;
mod job;
mod material;
mod other_provider;
mod own_provider;
pub mod parent;
pub mod schema;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::arguments::Arguments;
pub use self::other_provider::BRACES_VARIABLE;
use self::parent::{Caller, Parent};
use crate::dsh::plugin::PluginState;
use crate::dsh::rows::Row;
use crate::engine::answer::Answer;
use crate::engine::commands::Commands;
use crate::failure::{Failure, Kind, Result};
use crate::material::{Material, Task};
use crate::text::units;
use crate::words::Words;

pub const NAME: &str = "subagent_tabbit";

/// One mounting of the tool.
#[derive(Clone, Debug)]
pub struct ToolRow {
    pub provider: String,
    pub background_mode: BackgroundMode,
    /// The presets that the schema names. Empty means the user's first few.
    pub preset_hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackgroundMode {
    /// Background is the default, and the child takes follow-ups.
    Continuable,
    /// Foreground is the default, and background means a job.
    OneShot,
}

/// The stock tool's values, and a receipt beside our own child's answer.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Foreground {
        run_id: String,
        output: Vec<Block>,
        /// Whether the model is shown the output in a frame, as words that are not ours.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        quoted: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        receipt: Option<String>,
    },
    Continuable {
        subagent_id: String,
        /// Whether it has to wait for other requests to the gateway.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        queued: bool,
    },
    Background {
        job_id: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename = "text")]
pub struct Block {
    text: String,
}

/// One call of the tool.
struct Call {
    plugin: Arc<PluginState>,
    parent: Arc<dyn Parent>,
    caller: Caller,
    label: String,
    /// What the user sees of it.
    shown: Arc<Row>,
    in_background: bool,
    background_mode: BackgroundMode,
}

/// A finished piece of work.
struct Done {
    child: String,
    text: String,
    is_quoted: bool,
    receipt: Option<String>,
}

pub async fn call(
    plugin: Arc<PluginState>,
    row: &ToolRow,
    arguments: Value,
    caller: Caller,
    parent: Arc<dyn Parent>,
    cancel: &CancellationToken,
) -> Result<Outcome> {
    let secrets = plugin.secrets(caller.workspace.as_deref());
    let label = secrets.mask(arguments::label(&arguments)).into_owned();
    let shown = plugin.registry.rows().open(&caller.id, &label, Some(&caller.call));
    let arguments = Arguments::parse(arguments, &schema::names(row.provider == plugin.provider_name))
        .map_err(|failure| failure.masked(&secrets))
        .inspect_err(|refusal| shown.end(Some(refusal)))?;
    let provider = arguments.provider.clone().unwrap_or_else(|| row.provider.clone());
    let background_mode = row.background_mode;
    let in_background = arguments.run_in_background.unwrap_or(background_mode == BackgroundMode::Continuable);

    let call =
        Call { plugin, parent, caller, label, shown: Arc::clone(&shown), in_background, background_mode };
    let mut commands = Commands::new(&arguments.commands, &call.caller.id, &arguments.prompt);
    let splitting = arguments.splitting();
    let outcome = async {
        let material = call.gather(Material::new(secrets.clone()), &arguments, &mut commands, cancel).await?;
        shown.progress.count(|tally| tally.read = material.attachments().map(|file| units(&file.text)).sum());
        let task = Task::new(&arguments.prompt, material);
        if provider == call.plugin.provider_name {
            call.on_own_provider(arguments, task, cancel).await
        } else {
            call.on_other_provider(provider, arguments, &task, cancel).await
        }
    };
    let outcome = outcome.await.map_err(|failure| commands.keep(failure, splitting).masked(&secrets));
    if matches!(outcome, Ok(Outcome::Foreground { .. }) | Err(_)) {
        shown.end(outcome.as_ref().err());
    }
    outcome
}

impl Call {
    fn wants_continuable(&self) -> bool {
        self.in_background && self.background_mode == BackgroundMode::Continuable
    }
}

impl From<Answer> for Done {
    fn from(Answer { text, receipt, child }: Answer) -> Self {
        Self { child, text, is_quoted: true, receipt: Some(receipt.to_string()) }
    }
}

impl From<Done> for Outcome {
    fn from(Done { child, text, is_quoted, receipt }: Done) -> Self {
        Self::Foreground { run_id: child, output: vec![Block { text }], quoted: is_quoted, receipt }
    }
}

fn usage(message: impl Into<Words>) -> Failure {
    Failure::new(Kind::Usage, message)
}
