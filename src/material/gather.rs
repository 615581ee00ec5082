//! Gathering what `files` names: each text once, masked, and no more than one call may attach.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use regex::Regex;

use super::exclude::{Exclusions, nothing_left};
use super::file_set::FileSet;
use super::pattern::Pattern;
use super::read::read;
use super::skipped::{Reason, Skipped, read_matched};
use super::supply::{CONTEXT, Matches};
use super::walk::{Search, nothing_in};
use super::{Attachment, Lines, MAX_UNITS, Place, Unfit, Workspace};
use crate::failure::{Failure, Kind, Result};
use crate::secrets::Filter;
use crate::text::{count, units};
use crate::words::say;

/// A folder or a glob that matches more is refused before any file is opened.
const MAX_FILES: usize = 10_000;
/// A larger file is attached only if it is named.
const MAX_MATCHED_UNITS: usize = 500_000;

#[derive(Clone, Default)]
pub struct Material {
    /// In the caller's order. An entry is emptied when a later one covers it.
    entries: Vec<Option<Attachment>>,
    /// For each file on disk, the ranges taken from it and their entries.
    taken: HashMap<PathBuf, BTreeMap<Lines, usize>>,
    pub(super) skipped: Skipped,
    remarks: Vec<String>,
    /// The workspace that files were last taken from.
    origin: PathBuf,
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

    /// Attaches paths, line ranges, folders, globs and searches. Blocks on the disk.
    pub fn attach(&mut self, workspace: &Workspace, entries: &[String]) -> Result<()> {
        self.add(workspace, entries)?;
        if !entries.is_empty() && self.taken.is_empty() { Err(nothing_left()) } else { Ok(()) }
    }

    /// As [`Self::attach`], for some of a call's entries: they may all be excluded.
    pub fn add(&mut self, workspace: &Workspace, entries: &[String]) -> Result<()> {
        workspace.root().clone_into(&mut self.origin);
        let exclusions = Exclusions::new(Some(workspace), entries)?;
        for (typed, pattern) in Pattern::parse_all(workspace, entries)? {
            match pattern {
                Pattern::File(file, lines) => {
                    self.take(&file, lines).map_err(|unfit| unfit.failure(&file.name))?;
                }
                Pattern::Many(search) => self.take_all(workspace, typed, &search, &exclusions)?,
                Pattern::Grep(path, regex) => {
                    let place = vec![(path, Pattern::path(workspace, path)?)];
                    let files = FileSet::list(workspace, place, &exclusions, self.secrets.clone())?;
                    self.take_matches(typed, &files, &regex)?;
                }
            }
        }
        Ok(())
    }

    /// Attaches text that is not a workspace file, such as a skill or standard input.
    pub fn attach_text(&mut self, name: String, text: String) -> Result<()> {
        if units(&text) > self.room() {
            return Err(Unfit::TooLarge.failure(&name));
        }
        let mut attachment = Attachment::whole(name, text);
        attachment.text = self.secrets.mask(&attachment.text).into_owned();
        if !self.attachments().any(|known| *known == attachment) {
            self.push(attachment);
        }
        Ok(())
    }

    pub fn attachments(&self) -> impl Iterator<Item = &Attachment> {
        self.entries.iter().flatten()
    }

    pub fn origin(&self) -> &Path {
        &self.origin
    }

    /// Adds a few words to the receipt.
    pub fn remark(&mut self, words: String) {
        self.remarks.push(words);
    }

    /// For the receipt: `3 files attached, 2 skipped`, and the remarks.
    pub fn notes(&self) -> Vec<String> {
        let files = self.attachments().map(|file| &file.name).collect::<HashSet<_>>().len();
        let skipped = self
            .skipped
            .for_caller(Reason::LockFile)
            .map(|skipped| format!(", {skipped}"))
            .unwrap_or_default();
        let attached = (files > 0).then(|| format!("{} attached{skipped}", count(files, "file")));
        attached.into_iter().chain(self.remarks.iter().cloned()).collect()
    }

    /// Leaves out a file that is attached whole, for a caller who shows it in another way.
    pub fn detach(&mut self, file: &Place) {
        self.release(file, Lines::ALL);
    }

    fn take(&mut self, file: &Place, lines: Lines) -> Result<(), Unfit> {
        if self.has(file, lines) {
            return Ok(());
        }
        let text = read(file, lines, MAX_UNITS)?.masked(&self.secrets);
        self.keep(file, lines, text)
    }

