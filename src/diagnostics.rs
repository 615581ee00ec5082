//! The trace log: off by default, bounded in size, and limited to this crate's own events.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use tracing_subscriber::filter::dynamic_filter_fn;
use tracing_subscriber::prelude::*;

use crate::secrets::Filter;

/// At this size the log moves to `<name>.1`, replacing the one before.
const MAX_BYTES: u64 = 1 << 20;

static LOG: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Sends events to `path` from now on, or nowhere.
pub fn log_to(path: Option<PathBuf>) {
    if path.is_some() {
        // Libraries' events could hold URLs and headers.
        let wanted = dynamic_filter_fn(|event, _| {
            event.target().starts_with(env!("CARGO_CRATE_NAME")) && LOG.lock().is_some()
        });
        let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Appender);
        // This fails only when it has been done before.
        let _ = tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(lines.with_filter(wanted)),
        );
    }
    *LOG.lock() = path;
}

/// Opens the file for each line, so that several DSH processes can share it and users can delete it.
struct Appender;

impl Write for Appender {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let masked = Filter::default().mask(&String::from_utf8_lossy(line)).into_owned();
        LOG.lock().as_deref().map_or(Ok(()), |path| append(path, masked.as_bytes()))?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn append(path: &Path, line: &[u8]) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(log) if log.len() >= MAX_BYTES => fs::rename(path, path.with_added_extension("1"))?,
        Ok(_) => {}
        Err(_) => fs::create_dir_all(path.parent().unwrap_or(path))?,
    }
    File::options().append(true).create(true).open(path)?.write_all(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_keeps_two_bounded_files() {
        let folder = tempfile::tempdir().unwrap();
        let logs = folder.path().join("logs");
        for _ in 0..5_000 {
            append(&logs.join("trace.log"), &[b'x'; 1024]).unwrap();
        }
        let sizes: Vec<_> =
            fs::read_dir(logs).unwrap().map(|log| log.unwrap().metadata().unwrap().len()).collect();
        assert_eq!(sizes.len(), 2);
        assert!(sizes.iter().all(|&size| size <= MAX_BYTES), "{sizes:?}");
    }
}
