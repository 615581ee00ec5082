//! Having bash make the copy, where each command has a temporary folder of its own that we cannot see.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::plan::{CopyPlan, Entry, Tree};
use super::relocate::{Relocation, Relocator};
use crate::engine::shell::Shell;

/// Builds the copy from nothing. It holds no text of the workspace's but the targets', as it passes through a tool.
pub struct CopyScript(pub String);

impl CopyScript {
    pub fn new(plan: &CopyPlan, texts: &[(PathBuf, Vec<u8>)]) -> Self {
        let mut script = Self(include_str!("script.sh").into());
        let relocator = Relocator::new(&plan.moves);
        for tree in &plan.trees {
            script.copy(tree, &relocator);
        }
        for (file, text) in texts {
            script.put(file, text);
        }
        script
    }

    fn copy(&mut self, tree: &Tree, relocator: &Relocator) {
        let mut names = String::new();
        let mut afterwards = Self(String::new());
        for (name, entry) in &tree.entries {
            let (source, copy) = (tree.source.join(name), tree.copy.join(name));
            match entry {
                Entry::Text(text) => {
                    afterwards.put(&copy, text.as_bytes());
                    continue;
                }
                // pnpm makes thousands of links, and each `ln` is a process.
                Entry::Link(target) if source.read_link().is_ok_and(|written| written != *target) => {
                    afterwards.line(format_args!("ln -sfn -- {} {}", quote(target), quote(&copy)));
                }
                Entry::File(stamp, zone) => {
                    if let Some(relocation) = relocator.of_file(&source, *stamp, *zone) {
                        afterwards.splice(&source, &copy, &relocation);
                    }
                }
                Entry::Folder | Entry::Link(_) => {}
            }
            names.extend(["./", name, "\0"]);
        }
        self.with_input(&format!("copy {} {}", quote(&tree.source), quote(&tree.copy)), names.as_bytes());
        self.0 += &afterwards.0;
    }

    fn splice(&mut self, source: &Path, copy: &Path, relocation: &Relocation) {
        let splices = relocation.splices.iter();
        let words: Vec<_> =
            splices.map(|(range, path)| format!("{} {} {}", range.start, range.end, quote(path))).collect();
        self.line(format_args!("splice {} {} {}", quote(source), quote(copy), words.join(" ")));
    }

    fn put(&mut self, file: &Path, text: &[u8]) {
        self.with_input(&format!("put {}", quote(file)), text);
    }

    fn with_input(&mut self, command: &str, input: &[u8]) {
        self.line(format_args!("{command} <<'.'\n{}\n.", BASE64_STANDARD.encode(input)));
    }

    fn line(&mut self, line: std::fmt::Arguments) {
        let _ = writeln!(self.0, "{line}");
    }
}

fn quote(text: impl AsRef<std::ffi::OsStr>) -> String {
    Shell::Bash.quote(text)
}
