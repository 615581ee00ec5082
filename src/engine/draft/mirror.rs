//! Checking a draft in a worktree that mirrors the workspace.
//!
//! The worktree has a git directory of its own that borrows the repository's objects. `git worktree add` would write
//! to the user's, which may lie outside the sandbox, and would share its branches and stash with the checks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, slice};

use super::output::head;
use super::shell::Shell;
use super::survey::{CopyPlan, Link};
use super::target::Target;
use super::tools::Tools;
use crate::failure::{Failure, Kind, Result, blocking};
use crate::material::Workspace;
use crate::secrets::Filter;

/// The checks of one draft, and the repository that they need.
pub struct Checks {
    pub commands: Vec<String>,
    repository: Workspace,
    /// The workspace's name within the repository.
    workspace: String,
}

pub enum Verdict {
    /// The files as the checks left them, since a formatter may be among the checks.
    Passed(Vec<String>),
    Failed(FailedRound),
}

/// Why a round did not land, with secrets masked.
#[derive(Default)]
pub struct FailedRound {
    pub cause: String,
    pub output: [String; 2],
    /// What the worktree lacked, in case that is the real cause.
    pub left_out: Vec<String>,
}

impl Checks {
    pub fn prepare(commands: Vec<String>, workspace: &Workspace, targets: &[Target]) -> Result<Self> {
        let refusal = |message: String, help| Failure::new(Kind::Usage, message).help(help);
        if commands.iter().any(|command| command.trim().is_empty()) {
            return Err(refusal("An entry of `checks` is empty.".into(), "Give a command, or remove it."));
        }
        let root = workspace.root();
        let no_repository = || {
            let message =
                format!("`checks` needs a git repository, and {} is not part of one.", root.display());
            refusal(message, "Run git init there, or leave out `checks` to write the files unchecked.")
        };
        let repository = Workspace::open(workspace.repository().ok_or_else(no_repository)?)?;
        let name = repository.name_of(root).unwrap_or_default();
        if repository.ignore_rules().matched(&name, true).is_ignore() {
            return Err(no_repository());
        }
        let survey = CopyPlan::of(&repository)?;
        let mut packages = survey.shared.iter().flat_map(|(_, packages)| packages);
        if let Some(package) =
            packages.find(|package| targets.iter().any(|target| target.place.path.starts_with(package)))
        {
            let message = format!(
                "{} is an installed dependency, and there are too many of those to copy for the checks.",
                package.display()
            );
            return Err(refusal(message, "Leave out `checks`, or name another file in `write_to`."));
        }
        Ok(Self { commands, repository, workspace: name })
    }

    /// Finds out whether the parent's shell runs, and can read the repository.
    pub async fn rehearse(&self, tools: &Tools<'_>) -> Result<()> {
        tools.chore("Find the repository for a Tabbit draft", "git rev-parse --git-dir", &self.folder()).await
    }

    /// Builds the worktree anew, so that what an earlier draft did cannot help this one pass.
    pub async fn judge(
        &self,
        targets: &[Target],
        mut texts: Vec<String>,
        tree: &Path,
        tools: &Tools<'_>,
    ) -> Result<Verdict> {
        let survey = self.mirror(tree, tools).await?;
        let inside = Workspace::open(tree)?;
        let mut files = Vec::new();
        for (target, text) in targets.iter().zip(&texts) {
            let name = self.repository.name_of(&target.place.path).unwrap_or_default();
            let file = inside.locate(&format!("./{name}"))?.path;
            tools.observe(&file).await?;
            tools.write(&file, text).await?;
            files.push(file);
        }
        let folder = inside.root().join(&self.workspace);
        let preamble = python_preamble(tools.shell()?, &survey, tree);
        let setback = |cause: String, output: [&str; 2]| {
            let mask = Filter::new(Some(self.repository.root()), &[]);
            let prefix = folder.join("").to_string_lossy().into_owned();
            let output = output.map(|stream| {
                mask.mask(&anstream::adapter::strip_str(stream).to_string().replace(&prefix, "")).into_owned()
            });
            Verdict::Failed(FailedRound {
                cause: head(&mask.mask(&cause), 300),
                output,
                left_out: survey.left_out.clone(),
            })
        };
        // What lands must be what passed, so checks that rewrite a target run again on the result.
        for _ in 0..2 {
            for command in &self.commands {
                let run = tools.run("Check a Tabbit draft", &format!("{preamble}{command}"), &folder).await?;
                if !run.passed() {
                    return Ok(setback(format!("A check {}: {command}", run.ending()), run.streams()));
                }
            }
            let read_back = |file: &PathBuf| {
                fs::symlink_metadata(file).ok()?.is_file().then(|| fs::read_to_string(file).ok())?
            };
            match files.iter().map(read_back).collect::<Option<Vec<_>>>() {
                Some(left) if left == texts => return Ok(Verdict::Passed(texts)),
                Some(left) => texts = left,
                None => break,
            }
        }
        Ok(setback("The checks remove the drafted files or keep changing them.".into(), ["", ""]))
    }

