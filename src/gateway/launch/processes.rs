//! Finding the processes of a launch, and ending them.

use std::ffi::{OsStr, OsString};
use std::thread;
use std::time::{Duration, Instant};

use sysinfo::{
    Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

use super::environment::MARK;
use crate::failure::{Failure, Kind, Result};
use crate::gateway::os;

/// How long a gateway may take to shut down in good order, and then to die.
const GRACE: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

pub struct Processes {
    system: System,
    /// The entry that a launch's processes have in their environment.
    mark: OsString,
}

impl Processes {
    pub fn list(mark: &OsStr) -> Self {
        Self::read(mark, ProcessesToUpdate::All)
    }

    pub fn is_ours(mark: &OsStr, pid: u32) -> bool {
        Self::read(mark, ProcessesToUpdate::Some(&[Pid::from_u32(pid)])).any_marked()
    }

    fn read(mark: &OsStr, which: ProcessesToUpdate<'_>) -> Self {
        let mut entry = OsString::from(format!("{MARK}="));
        entry.push(mark);
        let mut processes = Self { system: System::new(), mark: entry };
        processes.refresh(which);
        processes
    }

    /// Whether anything that a start command began still runs, even as a daemon.
    pub fn any_marked(&self) -> bool {
        self.living().any(|process| self.is_marked(process))
    }

    /// The process that stands for the newest of these launches that still runs.
    pub fn leader(&self, shells: &[u32]) -> Option<u32> {
        shells.iter().rev().find_map(|&shell| self.tree(shell).first().map(|process| process.pid().as_u32()))
    }

    /// Returns the leader that was ended, if any ran.
    pub fn end(mut self, shells: &[u32]) -> Result<Option<u32>> {
        let Some(leader) = self.leader(shells) else { return Ok(None) };
        let mut doomed = Vec::new();
        for signal in [Signal::Term, Signal::Kill] {
            // Looking again catches what a supervisor started meanwhile.
            doomed.extend(shells.iter().flat_map(|&shell| self.tree(shell)).map(identity));
            for process in self.among(&doomed) {
                // Windows has no gentle way.
                process.kill_with(signal).unwrap_or_else(|| process.kill());
            }
            let signalled = Instant::now();
            while self.among(&doomed).next().is_some() && signalled.elapsed() < GRACE {
                thread::sleep(POLL);
                self.refresh(ProcessesToUpdate::All);
            }
        }
        match self.among(&doomed).next() {
            Some(process) => Err(Failure::new(
                Kind::Host,
                format!("Process {} of the gateway would not end.", process.pid()),
            )
            .help("End it with the rights of the user that it runs as.")),
            None => Ok(Some(leader)),
        }
    }

    /// A shell, what it left behind, and their descendants; the eldest first.
    ///
    /// A reused id lacks the mark. A daemon that broke away is left out: it may be a `tmux` or `pm2` that
    /// has since taken on the user's other work.
    fn tree(&self, shell: u32) -> Vec<&Process> {
        let shell = Pid::from_u32(shell);
        let is_root = |process: &&Process| process.pid() == shell || os::launched_by(process) == Some(shell);
        let mut tree: Vec<_> = self.living().filter(is_root).collect();
        // One member vouches for a whole session, in which macOS hides the environment of its own programs.
        let is_vouched_for = cfg!(unix) && tree.iter().any(|process| self.is_marked(process));
        tree.retain(|process| is_vouched_for || self.is_marked(process));
        // Windows has no sessions, but a console outlives its shell while a process whose parents are gone uses it.
        if matches!(tree[..], [only] if is_console(only)) {
            tree = self.living().filter(|process| self.is_marked(process)).collect();
        }
        tree.sort_by_key(|process| {
            (process.pid() != shell, is_console(process), process.start_time(), process.pid())
        });
        let mut visited = 0;
        while let Some(&parent) = tree.get(visited) {
            // On Windows an orphan keeps its dead parent's id, which may since have become ours.
            let is_child = |child: &&Process| {
                child.parent() == Some(parent.pid()) && child.start_time() >= parent.start_time()
            };
            for child in self.living().filter(is_child) {
                if tree.iter().all(|known| known.pid() != child.pid()) {
                    tree.push(child);
                }
            }
            visited += 1;
        }
        tree
    }

    fn among<'a>(&'a self, identities: &'a [(Pid, u64)]) -> impl Iterator<Item = &'a Process> {
        self.living().filter(|process| identities.contains(&identity(process)))
    }

    fn living(&self) -> impl Iterator<Item = &Process> {
        self.system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie)
    }

    fn is_marked(&self, process: &Process) -> bool {
        process.environ().contains(&self.mark)
    }

    fn refresh(&mut self, which: ProcessesToUpdate<'_>) {
        let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        self.system.refresh_processes_specifics(which, true, details);
    }
}

fn is_console(process: &Process) -> bool {
    process.name().eq_ignore_ascii_case("conhost.exe")
}

fn identity(process: &Process) -> (Pid, u64) {
    (process.pid(), process.start_time())
}
