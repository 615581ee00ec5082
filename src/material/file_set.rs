//! Many files that are searched rather than attached. None is kept in memory.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

use super::exclude::{Exclusions, nothing_left};
use super::pattern::Pattern;
use super::skipped::{Reason, Skipped, read_matched};
use super::walk::nothing_in;
use super::{Lines, Place, Source, Unfit, Workspace, read};
use crate::failure::{Failure, Kind, Result};
use crate::secrets::Filter;
use crate::text::{count, figure};
use crate::words::say;

const MAX_FILES: usize = 100_000;
const MAX_MEGABYTES: usize = 1_000;
/// A larger file is searched only if it is named.
const MAX_MATCHED_UNITS: usize = 4_000_000;
const MAX_NAMED_UNITS: usize = 100_000_000;

pub struct FileSet {
    pub workspace: Workspace,
    pub skipped: Skipped,
    secrets: Filter,
    files: HashMap<String, File>,
    /// The keys of `files`, in the order in which to offer them.
    pub names: Vec<String>,
}

struct File {
    place: Place,
    is_named: bool,
}

impl FileSet {
    /// Refuses too large a set before any file is opened.
    pub fn list(
        workspace: &Workspace,
        patterns: Vec<(&str, Pattern)>,
        exclusions: &Exclusions,
        secrets: Filter,
    ) -> Result<Self> {
        let (files, names, skipped) = Default::default();
        let mut set = Self { workspace: workspace.clone(), skipped, secrets, files, names };
        for (typed, pattern) in patterns {
            match pattern {
                Pattern::File(file, Lines::ALL) => set.add(file, true),
                Pattern::Many(search) => {
                    let found = search.run(workspace, exclusions, MAX_FILES)?;
                    if found.files.is_empty() {
                        return Err(nothing_in(typed, found.passed_over.len()));
                    }
                    for file in found.files {
                        set.add(file, false);
                    }
                    set.skipped.0.extend(
                        found.passed_over.into_iter().map(|file| (file.name, Reason::HiddenOrIgnored)),
                    );
                }
                Pattern::File(..) | Pattern::Grep(..) => {
                    let message = say!("not-a-scope", typed);
                    return Err(
                        Failure::new(Kind::Usage, message).help("Attach ranges and searches as files.")
                    );
                }
            }
            if set.files.len() > MAX_FILES {
                return Err(too_large(&count(MAX_FILES, "file")));
            }
        }
        if set.files.is_empty() {
            return Err(nothing_left());
        }
        if set.files.par_iter().map(|(_, file)| file.bytes_to_read()).sum::<u64>()
            > MAX_MEGABYTES as u64 * 1_000_000
        {
            return Err(too_large(&format!("{} MB", figure(MAX_MEGABYTES))));
        }
        set.skipped.0.retain(|name, _| !set.files.contains_key(name));
        for File { place, .. } in set.files.values().filter(|file| file.is_named) {
            read(place, Lines::ALL, MAX_NAMED_UNITS).map_err(|unfit| match unfit {
                Unfit::TooLarge => {
                    too_large(&format!("{} characters in {}", figure(MAX_NAMED_UNITS), place.name))
                }
                _ => unfit.failure(&place.name),
            })?;
        }
        Ok(set)
    }

    fn add(&mut self, place: Place, is_named: bool) {
        if let Some(known) = self.files.get_mut(&place.name) {
            known.is_named |= is_named;
        } else {
            self.names.push(place.name.clone());
            self.files.insert(place.name.clone(), File { place, is_named });
        }
    }

    /// Here and below, `name` is one of [`Self::names`].
    pub fn place(&self, name: &str) -> &Place {
        &self.files[name].place
    }

    /// The text for ranking and searching. It is not masked, so none of it may be sent.
    pub fn unmasked(&self, name: &str) -> Result<String, Reason> {
        match &self.files[name] {
            File { place, is_named: true } => Ok(read(place, Lines::ALL, MAX_NAMED_UNITS)?.text),
            File { place, is_named: false } => read_matched(place, MAX_MATCHED_UNITS),
        }
    }

    pub fn source(&self, name: &str) -> Result<Arc<Source>, Unfit> {
        let place = self.place(name);
        // The set may have been listed minutes ago, and a link put in the file's place since.
        if !self.workspace.confine(&place.path).is_ok_and(|now| now.path == place.path) {
            return Err(Unfit::Special);
        }
        Ok(Source::new(name, self.secrets.mask_uncounted(&read(place, Lines::ALL, MAX_NAMED_UNITS)?.text)))
    }

    /// Those of these files whose unmasked text matches, and those that could not be searched.
    pub fn search<'a>(&self, names: &[&'a str], regex: &Regex) -> (Vec<&'a str>, Skipped) {
        let outcomes: Vec<_> =
            names.par_iter().map(|name| Ok(regex.is_match(&self.unmasked(name)?))).collect();
        let (mut matching, mut unsearched) = (Vec::new(), Skipped::default());
        for (&name, outcome) in names.iter().zip(outcomes) {
            match outcome {
                Ok(matches) => matching.extend(matches.then_some(name)),
                Err(reason) => _ = unsearched.0.insert(name.into(), reason),
            }
        }
        (matching, unsearched)
    }
}

impl File {
    fn bytes_to_read(&self) -> u64 {
        let most = if self.is_named { MAX_NAMED_UNITS } else { MAX_MATCHED_UNITS };
        self.place.path.metadata().map_or(0, |about| about.len()).min(most as u64)
    }
}

fn too_large(limit: &str) -> Failure {
    Failure::new(Kind::TooLarge, say!("scope-too-large", limit))
        .help("Name fewer folders, or leave some out with an entry that starts with !.")
}