    async fn mirror(&self, tree: &Path, tools: &Tools<'_>) -> Result<CopyPlan> {
        let (repository, earlier) = (self.repository.clone(), tree.exists().then(|| tree.to_owned()));
        let (survey, stale) = blocking(move || {
            let mut survey = CopyPlan::of(&repository)?;
            let stale = earlier.map(|tree| survey.reuse(&tree));
            Ok((survey, stale))
        })
        .await?;
        let (shell, folder) = (tools.shell()?, self.folder());
        if let Some(stale) = stale {
            tools
                .chore("Clear the last round of a Tabbit draft", &shell.remove(&stale, &[]), &folder)
                .await?;
        }
        let [copies, links] = lists(&survey, tree, shell);
        tools.write(&tree.with_extension("copy"), &copies).await?;
        tools.write(&tree.with_extension("link"), &links).await?;
        let command = shell.mirror(self.repository.root(), tree);
        tools.chore("Copy the workspace for a Tabbit draft", &command, &folder).await.map(|()| survey)
    }

    fn folder(&self) -> PathBuf {
        self.repository.root().join(&self.workspace)
    }
}

/// The names to copy, and groups of a place and its targets as `ln` takes them. Each item and group ends with a NUL.
fn lists(survey: &CopyPlan, tree: &Path, shell: Shell) -> [String; 2] {
    let item = |name: &str| format!("./{name}\0");
    let group = |place: &str, targets: &[PathBuf]| {
        targets.iter().fold(item(place), |group, target| group + &target.to_string_lossy() + "\0") + "\0"
    };
    // With no names at all, tar refuses to make an archive.
    let mut copies =
        survey.copies.iter().chain(&survey.installed).fold(item(""), |list, name| list + &item(name));
    let mut links: String = survey.shared.iter().map(|(folder, packages)| group(folder, packages)).collect();
    for (name, link) in &survey.links {
        match link {
            // pnpm makes thousands of these, and each `ln` is a process.
            Link::Unchanged(_) if matches!(shell, Shell::Bash) => copies += &item(name),
            Link::Unchanged(target) | Link::Outside(target) => links += &group(name, slice::from_ref(target)),
            Link::Inside(target) => links += &group(name, &[tree.join(target)]),
        }
    }
    [copies, links]
}

/// An editable install points at the real sources, so Python is told to look in the worktree first.
fn python_preamble(shell: Shell, survey: &CopyPlan, tree: &Path) -> String {
    let manifests = survey
        .copies
        .iter()
        .map(Path::new)
        .filter(|file| file.ends_with("pyproject.toml") || file.ends_with("setup.py"));
    let projects = manifests.filter_map(Path::parent).map(|project| tree.join(project));
    let roots: BTreeSet<_> = projects
        .filter(|project| !project.join("__init__.py").exists())
        .map(|project| {
            let src = project.join("src");
            if src.is_dir() && !src.join("__init__.py").exists() { src } else { project }
        })
        .collect();
    match env::join_paths(&roots) {
        // Syncing would point the user's own environment at the worktree.
        Ok(path) if !roots.is_empty() => shell.prepend("PYTHONPATH", &path) + &shell.enable("UV_NO_SYNC"),
        _ => String::new(),
    }
}
