//! A target as checking and landing see it: bytes at a place.

use std::fs;

use crate::failure::{Failure, Kind, Result};
use crate::material::Place;
use crate::words::say;

#[derive(Clone)]
pub struct TargetFile {
    pub place: Place,
    /// As it was when the draft began; `None` for a new file.
    pub before: Option<Vec<u8>>,
}

impl TargetFile {
    pub fn ensure_untouched(&self) -> Result<()> {
        let path = &self.place.path;
        let untouched = match &self.before {
            Some(before) => path.is_file() && fs::read(path).is_ok_and(|now| now == *before),
            None => path.symlink_metadata().is_err(),
        };
        if untouched {
            return Ok(());
        }
        let name = &self.place.name;
        Err(Failure::new(Kind::Usage, say!("target-changed", name))
            .help("Call again to draft from the new text."))
    }
}
