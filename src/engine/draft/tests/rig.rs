//! A parent with tools that behave as DSH's do, and a child that says what it is told to.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::engine::answer::{Answer, ModelClient, Receipt};
use crate::engine::budget::Budget;
use crate::engine::draft::{Draft, Order};
use crate::engine::progress::Progress;
use crate::engine::shell::ParentTools;
use crate::failure::{Failure, Kind, Result};
use crate::gateway::Message;
use crate::material::{Material, Task, Workspace};
use crate::secrets::Filter;

pub const SHELL: &str = if cfg!(windows) { "pwsh" } else { "bash" };

/// Sees each call first, and may answer in the tool's place.
type Hook = Box<dyn Fn(&str, &Value) -> Option<Result<Value>> + Send + Sync>;

pub struct Parent {
    folder: TempDir,
    pub root: PathBuf,
    pub tools: Vec<&'static str>,
    /// Whether commands run as under DSH's bubblewrap profile, each with a temporary folder of its own.
    pub sandboxed: bool,
    pub variables: Vec<(&'static str, OsString)>,
    pub hook: Hook,
    pub files: Vec<String>,
    pub earlier: Vec<Message>,
    pub cancel: CancellationToken,
    pub progress: Progress,
    observed: Mutex<HashMap<PathBuf, Vec<u8>>>,
}

impl Parent {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap().join("it's $mine");
        fs::create_dir(&root).unwrap();
        let parent = Self {
            folder,
            root,
            tools: vec!["read", "write", SHELL],
            sandboxed: false,
            variables: Vec::new(),
            hook: Box::new(|_, _| None),
            files: Vec::new(),
            earlier: Vec::new(),
            cancel: CancellationToken::new(),
            progress: Progress::default(),
            observed: Mutex::default(),
        };
        for (name, text) in files {
            parent.put(name, text);
        }
        parent
    }

