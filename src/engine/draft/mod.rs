//! Checked drafts: the child edits files, the parent's tools check them, and only what passed lands.

mod account;
mod change;
mod check;
mod copy;
mod delivery;
mod edit;
mod exchange;
mod file;
mod folders;
mod land;
mod loss;
mod names;
mod prompt;
mod reply;
mod saved;
mod style;
mod target;
mod temporary;
#[cfg(test)]
mod tests;
mod working;

use std::time::Instant;

pub use change::Change;
use change::Versions;
use delivery::{ADVICE_ON_DENIAL, Delivery, Landed, Outcome};
pub use delivery::{before_exit, recover};
use file::TargetFile;
use prompt::Prompt;
use reply::{Fault, Revision};
use target::Target;
use tokio_util::sync::CancellationToken;

use crate::engine::answer::{Answer, ModelClient};
use crate::engine::budget::Budget;
use crate::engine::meter::Meter;
use crate::engine::need::Needs;
use crate::engine::progress::{Progress, Step};
use crate::engine::shell::{ParentTools, Tools};
use crate::failure::{Failure, Kind, Result};
use crate::gateway::Message;
use crate::material::{Task, Workspace};
use crate::secrets::Filter;
use crate::words::say;

const MAX_ROUNDS: usize = 3;
/// How often in one draft the child may ask to see more. That costs a request, but no round.
const MAX_ASKS: usize = 3;

pub struct Order {
    pub task: Task,
    pub write_to: Vec<String>,
    pub checks: Vec<String>,
    /// What else the child may search and read.
    pub explore: Vec<String>,
    /// The conversation that the draft carries out, oldest first. Empty if there is none.
    pub earlier: Vec<Message>,
    /// Session ids, the root first and the caller last.
    pub chain: Vec<String>,
    /// Whether the caller's sandbox forbids all writing.
    pub read_only: bool,
}

pub struct Draft {
    targets: Vec<Target>,
    chain: Vec<String>,
    secrets: Filter,
    budget: Budget,
    prompt: Prompt,
    needs: Needs,
    delivery: Delivery,
    /// How many have failed.
    rounds: usize,
    /// The text of each target after the last usable reply, with its secrets and line ends. Empty until then.
    latest: Vec<String>,
    /// What the child last said besides its changes.
    remarks: String,
}

impl Draft {
    /// Makes every refusal that needs no model, so that a background call fails at once. Blocks on the disk.
    pub fn prepare(
        order: Order,
        workspace: Workspace,
        budget: Budget,
        parent: &dyn ParentTools,
    ) -> Result<Self> {
        let Order { task, write_to, checks, explore, earlier, chain, read_only } = order;
        if read_only {
            let help =
                "Ask the user to allow writing in the workspace, or leave out `write_to` to get the text.";
            return Err(Failure::new(Kind::Usage, say!("read-only")).help(help));
        }
        let targets = Target::open_all(&workspace, &write_to)?;
        let (secrets, needs) = (task.material.secrets().clone(), Needs::new(MAX_ASKS));
        let scope = (!explore.is_empty()).then(|| task.scope(&workspace, &explore)).transpose()?;
        let mut prompt =
            Prompt::new(task, earlier, &targets, budget, !checks.is_empty(), &needs.nothing_yet())?;
        prompt.scope = scope;
        let files = targets
            .iter()
            .map(|target| TargetFile { place: target.place.clone(), before: target.bytes.clone() });
        let delivery = Delivery::prepare(workspace, files.collect(), checks, secrets.clone(), parent)?;
        let (latest, remarks) = Default::default();
        Ok(Self { targets, chain, secrets, budget, prompt, needs, delivery, rounds: 0, latest, remarks })
    }

    /// The answer's text is a short account of what landed. The change itself is left with `progress`.
    pub async fn run(
        mut self,
        model: &dyn ModelClient,
        parent: &dyn ParentTools,
        progress: &Progress,
        cancel: &CancellationToken,
    ) -> Result<Answer> {
        let started = Instant::now();
        let model = Meter::new(model, self.budget);
        let tools = Tools::new(parent, cancel, ADVICE_ON_DENIAL).watched_by(progress);
        let landed = self.land(&model, &tools).await;
        let mut answer = model.total();
        answer.receipt.elapsed = started.elapsed();
        answer.receipt.notes.extend(self.prompt.notes());
        let files = self.versions(landed.as_ref().ok());
        progress.count(|tally| tally.read += self.prompt.largest_view);
        progress.leave(Change::new(&files, self.delivery.check_outcomes()));
        let outcome = match landed {
            Ok(landed) => Ok(Answer { text: self.account(&files, landed, &answer), ..answer }),
            Err(failure) if failure.kind == Kind::Cancelled => Err(Failure::cancelled()),
            Err(failure) => {
                let failure = account::failed(failure, &self.prompt.feedback, &self.remarks, &answer.receipt);
                Err(self.save(failure, &answer.text, &tools).await)
            }
        };
        self.delivery.close().await;
        outcome
    }

    async fn land(&mut self, model: &dyn ModelClient, tools: &Tools<'_>) -> Result<Landed> {
        let mut is_first = true;
        while self.rounds < MAX_ROUNDS {
            let reply = self.ask(model, tools, std::mem::take(&mut is_first)).await?;
            self.remarks = reply::remarks(&reply, &self.prompt.targets);
            match self.revise(&reply) {
                Err(fault) => self.prompt.feedback.rejected = Some((reply, fault)),
                Ok(need) => {
                    self.prompt.feedback.rejected = None;
                    // Half a change must not land, so its edits wait in the draft for the rest.
                    if self.needs.add_from(&format!("{}{need}", self.remarks))? {
                        continue;
                    }
                    match self.deliver(tools).await? {
                        Outcome::Landed(landed) => return Ok(landed),
                        Outcome::Failed(round) => self.prompt.feedback.failed = Some(round),
                    }
                }
            }
            self.rounds += 1;
        }
        Err(account::gave_up(self.rounds))
    }

