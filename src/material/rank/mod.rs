//! Finding the files and passages that a prompt points to, with no index and no model.
//!
//! Files are scored first, by their text, their path and the names that they define. The best are then cut
//! into passages, which are scored in the same way. The weights are round numbers that did well on issues and
//! commit messages of projects in three languages; `bench/explore.js` measures them on any clone.

mod bm25;
mod files;
mod mentions;
mod passages;
mod query;
mod words;

pub(super) use bm25::Counter;
pub(super) use files::{FileCounts, rank_files};
pub(super) use mentions::mentions_a_line;
pub(super) use passages::{Passage, rank_passages};
pub use query::Query;