    pub fn committed(files: &[(&str, &str)]) -> Self {
        let parent = Self::with(files);
        for command in ["init -q -b main", "add .", "commit -q -m first"] {
            parent.git(command);
        }
        parent
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn put(&self, name: &str, text: &str) {
        put(&self.path(name), text);
    }

    pub fn get(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn git(&self, words: &str) -> String {
        let settings = [
            "user.name=test",
            "user.email=test@example.invalid",
            "commit.gpgsign=false",
            "protocol.file.allow=always",
        ];
        let mut git = std::process::Command::new("git");
        git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(words.split(' '));
        let output = git.current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "git {words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn prepare(&self, write_to: &[&str], checks: &[&str]) -> Result<Draft> {
        let owned = |items: &[&str]| items.iter().map(ToString::to_string).collect();
        let (workspace, mut material) =
            (Workspace::open(&self.root)?, Material::new(Filter::new(Some(&self.root), &[])));
        material.attach(&workspace, &self.files)?;
        let task = Task { prompt: "Fix it.".into(), material };
        let order = Order {
            explore: Vec::new(),
            task,
            write_to: owned(write_to),
            checks: owned(checks),
            earlier: self.earlier.clone(),
            chain: owned(&["root", "caller"]),
            read_only: false,
        };
        Draft::prepare(order, workspace, Budget::new(Some(19_000), "persona"), self)
    }

    pub async fn draft(&self, write_to: &[&str], checks: &[&str], child: &Child) -> Result<Answer> {
        self.prepare(write_to, checks)?.run(child, self, &self.progress, &self.cancel).await
    }

    /// The path of a file in the workspace, for a check that reaches out of its copy.
    #[cfg(unix)]
    pub fn quoted(&self, name: &str) -> String {
        crate::engine::shell::Shell::Bash.quote(self.path(name))
    }

    /// The text of the one file that a failure says it saved.
    pub fn saved(&self, failure: &Failure) -> String {
        self.get(failure.help.to_string().split_once("saved as ").unwrap_or_else(|| panic!("{failure}")).1)
    }

    async fn shell(&self, tool: &str, arguments: &Value, cancel: &CancellationToken) -> Result<Value> {
        let mut shell = tokio::process::Command::new(program(if self.sandboxed { "bwrap" } else { tool }));
        if self.sandboxed {
            shell.args("--ro-bind / / --dev /dev --proc /proc --die-with-parent --tmpfs /tmp".split(' '));
            // The test's own files may lie in /tmp.
            for folder in [self.folder.path(), &crate::paths::state_dir(), &shells()] {
                if folder.starts_with("/tmp") {
                    shell.arg("--ro-bind-try").args([folder; 2]);
                }
            }
            shell.arg("--bind").args([&self.root; 2]).arg(tool);
        }
        shell
            .args((tool == "pwsh").then_some("-NoProfile"))
            .args(["-c", arguments["command"].as_str().unwrap()]);
        shell.current_dir(arguments["workdir"].as_str().unwrap()).env("DEPLOY_TOKEN", "only-in-the-shell");
        shell.env("PATH", search_path()).envs(self.variables.clone());
        let output = cancel.run_until_cancelled(shell.kill_on_drop(true).output()).await;
        let output = output.ok_or(Failure::new(Kind::Host, "tool call aborted"))?.unwrap();
        let stream = |bytes| json!({ "text": String::from_utf8_lossy(bytes) });
        Ok(
            json!({ "exitCode": output.status.code(), "stdout": stream(&output.stdout), "stderr": stream(&output.stderr) }),
        )
    }
}

/// Where `.ci/run` installs bubblewrap and PowerShell.
fn shells() -> PathBuf {
    let default = concat!(env!("CARGO_MANIFEST_DIR"), "/.cache");
    Path::new(&env::var_os("DSH_TABBIT_BRAIN_CACHE").unwrap_or(default.into())).join("shells")
}

pub fn search_path() -> OsString {
    env::join_paths(env::split_paths(&env::var_os("PATH").unwrap()).chain([shells().join("bin")])).unwrap()
}

fn program(name: &str) -> PathBuf {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let found = env::split_paths(&search_path()).map(|folder| folder.join(&file)).find(|file| file.exists());
    found.unwrap_or_else(|| panic!("These tests need {name}. Install it, as .ci/run does."))
}

/// The values of `sandboxed` that this system has.
pub const SANDBOXES: &[bool] = if cfg!(target_os = "linux") { &[false, true] } else { &[false] };

pub fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[async_trait]
impl ParentTools for Parent {
    fn has(&self, tool: &str) -> bool {
        self.tools.contains(&tool)
    }

    fn reports_exit_code(&self, _: &str) -> bool {
        true
    }

    async fn call(&self, tool: &str, arguments: Value, cancel: &CancellationToken) -> Result<Value> {
        tokio::task::yield_now().await;
        if let Some(result) = (self.hook)(tool, &arguments) {
            return result;
        }
        let Some(path) = arguments["file_path"].as_str().map(PathBuf::from) else {
            return self.shell(tool, &arguments, cancel).await;
        };
        assert!(path.starts_with(&self.root), "{} is outside the sandbox", path.display());
        let mut observed = self.observed.lock();
        if let Some(content) = arguments["content"].as_str() {
            if observed.get(&path) != fs::read(&path).ok().as_ref() {
                return Err(Failure::new(Kind::Host, "file changed since it was read"));
            }
            put(&path, content);
        }
        observed.remove(&path);
        let bytes = fs::read(&path).map_err(|_| Failure::new(Kind::Host, "not found"))?;
        observed.insert(path, bytes);
        Ok(json!({}))
    }
}

/// Gives its replies in turn, and then the last one again.
pub struct Child {
    replies: Mutex<VecDeque<Result<String>>>,
    pub asked: Mutex<Vec<String>>,
}

impl Child {
    pub fn saying(replies: impl IntoIterator<Item = String>) -> Self {
        Self { replies: Mutex::new(replies.into_iter().map(Ok).collect()), asked: Mutex::default() }
    }

    pub fn failing(failure: Failure) -> Self {
        Self { replies: Mutex::new([Err(failure)].into()), asked: Mutex::default() }
    }

    pub fn writing(files: &[(&str, &str)]) -> Self {
        Self::saying([files
            .iter()
            .map(|(name, text)| format!("### {name}\n{}", block(text)))
            .collect::<Vec<_>>()
            .join("\n")])
    }
}

pub fn block(text: &str) -> String {
    format!("```\n{text}\n```")
}

#[async_trait]
impl ModelClient for Child {
    async fn ask(&self, _: &str, message: String, _: &CancellationToken) -> Result<Answer> {
        let total = message.len();
        self.asked.lock().push(message);
        let mut replies = self.replies.lock();
        let text = if replies.len() > 1 { replies.pop_front().unwrap() } else { replies[0].clone() }?;
        Ok(Answer {
            text,
            receipt: Receipt { asked: "model".into(), requests: 1, total, ..Receipt::default() },
            child: "kid".into(),
        })
    }
}
