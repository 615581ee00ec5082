//! Launching a gateway once, however many callers and processes want it, and stopping it again.

mod environment;
mod journal;
mod log;
mod processes;
mod spawn;

use std::fs::File;
use std::time::{Duration, Instant, SystemTime};
use std::{io, panic};

use tokio::time::sleep;

use self::journal::{Exit, Journal, Launch};
use self::processes::Processes;
use super::endpoint::Endpoint;
use super::explain::Explainer;
use super::health::{Absence, Health, Readiness, probe};
use super::servers::UNKNOWN;
use crate::address::Address;
use crate::failure::{Failure, Kind, Result};
use crate::fingerprint::fingerprint;
use crate::settings::Settings;
use crate::words::{Words, say};

const POLL: Duration = Duration::from_millis(5);
/// How often to look whether another caller's launch still lives. Listing processes is not free.
const RECHECK: Duration = Duration::from_millis(500);
/// A failing gateway closes its port some time before its shell reports the exit.
const EXIT_LAG: Duration = Duration::from_secs(2);

pub struct Launcher<'a> {
    endpoint: &'a Endpoint,
    settings: &'a Settings,
    health: &'a Health,
}

impl<'a> Launcher<'a> {
    pub fn new(endpoint: &'a Endpoint, health: &'a Health) -> Self {
        Self { endpoint, settings: &endpoint.settings, health }
    }

    pub fn is_enabled(&self) -> bool {
        self.settings.gateway_auto_start && !self.settings.gateway_start_command.is_empty()
    }

    /// Launches the gateway, or waits for the launch that is under way.
    pub async fn start(&self) -> Result<Readiness> {
        let (asked, began) = (SystemTime::now(), Instant::now());
        let deadline = began + self.settings.gateway_start_timeout;
        let Some(_lock) = self.lock_unless_up(deadline).await? else { return Ok(Readiness::AlreadyRunning) };
        let readiness = loop {
            let Err(absence) = probe(self.address()).await else { break Readiness::AlreadyRunning };
            let (readiness, until) = match absence {
                _ if self.is_under_way(asked).await => {
                    (Readiness::AlreadyRunning, deadline.min(Instant::now() + RECHECK))
                }
                Absence::Obstructed(_) => {
                    return Err(Explainer::new(self.endpoint, &UNKNOWN).unreachable(&absence));
                }
                Absence::Closed => {
                    self.spawn(&self.survivors().await)?;
                    (Readiness::Started, deadline)
                }
            };
            if self.answers_by(until).await? {
                break readiness;
            }
            if Instant::now() >= deadline {
                return Err(self.timed_out().await);
            }
        };
        // Before the lock goes, so that its next holder does not take this launch for one still starting.
        self.journal().settle();
        tracing::info!(address = %self.address(), ?readiness, ms = began.elapsed().as_millis(), "gateway ready");
        Ok(readiness)
    }

    async fn lock_unless_up(&self, deadline: Instant) -> Result<Option<File>> {
        loop {
            if let Some(lock) = self.journal().try_lock().map_err(|error| self.unwritable(&error))? {
                return Ok(Some(lock));
            }
            if self.health.probe(self.address()).await.is_ok() {
                return Ok(None);
            }
            if Instant::now() >= deadline {
                return Err(self.timed_out().await);
            }
            sleep(POLL).await;
        }
    }

    /// Whether an earlier launch of the same command speaks for a caller who came at `asked`.
    async fn is_under_way(&self, asked: SystemTime) -> bool {
        match self.journal().pending().filter(|launch| launch.recipe == self.recipe()) {
            None => false,
            // Those who were waiting share its failure; later callers try again.
            Some(Launch { exit: Some(Exit { success: false, at, .. }), .. }) => asked <= at,
            // `docker start` leaves no process of ours to look for.
            Some(Launch { exit: Some(_), at, .. }) if asked < at + self.settings.gateway_start_timeout => {
                true
            }
            Some(_) => self.with_processes(|processes| processes.any_marked()).await,
        }
    }

    /// Fails as soon as the start command does.
    async fn answers_by(&self, until: Instant) -> Result<bool> {
        while probe(self.address()).await.is_err() {
            if let Some(exit) =
                self.journal().pending().and_then(|launch| launch.exit).filter(|exit| !exit.success)
            {
                return Err(self.exited(&exit).await);
            }
            if self.journal().is_forgotten() {
                let message = say!("launch-stopped", url = self.address().to_string());
                return Err(Failure::new(Kind::Unreachable, message).help(say!("launch-again")));
            }
            if Instant::now() >= until {
                return Ok(false);
            }
            sleep(POLL).await;
        }
        Ok(true)
    }

