//! `!pattern` entries. They match as the lines of a `.gitignore` do, so `!*.md` and `!tests` count at any depth.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Workspace;
use crate::failure::{Failure, Kind, Result};
use crate::words::say;

pub struct Exclusions(Gitignore);

impl Exclusions {
    /// From those of the entries that start with `!`.
    pub fn new(workspace: Option<&Workspace>, entries: &[String]) -> Result<Self> {
        let invalid = |error: ignore::Error| {
            Failure::new(Kind::Usage, say!("bad-exclusion", error = error.to_string()))
                .help("Write it like !*.md or !src/generated.")
        };
        let mut rules = GitignoreBuilder::new("");
        for typed in entries.iter().filter_map(|entry| entry.trim().strip_prefix('!')) {
            let typed = typed.trim().replace('\\', "/");
            let is_anchored = typed.starts_with("./") || Path::new(&typed).has_root();
            let name =
                workspace.filter(|_| is_anchored).and_then(|root| root.name_of(&root.absolute(&typed)));
            let pattern = name.map_or(typed, |name| format!("/{name}"));
            // Brackets may be part of a name, as in `app/[id]`.
            for line in [pattern.replace('[', r"\["), pattern] {
                rules.add_line(None, &line).map_err(invalid)?;
            }
        }
        rules.build().map(Self).map_err(invalid)
    }

    pub fn covers(&self, name: &str, is_folder: bool) -> bool {
        !self.0.is_empty() && self.0.matched_path_or_any_parents(name, is_folder).is_ignore()
    }
}

pub fn nothing_left() -> Failure {
    Failure::new(Kind::Usage, say!("nothing-left"))
        .help("Also name what to take, such as . for the whole workspace.")
}
