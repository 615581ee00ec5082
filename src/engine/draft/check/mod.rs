//! Running a draft's checks in a copy of the repository, and making sure that passing them means something.

mod batch;
mod proof;
mod runner;
mod script;

use std::borrow::Cow;

use parking_lot::Mutex;
use proof::Proof;
use runner::{Runner, Stop};

use super::change::{Check, CheckOutcome};
use super::copy::{CopyPlan, Sources};
use super::file::TargetFile;
use crate::engine::progress::Step;
use crate::engine::shell::output::{ends, head};
use crate::engine::shell::{CommandResult, Ending, Tools};
use crate::failure::{Failure, Kind, Result, blocking};
use crate::material::{Attachment, Workspace};
use crate::secrets::Filter;
use crate::text::one_line;
use crate::words::say;

/// How much the parent is shown of a check that cannot run.
const OUTPUT_FOR_PARENT: usize = 600;
/// How much a person is shown of what all the checks printed.
const OUTPUT_FOR_PERSON: usize = 6_000;

/// Given a target's index, its draft and what the checks made of that, says what the rewrite loses, if anything.
pub type Vet<'a> = dyn Fn(usize, &[u8], &[u8]) -> Option<String> + Sync + 'a;

#[derive(Clone)]
pub struct Checks {
    commands: Vec<String>,
    workspace: Workspace,
    repository: Workspace,
    files: Vec<TargetFile>,
    secrets: Filter,
}

/// Checks of which at least one is known to notice broken targets. Dropping them removes the copy.
pub struct ProvedChecks {
    checks: Checks,
    runner: Runner,
    proof: Proof,
    /// Of the checks that ran on the latest draft, in order.
    results: Mutex<Vec<CommandResult>>,
}

pub enum Verdict {
    /// The texts as the checks left them, since a formatter may be among the checks.
    Passed(Vec<Vec<u8>>),
    Failed(FailedRound),
}

/// Ends the line of a check that proves nothing.
pub const BLIND: &str = " (blind: it passes on broken files too)";

/// Why a round did not land, with secrets masked.
#[derive(Default)]
pub struct FailedRound {
    pub cause: String,
    pub output: [String; 2],
    /// What the copy lacked, in case that is the real cause.
    pub left_out: Vec<String>,
}

impl FailedRound {
    /// A line to append for the parent, if the copy lacked anything.
    pub fn left_out_line(&self) -> String {
        if self.left_out.is_empty() {
            return String::new();
        }
        let names = head(&self.left_out.join(", "), 200);
        format!("\nThe checks ran without these large ignored or unreadable paths: {names}.")
    }
}

impl Checks {
    pub fn prepare(
        commands: Vec<String>,
        workspace: &Workspace,
        files: &[TargetFile],
        secrets: Filter,
    ) -> Result<Self> {
        if commands.iter().any(|command| command.trim().is_empty()) {
            return Err(Failure::new(Kind::Usage, say!("empty-check")).help("Give a command, or remove it."));
        }
        let root = workspace.root();
        let no_repository = || {
            let message = say!("checks-need-git", root);
            Failure::new(Kind::Usage, message)
                .help("Run git init there, or leave out `checks` to write the files unchecked.")
        };
        let repository = Workspace::open(workspace.repository().ok_or_else(no_repository)?)?;
        if repository.ignore_rules().matched(repository.name_of(root).unwrap_or_default(), true).is_ignore() {
            return Err(no_repository());
        }
        // Only for its refusal of a repository that is too large.
        CopyPlan::of(&Sources {
            repository: repository.clone(),
            search_path: Vec::new(),
            home: "copy".into(),
        })?;
        let (workspace, files) = (workspace.clone(), files.to_vec());
        Ok(Self { commands, workspace, repository, files, secrets })
    }

    /// Finds a place for the copy.
    pub async fn open(&self, tools: &Tools<'_>) -> Result<Runner> {
        Runner::open(&self.workspace, &self.repository, &self.files, tools).await
    }

    /// `Err` means that no draft could pass, or that passing would mean nothing.
    pub async fn prove(&self, runner: Runner, tools: &Tools<'_>) -> Result<ProvedChecks> {
        match self.proof(&runner, tools).await {
            Ok(proof) => Ok(ProvedChecks { checks: self.clone(), runner, proof, results: Mutex::default() }),
            // Dropping the runner removes the copy, which blocks.
            Err(failure) => {
                blocking(move || {
                    drop(runner);
                    Err(failure)
                })
                .await
            }
        }
    }

    async fn proof(&self, runner: &Runner, tools: &Tools<'_>) -> Result<Proof> {
        let proof = Proof::make(runner, &self.commands, &self.files, tools).await?;
        if let Some((index, result)) = proof.malformed_check() {
            return Err(cannot_run(&self.failed_check(runner, index, result)));
        }
        if (0..self.commands.len()).all(|index| proof.is_blind(index)) {
            return Err(all_blind());
        }
        Ok(proof)
    }

