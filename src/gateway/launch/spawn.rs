//! Running the start command, detached.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::thread;
use std::time::SystemTime;

use super::journal::{Event, Exit, Journal};
use super::{Launcher, environment, log};
use crate::failure::{Failure, Kind, Result};
use crate::gateway::os;
use crate::paths;
use crate::words::say;

impl Launcher<'_> {
    /// Never awaits, so a cancelled caller cannot leave a launch half recorded.
    pub(super) fn spawn(&self, survivors: &[u32]) -> Result<()> {
        let folder = self.start_folder()?;
        let (journal, recipe) = (self.journal(), self.recipe());
        journal.begin(&recipe, survivors).map_err(|error| self.unwritable(&error))?;
        let (shell, keeper) = self.run(&folder, &journal).map_err(|error| {
            let message = say!("launch-failed", folder = folder.as_path(), error = error.to_string());
            Failure::new(Kind::Host, message).help(say!("correct-start-command"))
        })?;
        tracing::info!(address = %self.address(), pid = shell.id(), command = recipe, "gateway launched");
        let recorded = journal.record(&Event::Shell(shell.id()));
        // Tokio's own child processes would take over `SIGCHLD`, which Node needs.
        thread::spawn(move || watch(shell, keeper, &journal));
        recorded.map_err(|error| self.unwritable(&error))
    }

    pub fn start_folder(&self) -> Result<PathBuf> {
        let folder: PathBuf =
            paths::home().join(paths::expand(&self.settings.gateway_start_cwd)).components().collect();
        if folder.is_dir() {
            return Ok(folder);
        }
        let folder = folder.as_path();
        let message = if folder.exists() {
            say!("start-folder-is-file", folder)
        } else {
            say!("start-folder-missing", folder)
        };
        Err(Failure::new(Kind::Settings, message).help(say!("correct-setting", name = "gatewayStartCwd")))
    }

    fn run(&self, folder: &Path, journal: &Journal) -> io::Result<(Child, Child)> {
        let variable = &self.settings.gateway_api_key_env;
        // A command copied from a README can bring its prompt along.
        let lines =
            self.settings.gateway_start_command.lines().map(|line| line.strip_prefix("$ ").unwrap_or(line));
        let (output, input) = io::pipe()?;
        let keeper = log::keep(&journal.log(), output)?;
        let shell = os::detach(&mut os::shell(&lines.collect::<Vec<_>>()))
            .current_dir(folder)
            .env_clear()
            .envs(environment::for_gateway(variable))
            .envs(self.endpoint.key.value().map(|key| (variable, key)))
            .env(environment::MARK, journal.mark())
            .stdin(Stdio::null())
            .stdout(input.try_clone()?)
            .stderr(input)
            .spawn()?;
        Ok((shell, keeper))
    }
}

/// Reaps both processes, and tells whoever waits for this launch how it ended.
fn watch(mut shell: Child, mut keeper: Child, journal: &Journal) -> io::Result<()> {
    let status = shell.wait()?;
    let exit = Exit { success: status.success(), status: describe(status), at: SystemTime::now() };
    let recorded = journal.record(&Event::Exited(shell.id(), exit));
    keeper.wait()?;
    recorded.and_then(|()| journal.record(&Event::Drained(shell.id())))
}

fn describe(status: ExitStatus) -> String {
    status.code().map_or_else(|| status.to_string(), |code| format!("exit code {code}"))
}
