//! Small chores on the disk.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// What a folder holds; nothing if it is missing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Creates a folder and its parents, for this user alone.
pub fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Writes a file whole or not at all. One that exists keeps its permissions.
pub fn write_whole(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut new = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    new.write_all(bytes)?;
    if let Ok(old) = file.metadata() {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.persist(file)?;
    Ok(())
}

/// Whether no link lies on the way to `path`, as far as it exists.
pub fn is_direct(path: &Path) -> bool {
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
    existing.is_some_and(|existing| dunce::canonicalize(existing).is_ok_and(|real| real == existing))
}

/// The content of a regular file that no link leads to.
pub fn read_direct(file: &Path) -> Option<Vec<u8>> {
    (file.is_file() && is_direct(file)).then(|| fs::read(file).ok())?
}

/// Removes a file, a link, or a folder with all that it holds, even if read-only. It never follows a link.
pub fn remove(path: &Path) -> io::Result<()> {
    let attempt = || {
        let kind = path.symlink_metadata()?.file_type();
        // Windows removes a link to a folder as it does a folder.
        if kind.is_dir() || kind.is_symlink() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
    };
    match attempt() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(_) => unlock(path).and_then(|()| attempt()),
        Ok(()) => Ok(()),
    }
}

fn unlock(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.is_dir() {
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        entries(path).iter().try_for_each(|child| unlock(child))?;
    }
    Ok(())
}

/// Whether a folder's owner may list it and change what it holds.
pub fn is_open(folder: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(folder) & 0o700 == 0o700;
    #[cfg(not(unix))]
    return !folder.permissions().readonly();
}
