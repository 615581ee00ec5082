//! Ranking the files of a scope.

use super::bm25::{Counter, Counts, Scorer};
use super::query::Query;
use super::words::for_each_word;
use crate::material::syntax::defined_name;

/// These mark a file as being about the code rather than the code itself.
const SECONDARY_FOLDERS: &[&str] = &[
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "doc",
    "docs",
    "e2e",
    "example",
    "examples",
    "fixtures",
    "mocks",
    "snapshots",
    "spec",
    "specs",
    "test",
    "testdata",
    "tests",
    "vendor",
];
const SECONDARY_NAMES: &[&str] = &[
    "changelog",
    "csv",
    "ipynb",
    "json",
    "jsonl",
    "md",
    "mdx",
    "po",
    "rst",
    "snap",
    "spec",
    "test",
    "tests",
    "txt",
];

pub struct FileCounts {
    text: Counts,
    path: Counts,
    definitions: Counts,
    /// What the path says, before any word is compared.
    prior: f32,
}

impl FileCounts {
    pub fn new(counter: &mut Counter, name: &str, text: &str) -> Self {
        let prior = match (counter.query.mentions.of(name).next().is_some(), is_secondary(name)) {
            (true, false) => 1.5,
            (false, false) | (true, true) => 1.0,
            (false, true) => 0.35,
        };
        Self {
            text: counter.count([text]),
            path: counter.count([name]),
            definitions: counter.count(text.lines().filter_map(defined_name)),
            prior,
        }
    }
}

fn is_secondary(name: &str) -> bool {
    let leaf = name.rfind('/').unwrap_or(0);
    let mut is_secondary = false;
    for_each_word(name, |_, span| {
        let marks = if span.start < leaf { SECONDARY_FOLDERS } else { SECONDARY_NAMES };
        // The `json` of `json.py` is its subject.
        let is_stem = span.start <= leaf + 1 && span.start >= leaf && Some(span.end) == name.rfind('.');
        is_secondary |= !is_stem && marks.iter().any(|mark| mark.eq_ignore_ascii_case(&name[span.clone()]));
    });
    is_secondary
}

/// Best first, each with a score above zero.
pub fn rank_files<F>(query: &Query, files: Vec<(F, FileCounts)>) -> Vec<(F, f32)> {
    let in_text = Scorer::new(query, files.iter().map(|(_, counts)| &counts.text));
    let in_path = Scorer::new(query, files.iter().map(|(_, counts)| &counts.path));
    let in_definitions = Scorer::new(query, files.iter().map(|(_, counts)| &counts.definitions));
    let score = |FileCounts { text, path, definitions, prior }: &FileCounts| {
        let words = in_text.score(text) + in_path.score(path) + 0.6 * in_definitions.score(definitions);
        // Where no word matches, the prior still orders the files.
        prior * (words + 0.01)
    };
    let mut ranked: Vec<_> = files.into_iter().map(|(file, counts)| (file, score(&counts))).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}
