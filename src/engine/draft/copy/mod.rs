//! The copy of the repository in which checks run: what it holds, and two ways of making it.

mod git;
mod kinds;
mod plan;
mod relocate;
mod script;
mod sync;
mod walk;

pub use plan::{CopyPlan, Sources};
pub use script::CopyScript;
pub use sync::SyncedCopy;
