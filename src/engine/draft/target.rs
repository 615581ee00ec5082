//! A file that a draft is to change or create, as it was when the draft began.

use std::path::Path;

use super::working::WorkingText;
use super::{names, saved, style};
use crate::failure::{Failure, Kind, Result};
use crate::material::{self, Entry, Lines, Place, Unfit, Workspace};
use crate::secrets::{Filter, UnknownPlaceholder};
use crate::words::{Words, say};

/// The largest target, in characters. Each round holds a few copies of it.
const MAX_SIZE: usize = 20_000_000;

pub struct Target {
    pub place: Place,
    /// `None` for a new file.
    pub bytes: Option<Vec<u8>>,
    /// Those bytes decoded, with their line ends and secrets.
    text: String,
    /// The lines that the caller wants shown first.
    pub ranges: Vec<Lines>,
}

impl Target {
    pub fn open_all(workspace: &Workspace, write_to: &[String]) -> Result<Vec<Self>> {
        let exists = |path: &str| workspace.locate(path).is_ok_and(|place| place.path.exists());
        let mut targets: Vec<Self> = Vec::new();
        for entry in write_to {
            for typed in
                names::split(entry, &exists).ok_or_else(|| refusal(entry, say!("is-not-one-path")))?
            {
                let (path, range) = match Entry::parse(&typed, exists)? {
                    Entry::Path(path) => (path, None),
                    Entry::Range(path, lines) => (path, Some(lines)),
                    _ => return Err(refusal(&typed, say!("is-odd-name"))),
                };
                let place = workspace.locate(path)?;
                let is_related = |other: &Self| {
                    other.place.path.starts_with(&place.path) || place.path.starts_with(&other.place.path)
                };
                let at = match targets.iter().position(is_related) {
                    Some(same) if targets[same].place.path == place.path => same,
                    Some(_) => return Err(refusal(path, say!("is-nested-target"))),
                    None => {
                        targets.push(Self::open(workspace, place, path)?);
                        targets.len() - 1
                    }
                };
                range.map_or(Ok(()), |lines| targets[at].add_range(lines, &typed))?;
            }
        }
        if targets.is_empty() {
            return Err(refusal("`write_to`", say!("names-no-file")));
        }
        Ok(targets)
    }

    fn open(workspace: &Workspace, place: Place, typed: &str) -> Result<Self> {
        if place.path.is_dir() || typed.ends_with(['/', '\\']) {
            return Err(refusal(typed, say!("is-folder")));
        }
        if place.is_credential() {
            return Err(refusal(typed, say!("is-credential-target")));
        }
        if place.path.starts_with(workspace.root().join(saved::FOLDER)) {
            return Err(refusal(typed, say!("is-drafts-folder")));
        }
        if place.path.exists() {
            return Self::read(place).map_err(|unfit| match unfit {
                Unfit::TooLarge => refusal(typed, say!("is-too-long", max = MAX_SIZE)),
                unfit => unfit.failure(typed),
            });
        }
        // Windows drops a final dot or space, which would turn `.env.` into `.env`.
        let is_odd = |part: &str| part.contains(['*', '?', ':']) || part.ends_with(['.', ' ']);
        if place.name.split('/').any(is_odd) || place.name.contains(char::is_control) {
            return Err(refusal(typed, say!("is-odd-name")));
        }
        if !place.path.ancestors().find(|folder| folder.exists()).is_some_and(Path::is_dir) {
            return Err(refusal(typed, say!("is-inside-file")));
        }
        Ok(Self { place, bytes: None, text: String::new(), ranges: Vec::new() })
    }

    fn read(place: Place) -> Result<Self, Unfit> {
        let text = material::read(&place, Lines::ALL, MAX_SIZE)?.text;
        let bytes = std::fs::read(&place.path)?;
        // Broken UTF-16 decodes without complaint, and would not come back as it was.
        if style::encoded_like(&bytes, &text) != bytes {
            return Err(Unfit::NotUtf8 { line: 1 });
        }
        Ok(Self { place, bytes: Some(bytes), text, ranges: Vec::new() })
    }

    fn add_range(&mut self, lines: Lines, typed: &str) -> Result<()> {
        let length = self.text.lines().count();
        if self.bytes.is_none() {
            return Err(refusal(typed, say!("is-range-of-nothing")));
        }
        if lines.first > length.max(1) {
            return Err(refusal(typed, say!("is-past-end", lines = length)));
        }
        self.ranges.push(lines);
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.place.name
    }

    pub fn working_text(&self, secrets: &Filter) -> WorkingText {
        let original = self.bytes.as_ref().map(|_| secrets.mask_uncounted(&self.plain()).into_owned());
        let Place { name, path } = self.place.clone();
        WorkingText { name, path, original, draft: None, shown: Vec::new() }
    }

    /// The original with plain line ends.
    pub fn plain(&self) -> String {
        self.text.replace("\r\n", "\n")
    }

    /// A working text with its line ends put back, and the secrets that this file held or the child has `written`.
    pub fn restore(&self, text: &str, written: &str, secrets: &Filter) -> Result<String, UnknownPlaceholder> {
        let allowed = [&self.text, written].join("\n");
        Ok(style::with_line_ends(&self.text, &secrets.restore(text, &allowed)?))
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        style::encoded_like(self.bytes.as_deref().unwrap_or_default(), text)
    }
}

fn refusal(typed: &str, cause: Words) -> Failure {
    Failure::new(Kind::Usage, say!("bad-path", typed, cause))
        .help("Give `write_to` a list with one file's path in each entry, as in [\"src/a.rs\", \"src/b.rs:10-80\"].")
}
