//! Standard input: telling text that was piped in from a stream that the caller merely left open.

use std::io::{self, BufRead, IsTerminal};
use std::time::Duration;

use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::console::Console;
use crate::failure::{Failure, Kind, Result, blocking};
use crate::material::{Lines, MAX_UNITS, decode};
use crate::text::count;

/// How long a pipe may be silent. Shells use pipes, but so do Python and ssh, which often leave them open.
const PIPE_PATIENCE: Duration = Duration::from_secs(3);
/// Node gives its children a socket, and leaves it open by default.
#[cfg(unix)]
const SOCKET_PATIENCE: Duration = Duration::from_secs(1);

pub enum Input {
    Text(String),
    Absent,
    /// Not attached, for a reason that the receipt must give.
    Skipped(&'static str),
    /// Open, and silent so far. The token is cancelled if text comes after all.
    Silent(CancellationToken),
}

enum Source {
    Nothing,
    /// A file that somebody has begun to read, as `while read …; done < list` does.
    #[cfg(unix)]
    PartlyRead,
    Stream {
        /// How long it may be silent, unless a command is known to be writing to it.
        patience: Duration,
        /// Whether it is of a kind that shells make. Programs often give their children empty input.
        should_have_text: bool,
    },
}

/// For `--file -`, which waits as long as it takes.
pub async fn required(console: &Console) -> Result<String> {
    // Most likely the command before the pipe failed, and the answer would be about nothing.
    read(console).await?.ok_or_else(|| {
        Failure::new(Kind::Usage, "Standard input is empty.")
            .help("Pipe some text in, or leave --file - out.")
    })
}

/// Whatever the caller has piped in without saying so.
pub async fn offered(console: &Console) -> Result<Input> {
    let (patience, should_have_text) = match source() {
        Source::Nothing => return Ok(Input::Absent),
        #[cfg(unix)]
        Source::PartlyRead => {
            return Ok(Input::Skipped("standard input was partly read, so it is left alone"));
        }
        Source::Stream { patience, should_have_text } => (patience, should_have_text),
    };
    let has_begun = CancellationToken::new();
    let first_byte = tokio::task::spawn_blocking({
        let has_begun = has_begun.clone();
        // What this takes stays in the buffer of `Stdin`.
        move || {
            let has_text = io::stdin().lock().fill_buf().is_ok_and(|bytes| !bytes.is_empty());
            has_text.then(|| has_begun.cancel())
        }
    });
    if timeout(patience, first_byte).await.is_err() && !has_producer() {
        return Ok(Input::Silent(has_begun));
    }
    Ok(match read(console).await? {
        Some(text) => {
            // It may have been meant for somebody else, such as a loop around us.
            console.note(&format!("Attaching {} from standard input.", count(text.lines().count(), "line")));
            Input::Text(text)
        }
        None if should_have_text => Input::Skipped("standard input was empty"),
        None => Input::Absent,
    })
}

/// All of it, or `None` if it is blank.
async fn read(console: &Console) -> Result<Option<String>> {
    let decoded = blocking(|| {
        decode(io::stdin(), Lines::ALL, MAX_UNITS)
            .map_err(|unfit| unfit.failure("Standard input").help("Pipe in other text, or less of it."))
    });
    tokio::pin!(decoded);
    let decoded = if let Ok(decoded) = timeout(Duration::from_secs(1), &mut decoded).await {
        decoded
    } else {
        console.note("Waiting for standard input to end.");
        decoded.await
    };
    Ok(Some(decoded?.text).filter(|text| !text.trim().is_empty()))
}

#[cfg(unix)]
fn source() -> Source {
    use rustix::fs::{FileType, fstat, tell};

    let input = io::stdin();
    match fstat(&input).map(|about| FileType::from_raw_mode(about.st_mode)) {
        _ if input.is_terminal() => Source::Nothing,
        Ok(FileType::RegularFile) if tell(&input).is_ok_and(|offset| offset > 0) => Source::PartlyRead,
        Ok(FileType::RegularFile | FileType::Fifo) => {
            Source::Stream { patience: PIPE_PATIENCE, should_have_text: true }
        }
        Ok(FileType::Socket) => Source::Stream { patience: SOCKET_PATIENCE, should_have_text: false },
        _ => Source::Nothing,
    }
}

#[cfg(windows)]
fn source() -> Source {
    if io::stdin().is_terminal() {
        return Source::Nothing;
    }
    Source::Stream { patience: PIPE_PATIENCE, should_have_text: false }
}

/// Whether we follow another command in a pipeline. It may take minutes over its first byte.
#[cfg(unix)]
fn has_producer() -> bool {
    use std::fs;

    use rustix::process::{getpgid, getpgrp, getpid, getppid};

    // An interactive shell makes each pipeline a process group, led by its first command.
    let group = getpgrp();
    if group != getpid() && getpgid(getppid()).is_ok_and(|parents| parents != group) {
        return true;
    }
    // In a script only Linux shows it: our input is some process's standard output.
    let Ok(pipe) = fs::read_link("/proc/self/fd/0") else { return false };
    let mut processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    pipe.to_string_lossy().starts_with("pipe:")
        && processes
            .any(|process| fs::read_link(process.path().join("fd/1")).is_ok_and(|output| output == pipe))
}

#[cfg(windows)]
fn has_producer() -> bool {
    false
}
