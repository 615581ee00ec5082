//! Finding the files and passages that a prompt points to, with no index and no model.

mod passages;
mod query;
mod words;

pub(super) use passages::best_passages;
pub use query::Query;
