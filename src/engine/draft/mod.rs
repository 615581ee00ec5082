//! Checked drafts: the child writes whole files, the parent's tools check them, and only what passed lands.

mod land;
mod loss;
mod mirror;
mod names;
mod output;
mod prompt;
mod reply;
mod scratch;
mod shell;
mod survey;
mod target;
#[cfg(test)]
mod tests;
mod tools;

use std::time::Instant;

use mirror::{Checks, FailedRound, Verdict};
use prompt::Prompt;
use scratch::Scratch;
use shell::Shell;
use target::Target;
use tokio_util::sync::CancellationToken;
pub use tools::ParentTools;
use tools::Tools;

use crate::engine::answer::{Answer, ModelClient};
use crate::engine::budget::Budget;
use crate::failure::{Failure, Kind, Result};
use crate::material::{Attachment, Task, Workspace};
use crate::text::count;

const MAX_ROUNDS: usize = 3;
/// How much of the last failure's output the parent is shown.
const OUTPUT_FOR_PARENT: usize = 1_500;

pub struct Order {
    pub task: Task,
    pub write_to: Vec<String>,
    pub checks: Vec<String>,
    /// Session ids, the root first and the caller last.
    pub chain: Vec<String>,
    /// Whether the caller's sandbox forbids all writing.
    pub read_only: bool,
}

pub struct Draft {
    workspace: Workspace,
    targets: Vec<Target>,
    checks: Option<Checks>,
    chain: Vec<String>,
    prompt: Prompt,
    scratch: Scratch,
    /// The child's last reply, usable or not, with a receipt for all rounds.
    answer: Answer,
    /// The last usable reply, as one text for each target.
    latest: Option<Vec<String>>,
}

impl Draft {
    /// Makes every refusal that needs no model, so that a background call fails at once. Blocks on the disk.
    pub fn prepare(
        order: Order,
        workspace: Workspace,
        budget: Budget,
        hands: &dyn ParentTools,
    ) -> Result<Self> {
        let Order { mut task, write_to, checks, chain, read_only } = order;
        if read_only {
            return Err(Failure::new(
                Kind::Usage,
                "This session is read-only, so a draft could not be written.",
            )
            .help(
                "Ask the user to allow writing in the workspace, or leave out `write_to` to get the text.",
            ));
        }
        if let Some(tool) = ["write", "read"].into_iter().find(|tool| !hands.has(tool)) {
            let message = format!("A draft is written with your own tools, and you have no {tool} tool.");
            return Err(Failure::new(Kind::Usage, message)
                .help("Leave out `write_to`, and ask for the text instead."));
        }
        let targets = Target::open_all(&workspace, &write_to)?;
        // Only a shell can take back a new file when a later one fails.
        if !checks.is_empty() || (targets.len() > 1 && targets.iter().any(|target| target.original.is_none()))
        {
            Shell::of(hands)?;
        }
        for target in &targets {
            task.material.detach(&target.place);
        }
        let prompt = Prompt { task, budget };
        prompt.first(&targets, !checks.is_empty())?;
        let checks =
            (!checks.is_empty()).then(|| Checks::prepare(checks, &workspace, &targets)).transpose()?;
        let scratch = Scratch::new(&workspace)?;
        Ok(Self {
            workspace,
            targets,
            checks,
            chain,
            prompt,
            scratch,
            answer: Answer::default(),
            latest: None,
        })
    }

    /// The answer's text is a short account of what landed.
    pub async fn run(
        mut self,
        model: &dyn ModelClient,
        hands: &dyn ParentTools,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let started = Instant::now();
        let tools = Tools::new(hands, cancel);
        if let Err(failure) = self.scratch.sweep(&tools).await {
            tracing::warn!(kind = ?failure.kind, "the leftovers of earlier drafts could not be removed");
        }
        let outcome = match self.rounds(model, &tools).await {
            Ok(account) => Ok(account),
            Err(failure) if failure.kind == Kind::Cancelled => Err(Failure::cancelled()),
            Err(failure) => Err(self.keep(failure, &tools).await),
        };
        let closed = self.scratch.close(&tools.unstoppable()).await;
        let mut answer = Answer { text: outcome?, ..self.answer };
        answer.receipt.elapsed = started.elapsed();
        answer
            .receipt
            .notes
            .extend(closed.err().map(|_| format!("its worktree is still in {}", scratch::FOLDER)));
        Ok(answer)
    }

