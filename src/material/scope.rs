//! The files that a caller lets the child explore.

use std::sync::Arc;

use regex::Regex;

use super::{Lines, Place, Source, Unfit, Workspace, read};
use crate::secrets::Filter;

pub struct Scope {
    workspace: Workspace,
    files: Vec<Place>,
    secrets: Filter,
}

impl Scope {
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.name.as_str())
    }

    /// The name that a path has in the workspace. It need not be in the scope.
    pub(super) fn name_of(&self, typed: &str) -> Option<String> {
        self.workspace.name_of(&self.workspace.absolute(typed))
    }

    pub(super) fn source(&self, name: &str) -> Result<Arc<Source>, Unfit> {
        let file = self.files.iter().find(|file| file.name == name).ok_or(Unfit::Special)?;
        Ok(Source::new(name, self.secrets.mask(&read(file, Lines::ALL, usize::MAX)?.text)))
    }

    pub(super) fn matching<'a>(&self, names: &[&'a str], regex: &Regex) -> Vec<&'a str> {
        let matches = |name: &&str| self.source(name).is_ok_and(|source| regex.is_match(source.text()));
        names.iter().copied().filter(matches).collect()
    }
}
