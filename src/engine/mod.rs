//! One typed request in, one answer out. It knows nothing of DSH.

pub mod answer;
pub mod budget;
pub mod conversation;
pub mod draft;
pub mod need;
pub mod shell;
pub mod split;
