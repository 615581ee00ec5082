//! The launched gateway's output. A small process of its own keeps it bounded after the launcher has gone.

use std::io::{self, PipeReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use tokio::time::sleep;

use super::journal::Journal;
use super::{POLL, environment};
use crate::gateway::os;

const MAX_BYTES: usize = 1 << 20;
const TAIL_LINES: usize = 20;
const TAIL_BYTES: usize = 1_500;
const KEEPER_START: Duration = Duration::from_secs(10);
const KEEPER_CATCH_UP: Duration = Duration::from_millis(300);

/// Starts a fresh log. The one before stays beside it, since it may show why the gateway died.
pub fn keep(log: &Path, output: PipeReader) -> io::Result<Child> {
    // There is none before the first launch.
    let _ = fs::rename(log, log.with_added_extension("1"));
    os::detach(&mut Command::new(node()))
        .args(["-e", include_str!("keeper.cjs")])
        .arg(std::path::absolute(log)?)
        .arg(MAX_BYTES.to_string())
        // Windows cannot delete a folder that a process stands in, such as the user's workspace.
        .current_dir(log.ancestors().last().filter(|root| root.has_root()).unwrap_or(".".as_ref()))
        .env_clear()
        .envs(environment::harmless())
        .env_remove("NODE_OPTIONS")
        .stdin(output)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

/// The Node that loaded us, which need not be on the PATH, and under Electron has the application's name.
fn node() -> PathBuf {
    let is_node = |program: &PathBuf| {
        env::var_os(environment::ELECTRON_AS_NODE).is_some()
            || program.file_stem().is_some_and(|name| name.eq_ignore_ascii_case("node"))
    };
    env::current_exe().ok().filter(|program| is_node(program) && program.exists()).unwrap_or("node".into())
}

/// Waits for a failed command's output to reach the log, but not for children that it left running.
pub async fn drained(journal: &Journal) {
    let mut deadline = Instant::now() + KEEPER_START;
    while journal.latest().is_some_and(|launch| !launch.drained) && Instant::now() < deadline {
        if journal.log().exists() {
            deadline = deadline.min(Instant::now() + KEEPER_CATCH_UP);
        }
        sleep(POLL).await;
    }
}

/// The last lines as plain text. Secrets go before the cut, which could otherwise leave half of one.
pub fn tail(log: &Path, redact: impl FnOnce(&str) -> String) -> Option<String> {
    let text = String::from_utf8_lossy(&fs::read(log).ok()?).into_owned();
    let text = redact(&anstream::adapter::strip_str(&text).to_string());
    let text = text.trim_end();
    let start = text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES));
    let text = text[start..]
        .split_once('\n')
        .filter(|_| start > 0)
        .map_or(&text[start..], |(_, whole_lines)| whole_lines);
    let lines: Vec<_> = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).collect();
    (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n"))
}
