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

impl Launcher<'_> {
    /// Never awaits, so a cancelled caller cannot leave a launch half recorded.
    pub(super) fn spawn(&self, survivors: &[u32]) -> Result<()> {
        let folder = self.start_folder()?;
        let (journal, recipe) = (self.journal(), self.recipe());
        journal.begin(&recipe, survivors).map_err(|error| self.unwritable(&error))?;
        let (shell, keeper) = self.run(&folder, &journal).map_err(|error| {
            Failure::new(
                Kind::Host,
                format!("The start command could not be run in {}: {error}.", folder.display()),
            )
            .help("Check gatewayStartCwd, and that `node` is on the PATH.")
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
        let flaw = if folder.exists() { "is a file" } else { "does not exist" };
        let message = format!("The gateway cannot be launched: its folder {} {flaw}.", folder.display());
        Err(Failure::new(Kind::Settings, message).help("Correct gatewayStartCwd."))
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
