//! A file that a draft is to produce, as it was when the draft began.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::{names, saved};
use crate::diff::{Change, changes};
use crate::failure::{Failure, Kind, Result};
use crate::material::{self, Lines, MAX_UNITS, Place, Unfit, Workspace};

const BOM: &str = "\u{FEFF}";

pub struct Target {
    pub place: Place,
    /// Byte for byte; `None` for a new file.
    pub original: Option<String>,
}

impl Target {
    pub fn open_all(workspace: &Workspace, typed: &[String]) -> Result<Vec<Self>> {
        let mut targets: Vec<Self> = Vec::new();
        let exists = |path: &str| workspace.locate(path).is_ok_and(|place| place.path.exists());
        let mut paths = Vec::new();
        for entry in typed {
            paths.extend(names::split(entry, &exists).ok_or_else(|| refusal(entry, "is not one path"))?);
        }
        for typed in &paths {
            let target = Self::open(workspace, typed)?;
            let path = &target.place.path;
            let mut others = targets.iter().map(|other| &other.place.path);
            match others.find(|other| other.starts_with(path) || path.starts_with(other)) {
                None => targets.push(target),
                Some(same) if same == path => {}
                Some(_) => return Err(refusal(typed, "and another target cannot both be files")),
            }
        }
        if targets.is_empty() {
            return Err(refusal("`write_to`", "names no file"));
        }
        Ok(targets)
    }

    fn open(workspace: &Workspace, typed: &str) -> Result<Self> {
        let place = workspace.locate(typed)?;
        if place.path.is_dir() || typed.ends_with(['/', '\\']) {
            return Err(refusal(if typed.is_empty() { "An empty path" } else { typed }, "is a folder"));
        }
        if place.is_credential() {
            return Err(refusal(typed, "is a credential file, which a draft never reads or writes"));
        }
        if place.path.starts_with(workspace.root().join(saved::FOLDER)) {
            return Err(refusal(typed, "is where drafts are kept"));
        }
        if place.path.exists() {
            material::read(&place, Lines::ALL, MAX_UNITS).map_err(|unfit| unfit.failure(typed))?;
            let original = fs::read_to_string(&place.path).map_err(|error| match error.kind() {
                ErrorKind::InvalidData => Unfit::NotUtf8 { line: 1 }.failure(typed),
                _ => Unfit::from(error).failure(typed),
            })?;
            return Ok(Self { place, original: Some(original) });
        }
        // Windows drops a final dot or space, which would turn `.env.` into `.env`.
        let odd = |part: &str| part.contains(['*', '?', ':']) || part.ends_with(['.', ' ']);
        if place.name.split('/').any(odd) || place.name.contains(char::is_control) {
            return Err(refusal(typed, "is not a plain file name"));
        }
        let missing = place.path.ancestors().skip(1).take_while(|folder| !folder.exists());
        let new_folders: Vec<_> = missing.map(PathBuf::from).collect();
        if !place.path.ancestors().nth(new_folders.len() + 1).is_some_and(std::path::Path::is_dir) {
            return Err(refusal(typed, "would be inside a file"));
        }
        Ok(Self { place, original: None })
    }

    pub fn name(&self) -> &str {
        &self.place.name
    }

    /// The original as a model sees it: no byte order mark, and plain line ends.
    pub fn plain(&self) -> Option<String> {
        self.original.as_deref().map(plain)
    }

    /// Gives a model's text the original's byte order mark, line ends and last line.
    pub fn restyle(&self, text: &str) -> String {
        let Some(original) = self.original.as_deref().filter(|original| !original.is_empty()) else {
            return plain(text);
        };
        let body = original.strip_prefix(BOM).unwrap_or(original);
        let usual_end =
            if body.matches("\r\n").count() * 2 > body.matches('\n').count() { "\r\n" } else { "\n" };
        let old_lines: Vec<_> = body.split_inclusive('\n').collect();
        let mut styled = original[..original.len() - body.len()].to_owned();
        let mut last_end = "";
        for (change, line) in changes(body, text.trim_start_matches(BOM)) {
            last_end = match change {
                Change::Removed => continue,
                // In a file with mixed line ends, each untouched line keeps its own.
                Change::Kept(at) => ["\r\n", "\n"].into_iter().find(|end| old_lines[at].ends_with(end)),
                Change::Added => None,
            }
            .unwrap_or(usual_end);
            styled.extend([line, last_end]);
        }
        if !body.ends_with('\n') {
            styled.truncate(styled.len() - last_end.len());
        }
        styled
    }

    /// `src/a.rs +12 -3`
    pub fn summary(&self, text: &str) -> String {
        let name = self.name();
        match &self.original {
            None => format!("{name} +{} (new)", text.lines().count()),
            Some(original) if original == text => format!("{name} unchanged"),
            Some(original) => {
                let changes = changes(original, text);
                let lines = |wanted| changes.iter().filter(|(change, _)| *change == wanted).count();
                format!("{name} +{} -{}", lines(Change::Added), lines(Change::Removed))
            }
        }
    }
}

fn plain(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n")
}

fn refusal(typed: &str, cause: &str) -> Failure {
    Failure::new(Kind::Usage, format!("{typed} {cause}."))
        .help("Give `write_to` the path of each source file to produce, with no globs or line ranges.")
}

#[cfg(test)]
impl Target {
    pub fn sample(name: &str, original: Option<&str>) -> Self {
        let place = Place { name: name.into(), path: name.into() };
        Self { place, original: original.map(Into::into) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::seeded;

    #[test]
    fn a_draft_takes_the_style_of_the_original() {
        for (original, styled) in [
            ("a\nb\n", "a\nnew\nb\n"),
            ("\u{FEFF}a\r\nb\r\n", "\u{FEFF}a\r\nnew\r\nb\r\n"),
            ("a\r\nb", "a\r\nnew\r\nb"),
            ("a\r\nb\nc\n", "a\r\nnew\nb\n"),
            ("", "a\nnew\nb\n"),
        ] {
            assert_eq!(Target::sample("f", Some(original)).restyle("a\nnew\nb\n"), styled);
        }
    }

    proptest::proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_untouched_file_comes_back_byte_for_byte(original in "\u{FEFF}?([ab 中]{0,3}\r?\n){0,8}[ab]{0,2}") {
            let target = Target::sample("f", Some(&original));
            assert_eq!(target.restyle(&target.plain().unwrap()), original);
        }
    }
}