    async fn ask(&mut self, model: &dyn ModelClient, tools: &Tools<'_>, is_first: bool) -> Result<String> {
        self.delivery.ensure_can_land()?;
        tools.progress.reach(Step::Writing { round: self.rounds + 1, most: MAX_ROUNDS });
        let (label, library) = (format!("draft, round {}", self.rounds + 1), self.prompt.library());
        let asking = self.needs.ask(&mut self.prompt, &library, model, &label, &tools.cancel);
        let answer = if is_first { self.delivery.while_proving(asking, tools).await } else { asking.await };
        Ok(answer?.text)
    }

    /// Makes a reply the latest draft and returns its `need` blocks, or changes nothing.
    fn revise(&mut self, reply: &str) -> Result<String, Fault> {
        let started = Instant::now();
        let Revision { texts, remarks, need } = reply::apply(reply, &self.prompt.targets)?;
        tracing::info!(micros = started.elapsed().as_micros(), "a reply was applied");

        // What the child wrote itself may look like a secret, and is then masked when it is shown again.
        let mut restored = Vec::new();
        for (at, (target, text)) in self.targets.iter().zip(&texts).enumerate() {
            let written = self.latest.get(at).map_or("", String::as_str);
            let text = target.restore(text, written, &self.secrets);
            restored.push(text.map_err(|unknown| Fault::UnknownSecret(unknown.0))?);
        }
        for (target, text) in self.prompt.targets.iter_mut().zip(texts) {
            let is_still_to_come = !target.exists() && text.is_empty() && !need.is_empty();
            target.draft = (!is_still_to_come).then(|| self.secrets.mask_uncounted(&text).into_owned());
        }
        (self.latest, self.remarks) = (restored, remarks);
        Ok(need)
    }

    async fn deliver(&mut self, tools: &Tools<'_>) -> Result<Outcome> {
        let files = self.targets.iter().zip(&self.latest).map(|(target, text)| target.encode(text)).collect();
        let vet = |at: usize, draft: &[u8], rewritten: &[u8]| {
            let (Some(draft), Some(rewritten)) = (style::plain(draft), style::plain(rewritten)) else {
                return Some("leaves something that is not text".into());
            };
            let [original, draft, rewritten] = [&self.targets[at].plain(), &draft, &rewritten]
                .map(|text| self.secrets.mask_uncounted(text).into_owned());
            loss::of_rewrite(&original, &draft, &rewritten).map(|loss| loss.to_string())
        };
        self.delivery.deliver(files, &vet, tools).await
    }

    /// Each target that has a text: as it landed, or else as the child last had it.
    fn versions(&self, landed: Option<&Landed>) -> Vec<Versions<'_>> {
        let mut versions = Vec::new();
        for (at, text) in self.prompt.targets.iter().enumerate().filter(|(_, text)| text.exists()) {
            let after = match landed.and_then(|landed| self.rewritten(landed, at)) {
                Some(bytes) => {
                    self.secrets.mask_uncounted(&style::plain(bytes).unwrap_or_default()).into_owned()
                }
                None => text.current().into(),
            };
            versions.push(Versions { name: &text.name, before: text.original.as_deref(), after });
        }
        versions
    }

    /// What the checks made of a target, if they changed it.
    fn rewritten<'a>(&self, landed: &'a Landed, at: usize) -> Option<&'a [u8]> {
        Some(&*landed.texts[at]).filter(|bytes| *bytes != self.targets[at].encode(&self.latest[at]))
    }

    fn account(&self, files: &[Versions], landed: Landed, answer: &Answer) -> String {
        let was_rewritten = (0..self.targets.len()).any(|at| self.rewritten(&landed, at).is_some());
        let mut notes = Vec::new();
        notes.extend(
            was_rewritten.then(|| "The checks rewrote the draft, and passed again on what landed.".into()),
        );
        notes.extend(landed.undo);
        notes.push(format!(
            "Written by {} as child {} for {}.",
            answer.receipt.model(),
            answer.child,
            self.chain.join(" > ")
        ));
        account::landed(files, landed.checks, notes, self.rounds + 1, &self.remarks)
    }

    /// Saves the child's work where the parent can read it. Only if that fails does its reply go into the error.
    async fn save(&self, failure: Failure, last_reply: &str, tools: &Tools<'_>) -> Failure {
        let drafts = self.prompt.targets.iter().zip(&self.latest);
        let changed = drafts.filter(|(target, _)| target.draft != target.original);
        let mut texts: Vec<_> = changed.map(|(target, text)| (target.name.as_str(), text.as_str())).collect();
        let reply = if failure.partial.is_empty() { last_reply } else { &failure.partial }.to_owned();
        if texts.is_empty() && !reply.is_empty() {
            texts.push(("reply", &reply));
        }
        if texts.is_empty() {
            return failure;
        }
        match self.delivery.save(&texts, tools).await {
            Ok(files) => failure.and_help(format!("The draft is saved as {files}")).partial(""),
            Err(_) => failure.partial(reply),
        }
    }
}
