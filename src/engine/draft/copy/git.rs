//! A git directory for the copy: the repository's objects and settings borrowed, its index and refs copied.
//!
//! `git worktree add` would write to the user's, which may lie outside the sandbox, and would share its branches and
//! stash with the checks.

use std::fs;
use std::path::{Path, PathBuf};

use super::plan::{Entry, Tree, Zone};
use crate::material::without_dots;

/// What all of a repository's worktrees share.
const COMMON: [&str; 5] = ["refs", "packed-refs", "reftable", "shallow", "info"];
/// How the names start of what each worktree has for itself.
const OWN: [&str; 3] = ["HEAD", "index", "sharedindex."];

pub fn trees(repository: &Path, copy: &Path) -> [Tree; 2] {
    let own = pointed_to(repository, ".git", "gitdir:").unwrap_or_else(|| repository.join(".git"));
    let common = pointed_to(&own, "commondir", "").unwrap_or_else(|| own.clone());

    let mut own_entries = Vec::new();
    for name in names_in(&own) {
        if OWN.iter().any(|start| name.starts_with(start)) {
            list(&own, name, &mut own_entries);
        }
    }
    let mut common_entries = vec![
        ("config".into(), Entry::Text(config(&common))),
        ("objects".into(), Entry::Folder),
        ("objects/info".into(), Entry::Folder),
        ("objects/info/alternates".into(), Entry::Text(format!("{}\n", quoted(&common.join("objects"))))),
    ];
    for name in COMMON {
        list(&common, name.into(), &mut common_entries);
    }
    [(own, own_entries), (common, common_entries)].map(|(source, entries)| Tree {
        source,
        copy: copy.join(".git"),
        entries,
    })
}

/// The folder that a file of git's names, if there is such a file.
fn pointed_to(folder: &Path, file: &str, label: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(folder.join(file)).ok()?;
    Some(without_dots(&folder.join(text.strip_prefix(label)?.trim())))
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
}

/// A lock belongs to a command that is running in the real repository.
fn list(root: &Path, name: String, entries: &mut Vec<(String, Entry)>) {
    let path = root.join(&name);
    match path.metadata() {
        Ok(folder) if folder.is_dir() => {
            entries.push((name.clone(), Entry::Folder));
            names_in(&path).for_each(|child| list(root, format!("{name}/{child}"), entries));
        }
        Ok(file) if path.extension().is_none_or(|it| it != "lock") => {
            entries.push((name, Entry::File((&file).into(), Zone::Project)));
        }
        _ => {}
    }
}

/// Git looks for the repository's format in this very file, and not in those that it includes.
fn config(common: &Path) -> String {
    let real = common.join("config");
    let text = fs::read_to_string(&real).unwrap_or_default().to_lowercase();
    let is_format =
        |line: &&str| ["objectformat", "refstorage"].iter().any(|key| line.trim().starts_with(key));
    let extensions = text.lines().filter(is_format).collect::<Vec<_>>().join("\n");
    format!(
        "[include]\npath = {}\n[extensions]\n{extensions}\n\
         [core]\nrepositoryformatversion = {}\nbare = false\nhooksPath = .git/no-hooks\nfsmonitor = false\n",
        quoted(&real),
        u8::from(!extensions.is_empty()),
    )
}

fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("\"{text}\"")
}