    /// The account of a gateway of ours that opened its port and has failed since `asked`.
    pub async fn crash(&self, asked: SystemTime) -> Option<Failure> {
        let deadline = Instant::now() + EXIT_LAG;
        loop {
            match self.journal().latest()?.exit {
                Some(exit) if !exit.success && exit.at >= asked => return Some(self.exited(&exit).await),
                None if Instant::now() < deadline => sleep(POLL).await,
                _ => return None,
            }
        }
    }

    fn recipe(&self) -> String {
        fingerprint(&format!("{}\0{}", self.settings.gateway_start_command, self.settings.gateway_start_cwd))
    }

    /// Ends the gateway that we launched, with its children, and returns its process id.
    pub async fn stop(&self) -> Result<u32> {
        let shells = self.journal().shells();
        let stopped = self.with_processes(move |processes| processes.end(&shells)).await?;
        self.journal().forget();
        tracing::info!(address = %self.address(), pid = stopped, "gateway stopped");
        stopped.ok_or_else(|| {
            let message = format!("No gateway that this plugin launched is running at {}.", self.address());
            Failure::new(Kind::Usage, message)
                .help("One that was started by hand, or handed to Docker or a service manager, must be stopped there.")
        })
    }

    fn address(&self) -> &Address {
        self.endpoint.address()
    }

    pub fn journal(&self) -> Journal {
        Journal::of(self.address())
    }

    pub async fn launched_pid(&self) -> Option<u32> {
        let shells = self.journal().shells();
        let newest = *shells.last()?;
        // Most often the shell still runs, and one process is much quicker to read than all.
        if Processes::is_ours(&self.journal().mark(), newest) {
            return Some(newest);
        }
        self.with_processes(move |processes| processes.leader(&shells)).await
    }

    /// Earlier launches that left something running, which `stop` must still find.
    async fn survivors(&self) -> Vec<u32> {
        let shells = self.journal().shells();
        if shells.is_empty() {
            return shells;
        }
        self.with_processes(move |processes| {
            shells.into_iter().filter(|&shell| processes.leader(&[shell]).is_some()).collect()
        })
        .await
    }

    async fn with_processes<T: Send + 'static>(
        &self,
        work: impl FnOnce(Processes) -> T + Send + 'static,
    ) -> T {
        let mark = self.journal().mark();
        let task = tokio::task::spawn_blocking(move || work(Processes::list(&mark)));
        task.await.unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
    }

    async fn exited(&self, exit: &Exit) -> Failure {
        log::drained(&self.journal()).await;
        tracing::warn!(address = %self.address(), status = exit.status, "start command failed");
        let code = exit.status.strip_prefix("exit code ");
        let status = code.map_or_else(|| Words::from(&exit.status), |code| say!("exit-code", code));
        let message = say!("launch-exited", url = self.address().to_string(), status);
        Failure::new(Kind::Unreachable, message).and(self.last_output()).help(say!("correct-start-command"))
    }

    async fn timed_out(&self) -> Failure {
        let (address, timeout) = (self.address(), self.settings.gateway_start_timeout);
        tracing::warn!(%address, ms = timeout.as_millis(), "start timed out");
        let running =
            self.launched_pid().await.map(|pid| say!("launch-still-running", pid = pid.to_string()));
        Failure::new(Kind::Unreachable, say!("launch-timed-out", url = address.to_string(), ms = timeout))
            .and(running)
            .and(self.last_output())
            .help(say!("check-start-port"))
    }

    fn last_output(&self) -> Words {
        let log = self.journal().log();
        match log::tail(&log, |text| self.endpoint.key.redact(text)) {
            Some(tail) => say!("launch-output", log = log.as_path(), tail = tail + "\n"),
            None => say!("launch-printed-nothing"),
        }
    }

    fn unwritable(&self, error: &io::Error) -> Failure {
        let folder = self.journal().folder().display().to_string();
        Failure::new(Kind::Host, say!("launch-unwritable", folder, error = error.to_string()))
            .help(say!("set-state-folder"))
    }
}
