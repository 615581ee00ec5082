//! Finding the absolute paths that installers write into files: launchers, activation scripts, editable installs.
//! Left as they are, they would lead from the copy back to the user's sources and packages.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use super::plan::{Stamp, Zone};

/// Larger files are a package's own content, not something that an installer wrote.
const MAX_BYTES: u64 = 256 << 10;

pub struct Relocator {
    moves: Vec<Move>,
}

struct Move {
    from: Finder<'static>,
    to: String,
    /// Set for a folder such as `/app`, whose path is also an everyday string.
    ambiguous: Option<PathBuf>,
}

/// A file's text, and what is to replace some of its ranges, in order.
pub struct Relocation<'a> {
    text: Vec<u8>,
    pub splices: Vec<(Range<usize>, &'a str)>,
}

impl Relocator {
    pub fn new(folders: &[(PathBuf, PathBuf)]) -> Self {
        // Windows paths are also written with doubled backslashes and with slashes.
        let separators: &[&str] = if cfg!(windows) { &[r"\", r"\\", "/"] } else { &["/"] };
        let mut moves = Vec::new();
        for (source, copy) in folders {
            for separator in separators {
                let spell =
                    |path: &Path| path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, separator);
                moves.push(Move {
                    from: Finder::new(&spell(source)).into_owned(),
                    to: spell(copy),
                    ambiguous: (source.iter().count() <= 2).then(|| source.clone()),
                });
            }
        }
        Self { moves }
    }

    /// `None` if the file can be copied as it is. The project's own files always are, or git would see a change.
    pub fn of_file(&self, file: &Path, stamp: Stamp, zone: Zone) -> Option<Relocation<'_>> {
        if zone == Zone::Project || stamp.bytes > MAX_BYTES {
            return None;
        }
        self.of_text(fs::read(file).ok()?)
    }

    fn of_text(&self, text: Vec<u8>) -> Option<Relocation<'_>> {
        let mut splices = Vec::new();
        for one in &self.moves {
            let ranges = one.from.find_iter(&text).map(|start| start..start + one.from.needle().len());
            splices.extend(ranges.filter(|range| one.is_at(&text, range)).map(|range| (range, &*one.to)));
        }
        splices.sort_by_key(|(range, _)| range.start);
        splices.dedup_by(|(later, _), (earlier, _)| later.start < earlier.end);
        // A path of another length would break most binary files.
        if !splices.is_empty() && text.contains(&0) {
            splices.retain(|(range, _)| is_in_launcher_line(&text, range));
        }
        (!splices.is_empty()).then_some(Relocation { text, splices })
    }
}

/// pip's launchers for Windows are a program, a `#!` line of any length, and a zip archive.
fn is_in_launcher_line(text: &[u8], range: &Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let next_line = after.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty()).nth(1);
    (before.ends_with(b"#!") || before.ends_with(b"#!\""))
        && next_line.is_some_and(|line| line.starts_with(b"PK\x03\x04"))
}

impl Move {
    /// Whether these bytes name the folder, and are not part of some other path.
    fn is_at(&self, text: &[u8], range: &Range<usize>) -> bool {
        let is_in_name =
            |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-".contains(byte);
        let (before, after) = (&text[..range.start], &text[range.end..]);
        if before.last().is_some_and(is_in_name) || after.first().is_some_and(is_in_name) {
            return false;
        }
        let Some(folder) = &self.ambiguous else { return true };
        let is_line_end = |byte: &u8| b"\r\n".contains(byte);
        let is_whole_line = before.last().is_none_or(is_line_end) && after.first().is_none_or(is_line_end);
        let child = after.strip_prefix(b"/").or_else(|| after.strip_prefix(b"\\")).unwrap_or_default();
        let child = String::from_utf8_lossy(child.split(|byte| !is_in_name(byte)).next().unwrap_or_default());
        is_whole_line || (!child.is_empty() && folder.join(&*child).exists())
    }
}

impl Relocation<'_> {
    pub fn apply(&self) -> Vec<u8> {
        let (mut moved, mut done) = (Vec::new(), 0);
        for (range, path) in &self.splices {
            moved.extend(&self.text[done..range.start]);
            moved.extend(path.as_bytes());
            done = range.end;
        }
        moved.extend(&self.text[done..]);
        moved
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn moved(folder: &str, text: &str) -> String {
        let relocator = Relocator::new(&[(folder.into(), "/copy".into())]);
        relocator
            .of_text(text.into())
            .map_or_else(|| text.into(), |it| String::from_utf8(it.apply()).unwrap())
    }

    #[test]
    fn only_whole_paths_in_text_are_moved() {
        assert_eq!(
            moved("/my/app", "#!/my/app/bin/py\n'/my/app' file:///my/app"),
            "#!/copy/bin/py\n'/copy' file:///copy"
        );
        for other in ["/my/app2", "/my/app.old/x", "/not/my/app", "../my/app", "\0/my/app"] {
            assert_eq!(moved("/my/app", other), other);
        }
    }

    #[test]
    fn a_binary_launcher_is_moved_only_if_its_archive_follows_the_path() {
        assert_eq!(moved("/my/app", "MZ\0#!/my/app/py\r\nPK\x03\x04"), "MZ\0#!/copy/py\r\nPK\x03\x04");
        let in_the_archive = "MZ\0PK\x03\x04#!/my/app/py\nimport sys";
        assert_eq!(moved("/my/app", in_the_archive), in_the_archive);
    }

    #[test]
    fn a_short_path_is_moved_only_where_it_surely_means_the_folder() {
        assert_eq!(moved("/usr", "/usr\n#!/usr/bin/x"), "/copy\n#!/copy/bin/x");
        let routes = "get('/usr'); get('/usr/'); get('/usr/no-such-folder')";
        assert_eq!(moved("/usr", routes), routes);
    }
}
