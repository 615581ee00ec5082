//! Running checks on given texts in a fresh copy, whichever kind of temporary folder the parent's shell has.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{batch, script};
use crate::disk;
use crate::engine::draft::copy::{CopyPlan, CopyScript, Sources, SyncedCopy};
use crate::engine::draft::file::TargetFile;
use crate::engine::draft::folders;
use crate::engine::draft::temporary::TemporaryFolder;
use crate::engine::progress::Step;
use crate::engine::shell::{CommandResult, Tools, output};
use crate::failure::{Failure, Kind, Result, blocking};
use crate::material::Workspace;
use crate::words::say;

pub const DESCRIPTION: &str = "Check a Tabbit draft in a copy of the workspace";

pub struct Runner {
    pub workspace: Workspace,
    pub sources: Sources,
    /// Where each target is in the copy.
    pub targets: Vec<PathBuf>,
    /// `None` if each command has a temporary folder of its own, as under bubblewrap.
    copy: Option<Arc<Mutex<SyncedCopy>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    AtFailure,
    Never,
}

pub struct CheckRun {
    /// Of the checks that ran, in order. Unless one failed, that is all of them.
    pub results: Vec<CommandResult>,
    /// Each target afterwards, if it is still a file.
    pub texts: Vec<Option<Vec<u8>>>,
    pub left_out: Vec<String>,
}

impl Runner {
    /// The shell chooses the place, since only it knows where its sandbox lets it write.
    pub async fn open(
        workspace: &Workspace,
        repository: &Workspace,
        files: &[TargetFile],
        tools: &Tools<'_>,
    ) -> Result<Self> {
        let name = format!("tabbit-{}", folders::new_id());
        let command = script::make_home(tools.shell()?, repository.root(), &name);
        let result =
            tools.run("Make a temporary folder for a Tabbit draft", &command, workspace.root()).await?;
        let mut lines = result.stdout.lines().map(PathBuf::from);
        let Some(home) = lines.find(|line| line.ends_with(&name)) else {
            let said = output::tail(result.stderr.trim(), 300);
            return Err(Failure::new(Kind::Host, say!("no-place-for-copy")).and(said).help(
                "It needs a temporary folder outside the repository with no dot folder in its path. Set TMPDIR \
                 (TEMP on Windows) to one, or leave out `checks`.",
            ));
        };
        let (home, copy) = match dunce::canonicalize(&home) {
            Ok(shared) => {
                let copy = SyncedCopy::new(TemporaryFolder::adopt(shared.clone())?);
                (shared, Some(Arc::new(Mutex::new(copy))))
            }
            Err(_) => (home, None),
        };
        let search_path = lines.filter(|folder| folder.is_absolute()).collect();
        let sources = Sources { repository: repository.clone(), search_path, home };
        let targets = files.iter().map(|file| sources.copy_of(&file.place.path)).collect();
        Ok(Self { workspace: workspace.clone(), sources, targets, copy })
    }

    /// The workspace's place in the copy, where checks start.
    pub fn folder(&self) -> PathBuf {
        self.sources.copy_of(self.workspace.root())
    }

    pub async fn run(
        &self,
        checks: &[String],
        texts: &[Vec<u8>],
        stop: Stop,
        tools: &Tools<'_>,
    ) -> Result<CheckRun> {
        let sources = self.sources.clone();
        let texts: Vec<_> = self.targets.iter().cloned().zip(texts.iter().cloned()).collect();
        let Some(copy) = self.copy.clone() else {
            let (script, plan) = blocking(move || {
                let plan = CopyPlan::of(&sources)?;
                Ok((CopyScript::new(&plan, &texts), plan))
            })
            .await?;
            return batch::run(self, &script, plan, checks, stop, tools).await;
        };

        let cancel = tools.cancel.clone();
        let plan = blocking(move || {
            let mut plan = CopyPlan::of(&sources)?;
            match copy.lock().sync(&plan, &texts, &cancel) {
                Ok(unreadable) => {
                    plan.left_out.extend(unreadable.iter().filter_map(|it| sources.repository.name_of(it)));
                }
                Err(_) if cancel.is_cancelled() => return Err(Failure::cancelled()),
                Err(error) => return Err(copy_failure(&sources, &error.to_string())),
            }
            Ok(plan)
        })
        .await?;
        let mut results = Vec::new();
        for (number, check) in (1..).zip(checks) {
            // The proof runs while the child writes, which is what there is to show then.
            if stop == Stop::AtFailure {
                tools.progress.reach(Step::Check { number, total: checks.len(), command: check.clone() });
            }
            let command = script::run_check(tools.shell()?, check, &self.folder(), &plan);
            let result = tools.run(DESCRIPTION, &command, self.workspace.root()).await?;
            let stops = stop == Stop::AtFailure && !result.passed();
            results.push(result);
            if stops {
                break;
            }
        }
        let texts = self.targets.iter().map(|file| disk::read_direct(file)).collect();
        Ok(CheckRun { results, texts, left_out: plan.left_out })
    }
}

pub fn copy_failure(sources: &Sources, cause: &str) -> Failure {
    let message = say!("copy-failed", folder = sources.home.as_path(), cause);
    Failure::new(Kind::Host, message).help("Make room in that temporary folder, or leave out `checks`.")
}
