//! The files that a caller lets the child explore, ranked for one prompt.

use std::sync::Arc;

use rayon::prelude::*;

use super::exclude::Exclusions;
use super::file_set::FileSet;
use super::listing::listing;
use super::pattern::Pattern;
use super::rank::{Counter, FileCounts, Passage, rank_files, rank_passages};
use super::skipped::Reason;
use super::walk::nothing_in;
use super::{Lines, Query, Source, View, Workspace};
use crate::failure::Result;
use crate::secrets::Filter;
use crate::text::count;

/// What we pick unasked stays this small however much the gateway takes: it is a guess, and paid for.
const MAX_FILL: usize = 40_000;
/// The rest of the room is for the list of files.
const PASSAGES_PERCENT: usize = 80;
/// How many of the best files are cut into passages and outlined.
const LEADING_FILES: usize = 24;
const SAMPLE_PASSAGES: usize = 100;
const MAX_SKIPPED_NAMED: usize = 3;

pub struct Scope {
    /// Its names are the ranked files, and then the skipped ones that the child may still ask for by name.
    pub(super) files: FileSet,
    ranked: usize,
    leading: Vec<Arc<Source>>,
    /// Of the leading files, best first.
    passages: Vec<Passage>,
}

impl Scope {
    /// Reads every file once. Nothing is stored. Blocks on the disk.
    pub fn open(workspace: &Workspace, entries: &[String], prompt: &str, secrets: Filter) -> Result<Self> {
        let exclusions = Exclusions::new(Some(workspace), entries)?;
        let mut files =
            FileSet::list(workspace, Pattern::parse_all(workspace, entries)?, &exclusions, secrets)?;
        let query = Query::new(prompt);
        let count_terms = |counter: &mut Counter, name: &String| -> Result<_, Reason> {
            Ok(FileCounts::new(counter, name, &files.unmasked(name)?))
        };
        let outcomes: Vec<_> =
            files.names.par_iter().map_init(|| Counter::new(&query), count_terms).collect();
        let (mut readable, mut bulk) = (Vec::new(), Vec::new());
        for (name, outcome) in files.names.drain(..).zip(outcomes) {
            match outcome {
                Ok(counts) => readable.push((name, counts)),
                Err(reason) => {
                    bulk.extend(reason.is_bulk().then(|| name.clone()));
                    files.skipped.0.insert(name, reason);
                }
            }
        }
        if readable.is_empty() {
            return Err(nothing_in(&entries.join(", "), files.skipped.0.len()));
        }
        let by_score = rank_files(&query, readable);
        let open = |(name, score): &(String, f32)| Some((files.source(name).ok()?, *score));
        let leading: Vec<_> = by_score.par_iter().take(LEADING_FILES).filter_map(open).collect();
        let (ranked, passages) = (by_score.len(), rank_passages(&query, &leading));
        files.names = by_score.into_iter().map(|(name, _)| name).chain(bulk).collect();
        Ok(Self { files, ranked, leading: leading.into_iter().map(|(source, _)| source).collect(), passages })
    }

    /// Fills what is left of the view with the best passages and a ranked list of the files. The files in
    /// `except` are shown by the caller, perhaps with another text.
    pub fn fill(&self, view: &mut View, except: &[&str]) {
        view.within(MAX_FILL, |view| {
            if let Some(skipped) = self.files.skipped.for_child(MAX_SKIPPED_NAMED) {
                view.note(&skipped);
            }
            view.within(view.left() / 100 * PASSAGES_PERCENT, |view| self.show_passages(view, except));
            let room = view.left().saturating_sub("\n\n".len());
            if let Some(list) = listing(&self.files.names[..self.ranked], &self.leading, &self.passages, room)
            {
                view.note(&list);
            }
        });
    }

    fn show_passages(&self, view: &mut View, except: &[&str]) {
        let size: usize = self.leading.iter().map(|source| source.text().len()).sum();
        if self.ranked == self.leading.len() && size < view.left() {
            for source in self.leading.iter().filter(|source| !except.contains(&source.name())) {
                view.show(source, Lines::ALL);
            }
        }
        for passage in self.passages.iter().filter(|passage| !except.contains(&passage.source.name())) {
            view.show(&passage.source, passage.lines);
        }
    }

    /// The best passages, as a sample of the kind of text that the requests will hold.
    pub fn sample(&self) -> impl Iterator<Item = &str> {
        self.passages.iter().take(SAMPLE_PASSAGES).map(|passage| passage.source.slice(passage.lines))
    }

    /// For the receipt: `1,500 files searched, 2 skipped`.
    pub fn note(&self) -> String {
        let skipped = self.files.skipped.for_caller(Reason::Large).map(|skipped| format!(", {skipped}"));
        format!("{} searched{}", count(self.ranked, "file"), skipped.unwrap_or_default())
    }
}