    fn take_all(
        &mut self,
        workspace: &Workspace,
        typed: &str,
        search: &Search,
        exclusions: &Exclusions,
    ) -> Result<()> {
        let found = search.run(workspace, exclusions, MAX_FILES)?;
        if found.files.len() > MAX_FILES {
            let message = say!("too-many-matches", typed, max = MAX_FILES);
            return Err(
                Failure::new(Kind::TooLarge, message).help("Narrow the pattern, or name it in `explore`.")
            );
        }
        let mut skipped: Vec<_> =
            found.passed_over.iter().map(|file| (file, Reason::HiddenOrIgnored)).collect();
        let mut has_any = false;
        for file in &found.files {
            match read_matched(file, MAX_MATCHED_UNITS) {
                Ok(text) => {
                    let text = self.secrets.mask(&text).into_owned();
                    self.keep(file, Lines::ALL, text).map_err(|unfit| unfit.failure(&file.name))?;
                    has_any = true;
                }
                Err(reason) => skipped.push((file, reason)),
            }
        }
        // A glob such as `*.lock` can only mean those files.
        if !has_any && search.is_selective {
            for (file, _) in skipped.iter().filter(|(_, reason)| reason.is_bulk()) {
                self.take(file, Lines::ALL).map_err(|unfit| unfit.failure(&file.name))?;
                has_any = true;
            }
        }
        if !has_any {
            return Err(nothing_in(typed, skipped.len()));
        }
        skipped.retain(|(file, _)| !self.has(file, Lines::ALL));
        self.skipped.0.extend(skipped.into_iter().map(|(file, reason)| (file.name.clone(), reason)));
        Ok(())
    }

    fn take_matches(&mut self, typed: &str, files: &FileSet, regex: &Regex) -> Result<()> {
        let mut has_any = false;
        let names: Vec<_> = files.names.iter().map(String::as_str).collect();
        let (matching, unsearched) = files.search(&names, regex);
        for name in matching {
            let (file, source) =
                (files.place(name), files.source(name).map_err(|unfit| unfit.failure(name))?);
            let Some(Matches { source, lines }) = Matches::find(source, regex) else { continue };
            for near in lines.chunk_by(|line, next| next - line <= 2 * CONTEXT + 1) {
                let lines = Lines { first: near[0], last: near[near.len() - 1] }.widened(CONTEXT);
                self.keep(file, lines, self.secrets.mask(source.slice(lines)).into_owned())
                    .map_err(|unfit| unfit.failure(typed))?;
                has_any = true;
            }
        }
        self.skipped.0.extend(unsearched.0.into_iter().filter(|(_, reason)| *reason <= Reason::Large));
        if has_any {
            return Ok(());
        }
        Err(Failure::new(Kind::Usage, say!("no-line", typed)).help(
            "A search minds case and skips what folders skip. To search one such file, write PATH:grep:TEXT.",
        ))
    }

    fn has(&self, file: &Place, lines: Lines) -> bool {
        // No range lies within another, so the last that starts early enough also ends last.
        let nearest = self
            .taken
            .get(&file.path)
            .and_then(|taken| taken.range(..=Lines { last: usize::MAX, ..lines }).next_back());
        nearest.is_some_and(|(had, _)| had.covers(lines))
    }

    /// Attaches the masked text of these lines, in place of the ranges that it covers.
    fn keep(&mut self, file: &Place, lines: Lines, text: String) -> Result<(), Unfit> {
        if self.has(file, lines) {
            return Ok(());
        }
        self.release(file, lines);
        if units(&text) > self.room() {
            return Err(Unfit::TooLarge);
        }
        self.taken.entry(file.path.clone()).or_default().insert(lines, self.entries.len());
        if lines == Lines::ALL {
            self.skipped.0.remove(&file.name);
        }
        let first_line = (lines != Lines::ALL).then_some(lines.first);
        self.push(Attachment { name: file.name.clone(), first_line, text, numbered: true });
        Ok(())
    }

    /// Drops what has been taken from within these lines of a file.
    fn release(&mut self, file: &Place, lines: Lines) {
        let Some(taken) = self.taken.get_mut(&file.path) else { return };
        for (_, entry) in
            taken.extract_if(Lines::one(lines.first)..=Lines::one(lines.last), |had, _| lines.covers(*had))
        {
            self.units -= self.entries[entry].take().map_or(0, |covered| units(&covered.text));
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
