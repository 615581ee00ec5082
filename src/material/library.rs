//! What a child may ask to see. Its entries are matched against a list of names, and never become paths.

use std::sync::Arc;

use globset::GlobBuilder;
use regex::Regex;

use super::entry::Entry;
use super::exclude::Exclusions;
use super::file_set::FileSet;
use super::scope::Scope;
use super::supply::{Matches, Supply};
use super::{Lines, Source};
use crate::text::{closest, count};

/// Asking for one line is asking what happens there.
const CONTEXT_OF_A_LINE: usize = 15;
/// A folder or a glob that stands for more files is answered with their names.
const MAX_WHOLE_FILES: usize = 4;
/// How many files' matches are looked at. A request has room for fewer.
const MAX_MATCHING_FILES: usize = 100;

#[derive(Clone, Default)]
pub struct Library {
    /// These stand in for files of the same name in the scope.
    pub texts: Vec<Arc<Source>>,
    pub scope: Option<Arc<Scope>>,
}

impl Library {
    /// What each entry of one `need` block comes to. Blocks on the disk.
    pub fn look_up(&self, entries: &[String]) -> Vec<Supply> {
        let mut names: Vec<_> = self.texts.iter().map(|text| text.name()).collect();
        let on_disk = self.files().into_iter().flat_map(|files| &files.names).map(String::as_str);
        names.extend(on_disk.filter(|name| self.text(name).is_none()));
        let parsed: Vec<_> =
            entries.iter().map(|typed| Entry::parse(typed, |name| names.contains(&name))).collect();
        let workspace = self.files().map(|files| &files.workspace);
        if let Ok(exclusions) = Exclusions::new(workspace, entries) {
            names.retain(|name| !exclusions.covers(name, false));
        }
        let mut supplies = Vec::new();
        for (typed, entry) in entries.iter().zip(parsed) {
            match entry
                .map_err(|failure| failure.summary().to_string())
                .and_then(|entry| self.supply(&names, typed, entry))
            {
                Ok(found) => supplies.extend(found),
                Err(reason) => supplies.push(Supply::Words(reason)),
            }
        }
        supplies
    }

    /// An error is the reason, in words for the child.
    fn supply(&self, names: &[&str], typed: &str, entry: Entry) -> Result<Vec<Supply>, String> {
        let supply = match entry {
            Entry::Exclude => return Ok(Vec::new()),
            Entry::Grep(None, regex) => self.grep(names, typed, &regex)?,
            Entry::Grep(Some(path), regex) => self.grep(&self.select(names, path)?, typed, &regex)?,
            Entry::Tail(path, wanted) => {
                let source = self.one(names, path)?;
                let first = source.line_count().saturating_sub(wanted) + 1;
                Supply::Range(source, Lines { first, ..Lines::ALL })
            }
            Entry::Range(path, lines) => {
                let source = self.one(names, path)?;
                if lines.first > source.line_count() {
                    return Err(format!(
                        "{} has only {}.",
                        source.name(),
                        count(source.line_count(), "line")
                    ));
                }
                Supply::Range(
                    source,
                    if lines.count() == 1 { lines.widened(CONTEXT_OF_A_LINE) } else { lines },
                )
            }
            Entry::Path(path) => match self.select(names, path) {
                Ok(found) if found.len() > MAX_WHOLE_FILES => {
                    Supply::Names(typed.into(), found.iter().map(ToString::to_string).collect())
                }
                Ok(found) => return found.iter().map(|name| self.open(name).map(Supply::File)).collect(),
                // Models also write `src/a.rs::parse` for a definition.
                Err(reason) => match path.split_once([':', '#']) {
                    Some((file, symbol)) if self.select(names, file).is_ok() => {
                        let symbol =
                            symbol.rsplit([':', '.']).next().unwrap_or(symbol).trim_end_matches("()");
                        let search = format!("{file}:grep:{symbol}");
                        let entry = Entry::parse(&search, |_| false).map_err(|_| reason)?;
                        return self.supply(names, typed, entry);
                    }
                    _ => return Err(reason),
                },
            },
        };
        Ok(vec![supply])
    }

    /// The names that a file, a folder or a glob stands for. Failing that, those that end with it.
    fn select<'a>(&self, names: &[&'a str], typed: &str) -> Result<Vec<&'a str>, String> {
        let path =
            self.files().map(|files| &files.workspace).and_then(|root| root.name_of(&root.absolute(typed)));
        let path = path.unwrap_or_else(|| typed.replace('\\', "/"));
        let path = path.trim_start_matches("./").trim_end_matches('/');
        if matches!(path, "" | ".") {
            return Ok(names.to_vec());
        }
        let literal = globset::escape(path);
        for pattern in [&literal, path, &format!("**/{literal}"), &format!("**/{path}")] {
            let compile = |glob: &str| GlobBuilder::new(glob).literal_separator(true).build();
            let (Ok(file), Ok(folder)) = (compile(pattern), compile(&format!("{pattern}/**"))) else {
                continue;
            };
            let Ok(globs) = globset::GlobSet::new([file, folder]) else { continue };
            let found: Vec<_> = names.iter().copied().filter(|name| globs.is_match(name)).collect();
            if !found.is_empty() {
                return Ok(found);
            }
        }
        let hint = closest(path, names.iter().copied()).map(|name| format!(" The closest name is {name}."));
        Err(format!("{typed} is not among the files that you may read.{}", hint.unwrap_or_default()))
    }

    fn one(&self, names: &[&str], path: &str) -> Result<Arc<Source>, String> {
        match &self.select(names, path)?[..] {
            [name] => self.open(name),
            several => {
                Err(format!("{path} could be any of {}: give its whole path.", count(several.len(), "file")))
            }
        }
    }

    fn files(&self) -> Option<&FileSet> {
        self.scope.as_ref().map(|scope| &scope.files)
    }

    fn text(&self, name: &str) -> Option<&Arc<Source>> {
        self.texts.iter().find(|text| text.name() == name)
    }

    fn open(&self, name: &str) -> Result<Arc<Source>, String> {
        match (self.text(name), self.files()) {
            (Some(text), _) => Ok(Arc::clone(text)),
            (None, Some(files)) => {
                files.source(name).map_err(|unfit| unfit.failure(name).message.to_string())
            }
            (None, None) => Err(format!("{name} cannot be read.")),
        }
    }

    fn grep(&self, names: &[&str], typed: &str, regex: &Regex) -> Result<Supply, String> {
        let (mut candidates, on_disk): (Vec<_>, Vec<_>) =
            names.iter().copied().partition(|name| self.text(name).is_some());
        candidates.extend(self.files().into_iter().flat_map(|files| files.search(&on_disk, regex).0));
        // Only what matches after masking counts, or a search could spell a secret out.
        let sources = candidates.iter().flat_map(|name| self.open(name));
        let mut files = sources.filter_map(|source| Matches::find(source, regex));
        let found: Vec<_> = files.by_ref().take(MAX_MATCHING_FILES).collect();
        if found.is_empty() {
            return Err(format!("{typed} matches nothing."));
        }
        Ok(Supply::Matches { typed: typed.into(), files: found, has_more: files.next().is_some() })
    }
}