    fn failed_check(&self, runner: &Runner, index: usize, result: &CommandResult) -> FailedRound {
        let output = readable(result, runner, |text| self.secrets.mask(text));
        let cause = format!("A check {result}: {}", self.secrets.mask(&self.commands[index]));
        FailedRound { cause: head(&cause, 300), output, left_out: Vec::new() }
    }
}

impl ProvedChecks {
    /// `Err` means that no draft could pass.
    pub async fn judge(&self, mut texts: Vec<Vec<u8>>, vet: &Vet<'_>, tools: &Tools<'_>) -> Result<Verdict> {
        let Self { checks, runner, proof, results } = self;
        let failed = |cause| Ok(Verdict::Failed(FailedRound { cause, ..FailedRound::default() }));
        // What lands must be what passed, so checks that rewrite a target run again on the result.
        for _ in 0..2 {
            tools.progress.reach(Step::Checking);
            results.lock().clear();
            let run = runner.run(&checks.commands, &texts, Stop::AtFailure, tools).await?;
            results.lock().clone_from(&run.results);
            if let Some((index, result)) = run.results.iter().enumerate().find(|(_, result)| !result.passed())
            {
                let round =
                    FailedRound { left_out: run.left_out, ..checks.failed_check(runner, index, result) };
                if proof.fails_regardless(index, result) {
                    return Err(cannot_run(&round));
                }
                return Ok(Verdict::Failed(round));
            }
            let mut rewritten = Vec::new();
            for (index, (draft, left)) in texts.iter().zip(run.texts).enumerate() {
                let name = &checks.files[index].place.name;
                let Some(left) = left else { return failed(format!("The checks remove {name}.")) };
                if let Some(loss) = (left != *draft).then(|| vet(index, draft, &left)).flatten() {
                    return failed(format!("The checks rewrote {name}, and their version {loss}."));
                }
                rewritten.push(left);
            }
            if rewritten == texts {
                return Ok(Verdict::Passed(texts));
            }
            texts = rewritten;
        }
        failed("The checks keep changing the drafted files.".into())
    }

    /// A line for each check of a draft that passed.
    pub fn account(&self) -> Vec<String> {
        let line = |(index, command): (usize, &String)| {
            let remark = if self.proof.is_blind(index) { BLIND } else { "" };
            format!("exit code 0: {}{remark}", one_line(&self.checks.secrets.mask(command), 120))
        };
        self.checks.commands.iter().enumerate().map(line).collect()
    }

    /// How each check fared on the latest draft; nothing if they have judged none.
    pub fn outcomes(&self) -> Vec<Check> {
        let Checks { commands, secrets, .. } = &self.checks;
        let results = self.results.lock();
        let check = |(index, command): (usize, &String)| {
            let outcome = match results.get(index).map(|result| result.ending) {
                Some(Ending::Exited(0)) if self.proof.is_blind(index) => CheckOutcome::Blind,
                Some(Ending::Exited(0)) => CheckOutcome::Passed,
                Some(Ending::Exited(code)) => CheckOutcome::Failed { code },
                Some(Ending::TimedOut) => CheckOutcome::TimedOut,
                Some(Ending::Killed) => CheckOutcome::Killed,
                None => CheckOutcome::NotRun,
            };
            let output = results.get(index).map_or_else(String::new, |result| {
                let streams = readable(result, &self.runner, |text| secrets.mask_uncounted(text));
                ends(streams.each_ref().map(String::as_str), OUTPUT_FOR_PERSON / results.len())
            });
            Check { command: head(&secrets.mask_uncounted(command), 300), outcome, output }
        };
        if results.is_empty() { Vec::new() } else { commands.iter().enumerate().map(check).collect() }
    }
}

/// Both streams, without colours, secrets or the copy's place.
fn readable(result: &CommandResult, runner: &Runner, mask: impl Fn(&str) -> Cow<'_, str>) -> [String; 2] {
    let prefix = runner.folder().join("").to_string_lossy().into_owned();
    result
        .streams()
        .map(|stream| mask(&anstream::adapter::strip_str(stream).to_string()).replace(&prefix, ""))
}

fn cannot_run(round: &FailedRound) -> Failure {
    let mut message = round.cause.clone();
    let output = ends(round.output.each_ref().map(String::as_str), OUTPUT_FOR_PARENT);
    if !output.is_empty() {
        message += &Attachment::whole("Output", output).framed()[1..];
    }
    message += &round.left_out_line();
    Failure::new(Kind::Usage, say!("checks-cannot-run"))
        .and(message + "\nYour files are untouched.")
        .help("Correct that check and call again.")
}

fn all_blind() -> Failure {
    let message = say!("checks-blind");
    Failure::new(Kind::Usage, message).help(
        "Checks run in a copy of the workspace: give one that reads these files by relative paths, with no cd to the \
         workspace, or leave out `checks`.",
    )
}
