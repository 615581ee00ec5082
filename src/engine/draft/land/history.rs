//! The texts that landings replaced: a folder for each landing.

use std::path::{Path, PathBuf};

use super::ledger;
use crate::disk;
use crate::engine::draft::folders;

const FOLDER: &str = "undo";
const MAX_LANDINGS: usize = 200;
const MAX_BYTES: u64 = 256 << 20;

/// Only chooses the name.
pub fn new_entry() -> PathBuf {
    folders::state(FOLDER).join(folders::new_id())
}

pub fn prune() {
    let needed: Vec<_> = ledger::unfinished().into_iter().map(|journal| journal.entry).collect();
    for entry in expired(&folders::state(FOLDER), MAX_LANDINGS, MAX_BYTES) {
        if !needed.contains(&entry) {
            let _ = disk::remove(&entry);
        }
    }
}

/// The newest entry never expires, whatever its size.
fn expired(home: &Path, max_entries: usize, max_bytes: u64) -> Vec<PathBuf> {
    let mut entries = folders::by_age(home);
    let mut bytes = 0;
    let fitting = entries.iter().take(max_entries).take_while(|entry| {
        bytes += size(entry);
        bytes <= max_bytes
    });
    let kept = fitting.count().max(1);
    entries.split_off(kept.min(entries.len()))
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(folder) if folder.is_dir() => disk::entries(path).iter().map(|child| size(child)).sum(),
        other => other.map_or(0, |file| file.len()),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_oldest_texts_expire_by_count_or_size_and_the_newest_never_does() {
        let home = tempfile::tempdir().unwrap();
        let entries = [3, 2, 1].map(|age| home.path().join(format!("{age:018}")));
        for entry in &entries {
            fs::create_dir_all(entry.join("src")).unwrap();
            fs::write(entry.join("src/a"), "ten bytes.").unwrap();
        }
        assert_eq!(expired(home.path(), 3, 30), entries[3..]);
        assert_eq!(expired(home.path(), 2, 30), entries[2..]);
        assert_eq!(expired(home.path(), 3, 29), entries[2..]);
        assert_eq!(expired(home.path(), 3, 1), entries[1..]);
    }
}
