//! What a caller without DSH may ask for.

use crate::engine::arguments::Given;
use crate::failure::{Failure, Kind, Result};
use crate::words::say;

#[derive(Clone, Default)]
pub struct Inquiry {
    pub prompt: String,
    pub files: Vec<String>,
    pub explore: Vec<String>,
    pub split: bool,
    /// Empty for the one that the settings name.
    pub models: Vec<String>,
    pub persona: Option<String>,
    /// The text that the entry [`Self::INPUT`] of `files` stands for.
    pub input: Option<String>,
}

impl Inquiry {
    pub const PARAMETERS: [&str; 6] = ["prompt", "files", "explore", "split", "model", "persona"];
    pub const INPUT: &str = "-";

    pub fn take(given: &mut Given) -> Result<Self> {
        let inquiry = Self {
            prompt: given.prompt()?,
            files: given.list("files")?,
            explore: given.list("explore")?,
            split: given.take("split")?.unwrap_or_default(),
            models: given.models()?,
            persona: given.take("persona")?,
            input: None,
        };
        if inquiry.split && !inquiry.explore.is_empty() {
            return Err(Failure::new(Kind::Usage, say!("split-with-explore")));
        }
        Ok(inquiry)
    }
}
