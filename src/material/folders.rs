//! Where the paths of a caller without DSH start, and how far they may lead.

use std::path::{Path, PathBuf};

use super::{Entry, Material, Workspace};
use crate::failure::{Failure, Kind, Result};

#[derive(Clone)]
pub struct Folders {
    /// A relative path starts at the first of these in which it exists.
    starts: Vec<Workspace>,
    /// What lies above several of them. Answers name files from these, and callers pass such names back.
    shared: Vec<Workspace>,
    is_confined: bool,
}

impl Folders {
    /// For a person, who may name any file.
    pub fn around(folder: &Path) -> Result<Self> {
        Ok(Self { starts: vec![Workspace::open(folder)?], shared: Vec::new(), is_confined: false })
    }

    /// For a model or a program, which is kept to these folders. One that is gone is passed over, unless all are.
    pub fn only(first: &Path, others: &[PathBuf]) -> Result<Self> {
        let mut starts: Vec<_> = others.iter().flat_map(|folder| Workspace::open(folder)).collect();
        match Workspace::open(first) {
            Ok(first) => starts.insert(0, first),
            Err(gone) if starts.is_empty() => return Err(gone),
            Err(_) => {}
        }
        let roots = || starts.iter().map(Workspace::root);
        let is_shared = |folder: &&Path| roots().skip(1).any(|other| other.starts_with(folder));
        let above = starts[0].root().ancestors().skip(1).filter(is_shared);
        let shared = above.flat_map(Workspace::open).map(|wider| wider.kept_to(roots())).collect();
        Ok(Self { starts, shared, is_confined: true })
    }

    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.starts.iter().map(Workspace::root)
    }

    /// Attaches `entries[at]`, less what the `!pattern` entries around it leave out. Blocks on the disk.
    pub fn attach(&self, material: &mut Material, entries: &[String], at: usize) -> Result<()> {
        let counts = |(other, entry): &(usize, &String)| *other == at || entry.trim().starts_with('!');
        let own: Vec<_> = entries.iter().enumerate().filter(counts).map(|(_, entry)| entry.clone()).collect();
        let (workspace, own) = self.scope(&own)?;
        material.add(&workspace, &own)
    }

    /// The first folder, widened until it holds every path, and the entries as they read from there. The model sees
    /// names from that workspace, so they stay short and no two files share one.
    pub fn scope(&self, entries: &[String]) -> Result<(Workspace, Vec<String>)> {
        let first = &self.starts[0];
        let (mut rooted, mut paths, mut is_all_in_first) = (Vec::new(), Vec::new(), true);
        for entry in entries.iter().map(|entry| entry.trim()) {
            match Entry::parse(entry, |name| self.start_of(name).is_some())? {
                Entry::Exclude => rooted.extend(self.exclusions(entry)),
                Entry::Grep(None, _) => rooted.push(entry.into()),
                Entry::Path(typed)
                | Entry::Range(typed, _)
                | Entry::Tail(typed, _)
                | Entry::Grep(Some(typed), _) => {
                    let start = self.start_of(typed).unwrap_or(first);
                    is_all_in_first &= start.root() == first.root() && first.locate(typed).is_ok();
                    let path = self.admit(start, typed)?;
                    rooted.push(format!("{path}{}", &entry[typed.len()..]));
                    paths.push(path);
                }
            }
        }
        if is_all_in_first {
            return Ok((first.clone(), entries.into()));
        }
        // On Windows the paths may be on another drive.
        let wider = (first.root().ancestors().chain(Path::new(&paths[0]).ancestors().last()))
            .flat_map(Workspace::open)
            .find(|workspace| paths.iter().all(|path| workspace.locate(path).is_ok()))
            .ok_or_else(|| usage("These paths are on several drives.".into()).help("Name those of one."))?;
        let wider = if self.is_confined { wider.kept_to(self.roots()) } else { wider };
        Ok((wider, rooted))
    }

    fn start_of(&self, typed: &str) -> Option<&Workspace> {
        let mut starts = self.starts.iter().chain(&self.shared);
        starts.find(|start| start.locate(typed).is_ok_and(|place| place.path.exists()))
    }

    /// The absolute path, unless the caller may not go there.
    fn admit(&self, start: &Workspace, typed: &str) -> Result<String> {
        let path = start.absolute(typed);
        let absolute = path.to_string_lossy().into_owned();
        let holds_it = |folder: &Workspace| folder.locate(&absolute).is_ok();
        if self.starts.iter().any(holds_it) {
            return Ok(absolute);
        }
        if self.is_confined {
            start.clone().kept_to(self.roots()).locate(typed)?;
        } else if !path
            .ancestors()
            .last()
            .is_some_and(|top| Workspace::open(top).is_ok_and(|top| holds_it(&top)))
        {
            return Err(usage(format!("{typed} is a pipe, a broken link or one of git's own files."))
                .help("Name another file, or pipe the text in."));
        }
        Ok(absolute)
    }

    /// A `!pattern` with a slash inside counts from the workspace, so a wider one needs it for each folder.
    fn exclusions(&self, entry: &str) -> Vec<String> {
        let pattern = entry[1..].trim();
        if !pattern.trim_end_matches(['/', '\\']).contains(['/', '\\']) || pattern.starts_with("**") {
            return vec![entry.into()];
        }
        self.starts.iter().map(|start| format!("!{}", start.absolute(pattern).display())).collect()
    }
}

fn usage(message: String) -> Failure {
    Failure::new(Kind::Usage, message)
}
