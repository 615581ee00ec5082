//! What a caller attaches to a task. All of it leaves the machine, so all of it passes through here.

mod attachment;
mod entry;
mod library;
mod lines;
mod outline;
mod pattern;
mod rank;
mod read;
mod scope;
mod source;
mod supply;
#[cfg(test)]
mod tests;
mod view;
mod walk;
mod workspace;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

pub use attachment::{Attachment, fence_length};
pub use entry::Entry;
pub use library::Library;
pub use lines::Lines;
use pattern::Pattern;
pub use rank::Query;
pub use read::{Decoded, Encoding, Unfit, decode, read};
pub use scope::Scope;
pub use source::Source;
pub use supply::Supply;
pub use view::View;
pub use workspace::{Place, Workspace, without_dots};

use crate::failure::{Failure, Kind, Result};
use crate::secrets::Filter;
use crate::text::{count, figure, units};

/// The most text that one call may attach, split or not.
pub const MAX_UNITS: usize = 1_000_000;

/// A named share of a request, in UTF-16 units.
pub type Share = (String, usize);

pub struct Task {
    pub prompt: String,
    pub material: Material,
}

impl Task {
    /// Masks the prompt with the material's filter.
    pub fn new(prompt: &str, material: Material) -> Self {
        Self { prompt: material.secrets.mask(prompt).into_owned(), material }
    }

    pub fn message(&self) -> String {
        self.material.attachments().fold(self.prompt.clone(), |message, file| message + &file.framed())
    }

    pub fn shares(&self) -> Vec<Share> {
        let files = self.material.attachments().map(|file| (file.title(), units(&file.text)));
        [("the prompt".to_owned(), units(&self.prompt))].into_iter().chain(files).collect()
    }
}

#[derive(Default)]
pub struct Material {
    /// In the caller's order. An entry is emptied when a later one covers it.
    entries: Vec<Option<Attachment>>,
    /// For each file on disk, the ranges taken from it and their entries.
    taken: HashMap<PathBuf, Vec<(Lines, usize)>>,
    /// The files that folders and globs passed over, and whether the caller would be surprised.
    skipped: BTreeMap<String, bool>,
    units: usize,
    secrets: Filter,
}

impl Material {
    pub fn new(secrets: Filter) -> Self {
        Self { secrets, ..Self::default() }
    }

    /// The filter of this call, for whatever else it sends.
    pub fn secrets(&self) -> &Filter {
        &self.secrets
    }

    /// Attaches paths, line ranges, folders and globs. Blocks on the disk.
    pub fn attach(&mut self, workspace: &Workspace, patterns: &[String]) -> Result<()> {
        patterns.iter().try_for_each(|typed| match Pattern::parse(workspace, typed)? {
            Pattern::File(file, lines) => self.take(&file, lines).map_err(|unfit| unfit.failure(&file.name)),
            Pattern::Many(search) => self.take_all(typed, search.run(workspace, typed)?),
        })
    }

    /// Attaches text that is not a workspace file, such as a skill or standard input.
    pub fn attach_text(&mut self, name: String, text: String) -> Result<()> {
        read::vet(&text, self.room()).map_err(|unfit| unfit.failure(&name))?;
        let text = self.masked(text);
        if self.attachments().any(|known| known.name == name && known.text == text) {
            return Ok(());
        }
        self.push(Attachment::whole(name, text));
        Ok(())
    }

    pub fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.entries.iter().flatten()
    }

    /// For the receipt: `3 files attached, 2 skipped`.
    pub fn note(&self) -> Option<String> {
        let files = self.attachments().count();
        let attached = (files > 0).then(|| format!("{} attached", count(files, "file")))?;
        let skipped = figure(self.skipped.len());
        let surprises = self.skipped.iter().filter(|(_, surprise)| **surprise).map(|(name, _)| name.as_str());
        Some(match surprises.take(3).collect::<Vec<_>>().join(", ") {
            _ if self.skipped.is_empty() => attached,
            names if names.is_empty() => format!("{attached}, {skipped} skipped"),
            names => format!("{attached}, {skipped} skipped (including {names})"),
        })
    }

    /// Leaves out a file that is attached whole, for a caller who shows it in another way.
    pub fn detach(&mut self, file: &Place) {
        self.release(file, Lines::ALL);
    }

    fn take(&mut self, file: &Place, lines: Lines) -> Result<(), Unfit> {
        if self.taken.get(&file.path).is_some_and(|taken| taken.iter().any(|(had, _)| had.covers(lines))) {
            return Ok(());
        }
        self.release(file, lines);
        let text = self.masked(read(file, lines, self.room())?.text);
        self.taken.entry(file.path.clone()).or_default().push((lines, self.entries.len()));
        self.skipped.remove(&file.name);
        let first_line = (lines != Lines::ALL).then_some(lines.first);
        self.push(Attachment { name: file.name.clone(), first_line, text, numbered: false });
        Ok(())
    }

    fn take_all(&mut self, typed: &str, found: walk::Found) -> Result<()> {
        let matched = found.files.len() + found.passed_over.len();
        let mut skipped: Vec<_> = found.passed_over.into_iter().map(|file| (file, false)).collect();
        for file in found.files {
            match self.take(&file, Lines::ALL) {
                Ok(()) => {}
                Err(unfit @ Unfit::TooLarge) => return Err(unfit.failure(&file.name)),
                Err(unfit) => skipped.push((file, !matches!(unfit, Unfit::Binary | Unfit::Special))),
            }
        }
        if skipped.len() == matched {
            return Err(nothing_in(typed, matched));
        }
        let missing = skipped.into_iter().filter(|(file, _)| !self.taken.contains_key(&file.path));
        self.skipped.extend(missing.map(|(file, surprise)| (file.name, surprise)));
        Ok(())
    }

    /// Drops what has been taken from within these lines of a file.
    fn release(&mut self, file: &Place, lines: Lines) {
        let Some(taken) = self.taken.get_mut(&file.path) else { return };
        for (_, entry) in taken.extract_if(.., |(had, _)| lines.covers(*had)) {
            self.units -= self.entries[entry].take().map_or(0, |covered| units(&covered.text));
        }
    }

    fn masked(&self, text: String) -> String {
        match self.secrets.mask(&text) {
            Cow::Borrowed(_) => text,
            Cow::Owned(masked) => masked,
        }
    }

    fn push(&mut self, attachment: Attachment) {
        self.units += units(&attachment.text);
        self.entries.push(Some(attachment));
    }

    fn room(&self) -> usize {
        MAX_UNITS.saturating_sub(self.units)
    }
}

fn nothing_in(typed: &str, skipped: usize) -> Failure {
    let message = match skipped {
        0 => format!("{typed} matches no file."),
        _ => format!("{typed} matches only {} that cannot be attached this way.", count(skipped, "file")),
    };
    Failure::new(Kind::Usage, message).help(
        "Folders and globs start at the workspace and skip ignored, hidden, binary and credential files. \
         To attach an ignored or hidden file, give its path in `files`.",
    )
}
