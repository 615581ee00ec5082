//! The delegation tool: `subagent_tabbit`, and the same tool mounted on DSH's other subagent providers.

mod arguments;
pub mod guidance;
mod job;
mod ordinary;
pub mod parent;
pub mod schema;
mod tabbit;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::arguments::Arguments;
pub use self::ordinary::BRACES_VARIABLE;
use self::parent::{Caller, Parent};
use crate::dsh::brain::PluginState;
use crate::engine::answer::Answer;
use crate::failure::{Failure, Kind, Result, blocking};
use crate::material::{Material, Task};

pub const NAME: &str = "subagent_tabbit";

/// One mounting of the tool.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub provider: String,
    pub background_mode: BackgroundMode,
    /// The presets that the schema names. Empty means the user's first few.
    pub preset_hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BackgroundMode {
    /// Background is the default, and the child takes follow-ups.
    Continuable,
    /// Foreground is the default, and background means a job.
    OneShot,
}

/// The stock tool's values, and a receipt beside our own child's answer.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Outcome {
    Foreground {
        run_id: String,
        output: Vec<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        receipt: Option<String>,
    },
    Continuable {
        subagent_id: String,
    },
    Background {
        job_id: String,
    },
}

/// One call of the tool.
struct Call {
    brain: Arc<PluginState>,
    parent: Arc<dyn Parent>,
    caller: Caller,
    label: String,
    in_background: bool,
    background_mode: BackgroundMode,
    /// What `files` came to, for the receipt.
    attached: Option<String>,
}

/// A finished piece of work.
struct Done {
    child: String,
    text: String,
    receipt: Option<String>,
}

pub async fn call(
    brain: Arc<PluginState>,
    row: &Row,
    arguments: Value,
    caller: Caller,
    parent: Arc<dyn Parent>,
    cancel: &CancellationToken,
) -> Result<Outcome> {
    let arguments = Arguments::parse(arguments, &schema::names(row.provider == brain.provider_name))?;
    let provider = arguments.provider.clone().unwrap_or_else(|| row.provider.clone());
    let is_ours = provider == brain.provider_name;
    let background_mode = row.background_mode;
    let in_background = arguments.run_in_background.unwrap_or(background_mode == BackgroundMode::Continuable);
    let material = gather(&arguments.files, &caller, &*parent, cancel).await?;
    let (label, attached) = (arguments.label(), material.note());
    let call = Call { brain, parent, caller, label, in_background, background_mode, attached };
    let task = Task::new(&arguments.prompt, material);
    if is_ours {
        call.think(arguments, task, cancel).await
    } else {
        call.pass_on(provider, arguments, &task, cancel).await
    }
}

async fn gather(
    files: &[String],
    caller: &Caller,
    parent: &dyn Parent,
    cancel: &CancellationToken,
) -> Result<Material> {
    let mut material = Material::default();
    let mut patterns = Vec::new();
    for file in files {
        let Some(name) = file.strip_prefix("skill:").map(str::trim) else {
            patterns.push(file.clone());
            continue;
        };
        let unknown =
            || usage(format!("There is no skill \"{name}\".")).help("Name one from your list of skills.");
        material
            .attach_text(format!("skill:{name}"), parent.skill(name, cancel).await?.ok_or_else(unknown)?)?;
    }
    if patterns.is_empty() {
        return Ok(material);
    }
    let workspace = caller.open_workspace()?;
    blocking(move || material.attach(&workspace, &patterns).map(|()| material)).await
}

impl Call {
    fn wants_continuable(&self) -> bool {
        self.in_background && self.background_mode == BackgroundMode::Continuable
    }
}

impl From<Answer> for Done {
    fn from(Answer { text, receipt, child }: Answer) -> Self {
        Self { child, text, receipt: Some(receipt.to_string()) }
    }
}

impl From<Done> for Outcome {
    fn from(Done { child, text, receipt }: Done) -> Self {
        Self::Foreground { run_id: child, output: vec![json!({ "type": "text", "text": text })], receipt }
    }
}

fn usage(message: impl Into<String>) -> Failure {
    Failure::new(Kind::Usage, message)
}
