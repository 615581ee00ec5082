//! What a caller attaches to a task, or lets the child explore. All of it leaves the machine, so all of it
//! passes through here.

mod attachment;
mod citations;
mod entry;
mod exclude;
mod file_set;
mod folders;
mod gather;
mod library;
mod lines;
mod listing;
mod outline;
mod pattern;
mod rank;
mod read;
mod scope;
mod skipped;
mod source;
mod supply;
mod syntax;
mod task;
#[cfg(test)]
pub mod tests;
mod tracked;
mod view;
mod walk;
mod workspace;

pub use attachment::{Attachment, Frame, fence_length, frames, without_numbers};
pub use citations::unshown_citations;
pub use entry::Entry;
pub use exclude::nothing_left;
pub use folders::Folders;
pub use gather::Material;
pub use library::Library;
pub use lines::Lines;
pub use rank::Query;
pub use read::{Decoded, Unfit, decode, read};
pub use scope::Scope;
pub use source::Source;
pub use supply::Supply;
pub use task::{Share, Task};
pub use view::View;
pub use workspace::{Place, Workspace, without_dots};

/// The most text that one call may attach, split or not.
pub const MAX_UNITS: usize = 1_000_000;