    async fn rounds(&mut self, model: &dyn ModelClient, tools: &Tools<'_>) -> Result<String> {
        if let Some(checks) = &self.checks {
            // A hook or a sandbox that is in the way says so here, before the model is troubled.
            checks.rehearse(tools).await?;
            self.scratch.claim(tools).await?;
        }
        let mut message = self.prompt.first(&self.targets, false)?;
        let mut round = 0;
        loop {
            round += 1;
            land::ensure_untouched(&self.targets)?;
            let asked = model.ask(&format!("draft, round {round}"), message, &tools.cancel).await;
            let earlier = std::mem::replace(&mut self.answer, asked?);
            self.answer.receipt.absorb(earlier.receipt);
            let setback = match self.judge(tools).await? {
                Verdict::Failed(setback) => setback,
                Verdict::Passed(texts) => {
                    land::land(&self.targets, &texts, self.workspace.root(), tools).await?;
                    return Ok(self.account(&texts, round));
                }
            };
            message = match self.prompt.repair(&self.targets, self.latest.as_deref(), &setback) {
                Some(repair) if round < MAX_ROUNDS => repair,
                _ => return Err(gave_up(round, &setback)),
            };
        }
    }

    async fn judge(&mut self, tools: &Tools<'_>) -> Result<Verdict> {
        match reply::parse(&self.answer.text, &self.targets) {
            Ok(texts) => self.latest = Some(texts),
            Err(problem) => {
                let cause = format!("The last reply could not be used. {problem}");
                return Ok(Verdict::Failed(FailedRound { cause, ..FailedRound::default() }));
            }
        }
        match &self.checks {
            Some(checks) => checks.judge(&self.targets, self.styled(), &self.scratch.tree(), tools).await,
            None => Ok(Verdict::Passed(self.styled())),
        }
    }

    /// The latest draft as it would be on disk.
    fn styled(&self) -> Vec<String> {
        self.targets
            .iter()
            .zip(self.latest.iter().flatten())
            .map(|(target, text)| target.restyle(text))
            .collect()
    }

    /// Saves the child's work where the parent can read it. Only if that fails does it go into the error.
    async fn keep(&mut self, failure: Failure, tools: &Tools<'_>) -> Failure {
        let styled = self.styled();
        let mut texts: Vec<_> =
            self.targets.iter().map(Target::name).zip(styled.iter().map(String::as_str)).collect();
        if texts.is_empty() {
            let reply = [&failure.partial, &self.answer.text].into_iter().find(|text| !text.is_empty());
            texts.extend(reply.map(|text| ("reply", text.as_str())));
        }
        if texts.is_empty() {
            return failure;
        }
        if let Ok(files) = self.scratch.keep(&texts, tools).await {
            let help = format!("{} The draft is saved as {files}", failure.help);
            return failure.help(help.trim_start()).partial("");
        }
        let pasted: String =
            texts.iter().map(|(name, text)| Attachment::whole(*name, *text).framed()).collect();
        failure.partial(pasted.trim_start())
    }

    fn account(&self, texts: &[String], rounds: usize) -> String {
        let (files, rounds) = (count(texts.len(), "file"), count(rounds, "round"));
        let state = if self.checks.is_some() { "checked" } else { "unchecked" };
        let mut lines = vec![format!("Landed {files}, {state}, in {rounds}.")];
        lines.extend(self.targets.iter().zip(texts).map(|(target, text)| target.summary(text)));
        let commands = self.checks.iter().flat_map(|checks| &checks.commands);
        lines.extend(commands.map(|command| format!("exit code 0: {}", output::head(command, 120))));
        if texts != self.styled() {
            lines.push("The checks rewrote the draft, and passed again on what landed.".into());
        }
        let Answer { receipt, child, .. } = &self.answer;
        lines.push(format!(
            "Written by {} as child {child} for {}.",
            receipt.model(),
            self.chain.join(" > ")
        ));
        lines.join("\n")
    }
}

fn gave_up(rounds: usize, setback: &FailedRound) -> Failure {
    let mut lines = vec![format!("Nothing landed after {}. {}", count(rounds, "round"), setback.cause)];
    let output = output::ends(setback.output.each_ref().map(String::as_str), OUTPUT_FOR_PARENT);
    lines.extend(
        (!output.is_empty()).then(|| Attachment::whole("Output", output).framed().trim_start().to_owned()),
    );
    if !setback.left_out.is_empty() {
        let names = output::head(&setback.left_out.join(", "), 200);
        lines.push(format!("The checks ran without these large ignored or unreadable paths: {names}."));
    }
    lines.push("Your files are untouched.".into());
    let help = if rounds < MAX_ROUNDS {
        "The draft leaves no room for a repair: name less in `write_to` and `files`, or raise inputLimitChars."
    } else {
        "Call again with more guidance in `prompt`, or finish it yourself."
    };
    Failure::new(Kind::NoAnswer, lines.join("\n")).help(help)
}
