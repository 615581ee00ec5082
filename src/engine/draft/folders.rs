//! Naming the folders that drafts make.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::failure::{Failure, Kind};
use crate::words::say;
use crate::{disk, paths};

const ID_LENGTH: usize = 18;

/// A unique name. The time comes first, so that names sort by age.
pub fn new_id() -> String {
    let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let random = getrandom::u32().expect("the operating system provides randomness") >> 8;
    format!("{millis:012x}{random:06x}")
}

/// The real folders in `home` that are named by [`new_id`], newest first.
pub fn by_age(home: &Path) -> Vec<PathBuf> {
    let is_id = |name: &str| name.len() == ID_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut folders = disk::entries(home);
    folders.retain(|path| path.file_name().is_some_and(|name| is_id(&name.to_string_lossy())));
    folders.retain(|path| path.symlink_metadata().is_ok_and(|it| it.is_dir()));
    folders.sort_unstable_by(|a, b| b.cmp(a));
    folders
}

/// A folder that all of the user's DSH processes share.
pub fn state(name: &str) -> PathBuf {
    paths::state_dir().join("drafts").join(name)
}

pub fn state_failure(error: &io::Error) -> Failure {
    let folder = paths::state_dir();
    Failure::new(Kind::Host, say!("state-unwritable", folder = folder.as_path(), error = error.to_string()))
        .help("Make that folder writable, or set DSH_TABBIT_BRAIN_STATE to one that is.")
}
