//! A target as the child knows it: secrets masked, plain line ends, and no byte order mark.

use std::ops::Range;
use std::path::{Path, PathBuf};

pub struct WorkingText {
    pub name: String,
    pub path: PathBuf,
    /// `None` for a new file.
    pub original: Option<String>,
    /// What the usable replies so far have made of it.
    pub draft: Option<String>,
    /// The lines of `current`, counted from 0, that the last request showed.
    pub shown: Vec<Range<usize>>,
}

impl WorkingText {
    pub fn original(&self) -> &str {
        self.original.as_deref().unwrap_or_default()
    }

    pub fn current(&self) -> &str {
        self.draft.as_deref().unwrap_or(self.original())
    }

    pub fn exists(&self) -> bool {
        self.original.is_some() || self.draft.is_some()
    }

    pub fn was_shown_whole(&self) -> bool {
        self.shown.iter().map(ExactSizeIterator::len).sum::<usize>() >= self.current().lines().count()
    }

    /// The lines of the original and of the draft, since a child may quote either.
    pub fn known_lines(&self) -> impl Iterator<Item = &str> {
        self.original().lines().chain(self.draft.iter().flat_map(|draft| draft.lines())).map(str::trim)
    }

    pub fn extension(&self) -> String {
        Path::new(&self.name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// Whether it is of a kind that may hold code fences, rules of `=` and examples of anything.
    pub fn is_document(&self) -> bool {
        ["md", "mdx", "markdown", "rst", "txt", "adoc"].contains(&self.extension().as_str())
    }
}

#[cfg(test)]
impl WorkingText {
    /// Shown whole.
    pub fn sample(name: &str, original: Option<&str>) -> Self {
        let shown = std::iter::once(0..original.unwrap_or_default().lines().count()).collect();
        let path = Path::new("/project").join(name);
        Self { name: name.into(), path, original: original.map(Into::into), draft: None, shown }
    }
}
