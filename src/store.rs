//! Texts that must outlive the process, but not for long: private to the user, and bounded in number and age.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::{disk, paths};

const DAY: Duration = Duration::from_hours(24);
const MONTH: Duration = Duration::from_hours(30 * 24);

/// Reports that are not yet in their parent's log.
pub fn reports() -> Store {
    Store::new("reports", 500, MONTH)
}

/// Background answers that were too long for a notice.
pub fn long_answers() -> Store {
    Store::new("answers", 20, MONTH)
}

/// The answers of unfinished splits, for as long as a daily quota takes to come back.
pub fn split_answers() -> Store {
    Store::new("split-answers", 1_000, DAY)
}

/// The output of a failed call's commands.
pub fn kept_outputs() -> Store {
    Store::new("command-output", 20, Duration::from_hours(1))
}

/// Marks the calls that failed a moment ago, and may be repeated with `split`.
pub fn failed_calls() -> Store {
    Store::new("failed-calls", 20, Duration::from_mins(10))
}

/// Marks the models whose text has had to be taken back. A pipe gets their answers only when whole.
pub fn retractors() -> Store {
    Store::new("retractors", 64, MONTH)
}

/// For each child whose last turn failed, the model that the settings named then.
pub fn failed_children() -> Store {
    Store::new("failed-children", 200, MONTH)
}

/// What each conversation shows of its delegations.
pub fn rows() -> Store {
    Store::new("rows", 1_000, 12 * MONTH)
}

/// Removes what has expired, also from the stores that nothing is put in any more.
pub fn prune_all() {
    let stores =
        [reports, long_answers, split_answers, kept_outputs, failed_calls, retractors, failed_children, rows];
    for store in stores {
        store().prune();
    }
}

#[derive(Clone)]
pub struct Store {
    pub folder: PathBuf,
    pub max_files: usize,
    pub max_age: Duration,
}

impl Store {
    /// A folder within the state folder. It is made by the first `put`.
    fn new(name: &str, max_files: usize, max_age: Duration) -> Self {
        Self { folder: paths::state_dir().join(name), max_files, max_age }
    }

    /// Writes the whole text or nothing, and removes what is past the bounds.
    pub fn put(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        disk::create_private(&self.folder)?;
        let path = self.folder.join(name);
        disk::write_whole(&path, text.as_bytes())?;
        self.prune();
        Ok(path)
    }

    /// It removes nothing, so only [`prune_all`] bounds a store that is filled this way.
    pub fn append(&self, name: &str, text: &str) -> io::Result<()> {
        disk::create_private(&self.folder)?;
        File::options().append(true).create(true).open(self.folder.join(name))?.write_all(text.as_bytes())
    }

    pub fn get(&self, name: &str) -> Option<String> {
        fs::read(self.folder.join(name)).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    /// A file that cannot be removed now is tried again when it has aged.
    pub fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.folder.join(name));
    }

    /// Oldest first.
    pub fn names(&self) -> Vec<String> {
        self.by_age()
            .into_iter()
            .rev()
            .filter(|(age, _)| *age <= self.max_age)
            .map(|(_, name)| name)
            .collect()
    }

    fn prune(&self) {
        for (at, (age, name)) in self.by_age().into_iter().enumerate() {
            if at >= self.max_files || age > self.max_age {
                self.remove(&name);
            }
        }
    }

    fn by_age(&self) -> Vec<(Duration, String)> {
        let mut files: Vec<_> = (fs::read_dir(&self.folder).into_iter().flatten().flatten())
            .filter_map(|file| {
                Some((file.metadata().ok()?.modified().ok()?, file.file_name().into_string().ok()?))
            })
            .collect();
        files.sort_unstable_by_key(|(modified, _)| Reverse(*modified));
        files.into_iter().map(|(modified, name)| (modified.elapsed().unwrap_or_default(), name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn the_oldest_and_the_expired_go() {
        let home = tempfile::tempdir().unwrap();
        let store =
            Store { folder: home.path().join("texts"), max_files: 3, max_age: Duration::from_hours(1) };
        let put_aged = |name, minutes| {
            let file = File::options().write(true).open(store.put(name, name).unwrap()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_mins(minutes)).unwrap();
        };
        put_aged("expired", 90);
        assert_eq!(store.names(), [""; 0]);
        for (name, minutes) in [("a", 4), ("b", 3), ("c", 2), ("d", 1)] {
            put_aged(name, minutes);
        }
        assert_eq!(store.names(), ["b", "c", "d"]);
        assert_eq!((store.get("expired"), store.get("d")), (None, Some("d".into())));
    }
}
