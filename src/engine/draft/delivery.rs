//! A draft's way to the disk: proving the checks, checking, landing, and saving what does not land.

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::change::Check;
use super::check::{Checks, FailedRound, ProvedChecks, Verdict, Vet};
use super::file::TargetFile;
use super::land::{self, Ledger};
use super::{saved, temporary};
use crate::engine::progress::Step;
use crate::engine::shell::{ParentTools, Shell, Tools};
use crate::failure::{Failure, Kind, Result, blocking};
use crate::material::Workspace;
use crate::secrets::Filter;
use crate::words::say;

/// For [`Tools::new`].
pub const ADVICE_ON_DENIAL: &str =
    "A draft can do only what your own tools may. Leave out `write_to` to get the text instead.";

/// Keeps a short-lived process from exiting in the middle of [`recover`].
static RECOVERING: Mutex<()> = Mutex::new(());

/// Every list of texts has the bytes of each target, in order.
pub struct Delivery {
    workspace: Workspace,
    files: Vec<TargetFile>,
    checks: Option<Checks>,
    proved: OnceCell<Result<ProvedChecks>>,
    ledger: Ledger,
}

pub enum Outcome {
    Landed(Landed),
    /// The child may be able to repair this.
    Failed(FailedRound),
}

pub struct Landed {
    /// What landed. A formatter among the checks may have changed it.
    pub texts: Vec<Vec<u8>>,
    /// A line for each check; none if the draft is unchecked.
    pub checks: Vec<String>,
    /// A line that says how to get the previous text back, unless nothing changed.
    pub undo: Option<String>,
}

impl Delivery {
    /// Makes every refusal that needs neither the model nor a tool call. Blocks on the disk.
    pub fn prepare(
        workspace: Workspace,
        files: Vec<TargetFile>,
        checks: Vec<String>,
        secrets: Filter,
        parent: &dyn ParentTools,
    ) -> Result<Self> {
        if let Some(tool) = ["write", "read"].into_iter().find(|tool| !parent.has(tool)) {
            let message = say!("no-tool", tool);
            return Err(Failure::new(Kind::Usage, message)
                .help("Leave out `write_to`, and ask for the text instead."));
        }
        let needs_shell = !checks.is_empty() || files.iter().any(land::needs_shell);
        if needs_shell && Shell::of(parent).is_none() {
            let message = say!("draft-needs-shell");
            return Err(Failure::new(Kind::Usage, message)
                .help("Use a preset that has one, or draft only UTF-8 files, without `checks`."));
        }
        saved::ensure_usable(&workspace)?;
        let ledger = Ledger::of(&workspace)?;
        let checks = (!checks.is_empty()).then(|| Checks::prepare(checks, &workspace, &files, secrets));
        Ok(Self { checks: checks.transpose()?, proved: OnceCell::new(), workspace, files, ledger })
    }

    /// Runs `work`, the child's first turn, while the checks are tried on broken targets. What that shows is held
    /// back until the next step, so that an answer that was paid for can be saved.
    pub async fn while_proving<T>(
        &self,
        work: impl Future<Output = Result<T>>,
        tools: &Tools<'_>,
    ) -> Result<T> {
        let Some(checks) = &self.checks else { return work.await };
        // A hook or a sandbox that is in the way says so here, before the model is troubled.
        let runner = checks.open(tools).await?;
        let stop = tools.cancel.child_token();
        let work = async {
            work.await.inspect(|_| tools.progress.reach(Step::Proving)).inspect_err(|_| stop.cancel())
        };
        let tools = tools.stopped_by(&stop);
        tokio::join!(work, self.proved.get_or_init(|| checks.prove(runner, &tools))).0
    }

    /// `None` for a draft without checks.
    async fn proved_checks(&self, tools: &Tools<'_>) -> Result<Option<&ProvedChecks>> {
        let Some(checks) = &self.checks else { return Ok(None) };
        let prove = || async { checks.prove(checks.open(tools).await?, tools).await };
        self.proved.get_or_init(prove).await.as_ref().map(Some).map_err(Failure::clone)
    }

    /// Fails once it is known that nothing can land, so that no more requests are spent.
    pub fn ensure_can_land(&self) -> Result<()> {
        if let Some(Err(failure)) = self.proved.get() {
            return Err(failure.clone());
        }
        self.files.iter().try_for_each(TargetFile::ensure_untouched)
    }

    /// Checks the texts, and lands them if they pass. `Err` is what no further round could mend.
    pub async fn deliver(
        &self,
        mut texts: Vec<Vec<u8>>,
        vet: &Vet<'_>,
        tools: &Tools<'_>,
    ) -> Result<Outcome> {
        let proved = self.proved_checks(tools).await?;
        loop {
            self.ensure_can_land()?;
            let last_landing = self.ledger.last_landing();
            if let Some(checks) = proved {
                match checks.judge(texts.clone(), vet, tools).await? {
                    Verdict::Passed(passed) => texts = passed,
                    // The copy may have caught that landing halfway.
                    Verdict::Failed(_) if self.ledger.last_landing() != last_landing => continue,
                    Verdict::Failed(round) => return Ok(Outcome::Failed(round)),
                }
            }
            tools.progress.reach(Step::Landing);
            let lock = self.ledger.lock(&tools.cancel).await?;
            // Two drafts that each pass alone may not pass together.
            if proved.is_some() && self.ledger.last_landing() != last_landing {
                continue;
            }
            self.ensure_can_land()?;
            let undo = land::land(&self.workspace, &self.files, &texts, lock, tools).await?;
            let checks = proved.map(ProvedChecks::account).unwrap_or_default();
            return Ok(Outcome::Landed(Landed { texts, checks, undo }));
        }
    }

    pub fn check_outcomes(&self) -> Vec<Check> {
        self.proved
            .get()
            .and_then(|proved| proved.as_ref().ok())
            .map(ProvedChecks::outcomes)
            .unwrap_or_default()
    }

    /// Saves named texts for the parent to read, and lists their paths.
    pub async fn save(&self, texts: &[(&str, &str)], tools: &Tools<'_>) -> Result<String> {
        saved::save(&self.workspace, texts, tools).await
    }

    /// Removes the copy, and what earlier drafts left.
    pub async fn close(self) {
        let tidy = move || {
            drop(self.proved);
            saved::prune(&self.workspace);
            recover();
            Ok(())
        };
        let _ = blocking(tidy).await;
    }
}

/// Settles the landings and removes the copies of processes that were killed. Blocks on the disk; with nothing to do, it
/// only lists two folders.
pub fn recover() {
    let _recovering = RECOVERING.lock();
    land::settle_abandoned();
    temporary::remove_abandoned();
}

/// For the last moment of the process: takes back a landing that is half done, and removes the copies.
pub fn before_exit() {
    let _recovered = RECOVERING.lock();
    land::settle_ours();
    temporary::remove_ours();
}
