//! One file's change: shown first, then made whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use tempfile::{NamedTempFile, TempPath};

use crate::cli::home::yaml;
use crate::doctor::printable;
use crate::failure::{Failure, Kind, Result};
use crate::{diff, disk};

/// As long as DSH itself waits.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_POLL: Duration = Duration::from_millis(20);

pub struct Change {
    pub file: PathBuf,
    before: String,
    after: String,
    /// What of the user's it replaces, which takes `--force`.
    pub replaces: Vec<String>,
}

impl Change {
    /// `None` if `edit` leaves the file as it is.
    pub fn of(file: &Path, edit: impl FnOnce(&str) -> Result<String>) -> Result<Option<Self>> {
        let before = String::from_utf8(yaml::bytes(file)?).map_err(|_| {
            let message = format!("Nothing was written: {} is not UTF-8 text.", file.display());
            Failure::new(Kind::Settings, message).help("Save it as UTF-8.")
        })?;
        let after = edit(&before)?;
        Ok((after != before).then(|| Self { file: file.into(), before, after, replaces: Vec::new() }))
    }

    pub fn replacing(self, replaces: Vec<String>) -> Self {
        Self { replaces, ..self }
    }

    /// Only the lines that change: their neighbours could hold other plugins' secrets.
    pub fn diff(&self) -> String {
        let lines = diff::changes(&self.before, &self.after).into_iter().filter_map(|(change, line)| {
            let (sign, style) = match change {
                diff::Change::Kept(_) => return None,
                diff::Change::Removed => ('-', AnsiColor::Red.on_default()),
                diff::Change::Added => ('+', AnsiColor::Green.on_default()),
            };
            Some(format!("\n{style}{sign} {}{style:#}", printable(line.trim_end())))
        });
        let bold = Style::new().bold();
        lines.fold(format!("{bold}{}{bold:#}", self.file.display()), |text, line| text + &line)
    }

    pub fn make(&self) -> Result<()> {
        let unwritten = |error: io::Error| {
            Failure::new(Kind::Host, format!("{} was not written: {error}.", self.file.display()))
                .help("Check the permissions of the file and its folder.")
        };
        // DSH keeps its home from other users.
        disk::create_private(self.file.parent().unwrap_or(&self.file)).map_err(unwritten)?;
        let lock = self.file.with_added_extension("lock");
        let Some(_held) = take(&lock).map_err(unwritten)? else {
            return Err(Failure::new(Kind::Host, format!("{} is locked by DSH.", self.file.display()))
                .help(format!("Try again. If no DSH is running, delete {}.", lock.display())));
        };
        if yaml::bytes(&self.file)? != self.before.as_bytes() {
            let message = format!("{} changed meanwhile, and was left alone.", self.file.display());
            return Err(Failure::new(Kind::Host, message).help("Try again."));
        }
        replace(&self.file, &self.after).map_err(unwritten)
    }
}

/// DSH's lock is a file that exists while someone writes.
fn take(lock: &Path) -> io::Result<Option<TempPath>> {
    let deadline = Instant::now() + LOCK_PATIENCE;
    while Instant::now() < deadline {
        match File::create_new(lock) {
            Ok(mut file) => {
                let held = TempPath::try_from_path(lock)?;
                return writeln!(file, "{}", std::process::id()).map(|()| Some(held));
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => sleep(LOCK_POLL),
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

fn replace(file: &Path, text: &str) -> io::Result<()> {
    // Settings are often a link into a dotfiles repository or another home, and must stay one.
    let file = dunce::canonicalize(file).unwrap_or_else(|_| file.into());
    let mut fresh = NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
    fresh.write_all(text.as_bytes())?;
    if let Ok(old) = file.metadata() {
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        fresh.as_file().set_permissions(old.permissions())?;
    }
    fresh.as_file().sync_all()?;
    Ok(fresh.persist(file).map(drop)?)
}
