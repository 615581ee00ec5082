//! Checking a draft in a worktree that mirrors the workspace.
//!
//! The worktree has a git directory of its own that borrows the repository's objects. `git worktree add` would write
//! to the user's, which may lie outside the sandbox, and would share its branches and stash with the checks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, iter};

use super::hands::Tools;
use super::output::{Mask, head};
use super::shell::Shell;
use super::survey::{Link, Survey};
use super::target::Target;
use crate::failure::{Failure, Kind, Result};
use crate::material::Workspace;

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
    Failed(Setback),
}

/// Why a round did not land, with secrets masked.
#[derive(Default)]
pub struct Setback {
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
        let survey = Survey::of(&repository)?;
        let mut packages = survey.shared.iter().flat_map(|(_, packages)| packages);
        if let Some(package) =
            packages.find(|package| targets.iter().any(|target| target.place.path.starts_with(package)))
        {
            let message = format!(
                "{} is an installed dependency, so a draft of it cannot be checked apart.",
                package.display()
            );
            return Err(refusal(message, "Leave out `checks`, or name another file in `write_to`."));
        }
        Ok(Self { commands, repository, workspace: name })
    }

    /// Builds a fresh worktree at `tree`, so that nothing which an earlier draft did can help this one pass.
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
            let mask = Mask::learn(&survey.credentials);
            let prefix = folder.join("").to_string_lossy().into_owned();
            let output = output.map(|stream| mask.apply(&stream.replace(&prefix, "")));
            Verdict::Failed(Setback {
                cause: head(&mask.apply(&cause), 300),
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

    async fn mirror(&self, tree: &Path, tools: &Tools<'_>) -> Result<Survey> {
        let repository = self.repository.clone();
        let surveying = tokio::task::spawn_blocking(move || Survey::of(&repository));
        let survey =
            surveying.await.map_err(|error| Failure::new(Kind::Host, format!("The survey {error}.")))??;
        let copies: String = survey.copies.iter().flat_map(|name| ["./", name, "\0"]).collect();
        // With no names at all, tar refuses to make an archive.
        tools.write(&tree.with_extension("copy"), &format!(".\0{copies}")).await?;
        tools.write(&tree.with_extension("link"), &link_list(&survey, tree)).await?;
        let command = tools.shell()?.mirror(self.repository.root(), tree);
        let folder = self.repository.root().join(&self.workspace);
        let built = tools.chore("Copy the workspace for a Tabbit draft", &command, &folder).await;
        built.map(|()| survey)
    }
}

/// Groups of a place and its targets, as `ln` takes them. Every item and every group ends with a NUL.
fn link_list(survey: &Survey, tree: &Path) -> String {
    let group = |place: &str, targets: &[PathBuf]| {
        let items =
            iter::once(format!("./{place}")).chain(targets.iter().map(|target| target.display().to_string()));
        items.map(|item| item + "\0").collect::<String>() + "\0"
    };
    let shared = survey.shared.iter().map(|(folder, packages)| group(folder, packages));
    let links = survey.links.iter().map(|(name, link)| match link {
        Link::Inside(target) => group(name, &[tree.join(target)]),
        Link::Verbatim(target) => group(name, std::slice::from_ref(target)),
    });
    shared.chain(links).collect()
}

/// An editable install points at the real sources, so Python is told to look in the worktree first.
fn python_preamble(shell: Shell, survey: &Survey, tree: &Path) -> String {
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
