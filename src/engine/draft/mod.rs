//! Checked drafts: the child writes whole files, the parent's tools check them, and only what passed lands.

mod check;
mod copy;
mod delivery;
mod disk;
mod exchange;
mod file;
mod land;
mod loss;
mod names;
mod prompt;
mod reply;
mod saved;
mod target;
mod temporary;
#[cfg(test)]
mod tests;

use std::time::Instant;

use check::FailedRound;
use delivery::{ADVICE_ON_DENIAL, Delivery, Landed, Outcome};
pub use delivery::{before_exit, recover};
use file::TargetFile;
use prompt::Prompt;
use target::Target;
use tokio_util::sync::CancellationToken;

use crate::engine::answer::{Answer, ModelClient};
use crate::engine::budget::Budget;
pub use crate::engine::shell::ParentTools;
use crate::engine::shell::{Tools, output};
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
    targets: Vec<Target>,
    chain: Vec<String>,
    prompt: Prompt,
    delivery: Delivery,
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
        parent: &dyn ParentTools,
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
        let targets = Target::open_all(&workspace, &write_to)?;
        for target in &targets {
            task.material.detach(&target.place);
        }
        let secrets = task.material.secrets().clone();
        let prompt = Prompt { task, budget };
        prompt.first(&targets, !checks.is_empty())?;
        let files = targets.iter().map(|target| TargetFile {
            place: target.place.clone(),
            before: target.original.clone().map(String::into_bytes),
        });
        let delivery = Delivery::prepare(workspace, files.collect(), checks, secrets, parent)?;
        Ok(Self { targets, chain, prompt, delivery, answer: Answer::default(), latest: None })
    }

    /// The answer's text is a short account of what landed.
    pub async fn run(
        mut self,
        model: &dyn ModelClient,
        parent: &dyn ParentTools,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let started = Instant::now();
        let tools = Tools::new(parent, cancel, ADVICE_ON_DENIAL);
        let outcome = match self.rounds(model, &tools).await {
            Ok(account) => Ok(account),
            Err(failure) if failure.kind == Kind::Cancelled => Err(Failure::cancelled()),
            Err(failure) => Err(self.keep(failure, &tools).await),
        };
        self.delivery.close().await;
        let mut answer = Answer { text: outcome?, ..self.answer };
        answer.receipt.elapsed = started.elapsed();
        Ok(answer)
    }

    async fn rounds(&mut self, model: &dyn ModelClient, tools: &Tools<'_>) -> Result<String> {
        let mut message = self.prompt.first(&self.targets, false)?;
        let mut round = 0;
        loop {
            round += 1;
            self.delivery.ensure_untouched()?;
            let label = format!("draft, round {round}");
            let asking = model.ask(&label, message, &tools.cancel);
            let asked =
                if round == 1 { self.delivery.while_proving(asking, tools).await } else { asking.await };
            let earlier = std::mem::replace(&mut self.answer, asked?);
            self.answer.receipt.absorb(earlier.receipt);
            let setback = match self.judge(tools).await? {
                Outcome::Failed(setback) => setback,
                Outcome::Landed(landed) => return Ok(self.account(landed, round)),
            };
            message = match self.prompt.repair(&self.targets, self.latest.as_deref(), &setback) {
                Some(repair) if round < MAX_ROUNDS => repair,
                _ => return Err(gave_up(round, &setback)),
            };
        }
    }

    async fn judge(&mut self, tools: &Tools<'_>) -> Result<Outcome> {
        match reply::parse(&self.answer.text, &self.targets) {
            Ok(texts) => self.latest = Some(texts),
            Err(problem) => {
                let cause = format!("The last reply could not be used. {problem}");
                return Ok(Outcome::Failed(FailedRound { cause, ..FailedRound::default() }));
            }
        }
        let texts = self.styled().into_iter().map(String::into_bytes).collect();
        let vet = |index: usize, draft: &[u8], rewritten: &[u8]| {
            let (Ok(draft), Ok(rewritten)) = (str::from_utf8(draft), str::from_utf8(rewritten)) else {
                return Some("changes the encoding".into());
            };
            let original = self.targets[index].original.as_deref().unwrap_or_default();
            loss::of_rewrite(original, draft, rewritten).map(|loss| loss.to_string())
        };
        self.delivery.deliver(texts, &vet, tools).await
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
    async fn keep(&self, failure: Failure, tools: &Tools<'_>) -> Failure {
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
        if let Ok(files) = self.delivery.save(&texts, tools).await {
            let help = format!("{} The draft is saved as {files}", failure.help);
            return failure.help(help.trim_start()).partial("");
        }
        let pasted: String =
            texts.iter().map(|(name, text)| Attachment::whole(*name, *text).framed()).collect();
        failure.partial(pasted.trim_start())
    }

    fn account(&self, landed: Landed, rounds: usize) -> String {
        let texts: Vec<_> = landed.texts.iter().map(|text| String::from_utf8_lossy(text)).collect();
        let (files, rounds) = (count(texts.len(), "file"), count(rounds, "round"));
        let state = if landed.checks.is_empty() { "unchecked" } else { "checked" };
        let mut lines = vec![format!("Landed {files}, {state}, in {rounds}.")];
        lines.extend(self.targets.iter().zip(&texts).map(|(target, text)| target.summary(text)));
        lines.extend(landed.checks);
        if texts != self.styled() {
            lines.push("The checks rewrote the draft, and passed again on what landed.".into());
        }
        lines.extend(landed.undo);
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
