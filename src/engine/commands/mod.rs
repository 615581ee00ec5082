//! Running the caller's commands through its own shell, so that their output never passes through its context.

mod transcript;

use super::shell::Tools;
use crate::engine::progress::Step;
use crate::failure::{Failure, Kind, Result, blocking};
use crate::fingerprint::fingerprint;
use crate::material::{MAX_UNITS, Material, Workspace};
use crate::secrets::Filter;
use crate::store::{failed_calls, kept_outputs};
use crate::text::{one_line, units};
use crate::words::say;
use transcript::{has_lost_its_start, transcript};

/// An entry of `files` that names kept output: `output-1a2b3c4d5e6f`, with any range, tail or search after it.
const PREFIX: &str = "output-";
const ID_LENGTH: usize = 12;

/// How a call stands to `split`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Splitting {
    Asked,
    Possible,
    Impossible,
}

/// The `commands` of one call.
pub struct Commands {
    typed: Vec<String>,
    /// The same for the same caller, prompt and commands.
    call_id: String,
    /// Masked, one for each command that has run.
    outputs: Vec<String>,
}

impl Commands {
    pub fn new(commands: &[String], caller: &str, prompt: &str) -> Self {
        let call_id = fingerprint(&[caller, prompt, &commands.join("\0")].join("\0"));
        Self { typed: commands.to_vec(), call_id, outputs: Vec::new() }
    }

    /// Runs the commands in order. One that fails is output like any other.
    pub async fn run(&mut self, tools: &Tools<'_>, workspace: &Workspace, secrets: &Filter) -> Result<()> {
        for command in &self.typed {
            tools.progress.reach(Step::Command { command: command.clone() });
            let result = tools.run("Attach its output for the subagent", command, workspace.root()).await?;
            let (command, secrets) = (command.clone(), secrets.clone());
            let masked = move || Ok(secrets.mask_uncounted(&transcript(&command, &result)).into_owned());
            self.outputs.push(blocking(masked).await?);
        }
        tools.progress.reach(Step::Asking);
        Ok(())
    }

    /// Takes the output that this very call left when it failed, if it did. That works once.
    pub fn recall(&mut self) -> bool {
        let is_marked = failed_calls().names().contains(&self.call_id);
        failed_calls().remove(&self.call_id);
        let kept = (0..self.typed.len()).map(|at| kept_outputs().get(&self.name_of(at)));
        self.outputs = kept.collect::<Option<_>>().filter(|_| is_marked).unwrap_or_default();
        !self.outputs.is_empty()
    }

    pub fn attach_to(&self, material: &mut Material) -> Result<()> {
        for (command, output) in self.typed.iter().zip(&self.outputs) {
            let command = one_line(&material.secrets().mask(command), 60);
            if has_lost_its_start(output) {
                let message = say!("output-too-large", command);
                return Err(Failure::new(Kind::TooLarge, message));
            }
            material.attach_text(format!("Output of {command}"), output.clone())?;
        }
        Ok(())
    }

    /// Keeps the output of a call that failed, and tells the caller how to go on without running anything again.
    pub fn keep(&self, failure: Failure, splitting: Splitting) -> Failure {
        let names: Vec<_> = (0..self.outputs.len()).map(|at| self.name_of(at)).collect();
        let put = |(name, output): (&String, &String)| kept_outputs().put(name, output).is_ok();
        if failure.kind == Kind::Cancelled || names.is_empty() || !names.iter().zip(&self.outputs).all(put) {
            return failure;
        }
        let mark = || failed_calls().put(&self.call_id, "").is_ok();
        // A split's saved answers fit only the very same output, which a second run may not print.
        if splitting == Splitting::Asked && !failure.partial.is_empty() && mark() {
            return failure.and_help("Repeated within ten minutes, it runs no command again.");
        }
        let is_splittable = !self.outputs.iter().any(|output| has_lost_its_start(output))
            && self.outputs.iter().map(|output| units(output)).sum::<usize>() < MAX_UNITS;
        let is_marked =
            splitting == Splitting::Possible && is_splittable && failure.kind == Kind::TooLarge && mark();
        let repeat = is_marked.then_some("Repeat this call now with split: true, and nothing runs again.");
        let help = format!(
            "The output is kept: put {} in `files` in place of `commands`, with :-100 after it for the \
             last lines or :grep:TEXT to search it.",
            names.join(", ")
        );
        failure.and_help(repeat).and_help(help)
    }

    fn name_of(&self, at: usize) -> String {
        format!("{PREFIX}{}", &fingerprint(&format!("{} {at}", self.call_id))[..ID_LENGTH])
    }
}

/// Whether an entry of `files` has the form of kept output.
pub fn is_kept_output(entry: &str) -> bool {
    let name = entry.trim().split(':').next().unwrap_or_default();
    name.strip_prefix(PREFIX)
        .is_some_and(|id| id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Attaches an entry that [`is_kept_output`]. Blocks on the disk.
pub fn attach_kept_output(material: &mut Material, entry: &str) -> Result<()> {
    let (store, name) = (kept_outputs(), entry.trim().split(':').next().unwrap_or_default());
    if !store.names().iter().any(|kept| kept == name) {
        return Err(Failure::new(Kind::Usage, say!("output-expired", name)).help("Pass `commands` again."));
    }
    material.attach(&Workspace::open(&store.folder)?, &[entry.into()])
}
