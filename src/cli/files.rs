//! What `--file` attaches and `--explore` opens.

use std::io;
use std::path::Path;

use crate::failure::{Failure, Kind, Result};
use crate::material::{
    Decoded, Entry, Lines, MAX_UNITS, Material, Workspace, decode, nothing_left, without_dots,
};
use crate::paths;
use crate::secrets::Filter;

const STANDARD_INPUT: &str = "standard input";

/// Blocks on the disk and on standard input.
pub fn gather(files: &[String], secrets: Filter) -> Result<Material> {
    let mut material = Material::new(secrets);
    for (at, typed) in files.iter().enumerate() {
        match Entry::parse(typed, |name| Path::new(name).exists())? {
            Entry::Path("-") if files[..at].contains(typed) => {}
            Entry::Path("-") => material.attach_text(STANDARD_INPUT.into(), standard_input()?)?,
            Entry::Exclude => {}
            _ => {
                // Each entry may have a workspace of its own, and the exclusions count in all of them.
                let entries =
                    files.iter().enumerate().filter(|(other, entry)| *other == at || entry.starts_with('!'));
                let (workspace, entries) = scope(entries.map(|(_, entry)| entry))?;
                material.add(&workspace, &entries).map_err(|failure| from_here(failure, &workspace))?;
            }
        }
    }
    if !files.is_empty() && material.attachments().next().is_none() {
        return Err(nothing_left());
    }
    Ok(material)
}

/// A model is kept to its workspace, but a person may name any file. So the workspace is the current folder,
/// widened until it holds every path. The model sees names from there, not the whole of each path.
pub fn scope<'a>(entries: impl IntoIterator<Item = &'a String>) -> Result<(Workspace, Vec<String>)> {
    let here = Workspace::open(Path::new("."))?;
    let entries: Vec<_> = entries.into_iter().cloned().collect();
    let is_path = |entry: &str| !entry.starts_with('!') && !entry.starts_with("grep:");
    let Some(outside) = entries.iter().find(|entry| is_path(entry) && here.locate(entry).is_err()) else {
        return Ok((here, entries));
    };
    let absolute = |typed: &str| without_dots(&here.root().join(paths::expand(typed)));
    let rooted = |entry: &String| {
        if is_path(entry) { absolute(entry).to_string_lossy().into() } else { entry.clone() }
    };
    let rooted: Vec<String> = entries.iter().map(rooted).collect();
    // On Windows the path may be on another drive.
    let wider = (here.root().ancestors().chain(absolute(outside).ancestors().last()))
        .filter_map(|folder| Workspace::open(folder).ok())
        .find(|workspace| rooted.iter().all(|entry| !is_path(entry) || workspace.locate(entry).is_ok()));
    let wider = wider.ok_or_else(|| {
        usage(format!("{outside} is a pipe, a broken link or one of git's own files."))
            .help("Name another file, or pipe the text in with --file -.")
    })?;
    Ok((wider, rooted))
}

/// The names in a failure start at its workspace, but what the user types still starts at the current folder.
fn from_here(failure: Failure, workspace: &Workspace) -> Failure {
    if Workspace::open(Path::new(".")).is_ok_and(|here| here.root() == workspace.root()) {
        return failure;
    }
    let root = workspace.root().display().to_string();
    let help = failure.help.replace(&format!("at {root}."), "at the current folder.");
    Failure { message: format!("In {root}, {}", failure.message), help, ..failure }
}

fn standard_input() -> Result<String> {
    let Decoded { text, .. } =
        decode(io::stdin(), Lines::ALL, MAX_UNITS).map_err(|unfit| unfit.failure("Standard input"))?;
    if text.trim().is_empty() {
        // Most likely the command before the pipe failed, and the answer would be about nothing.
        return Err(
            usage("Standard input is empty.".into()).help("Pipe some text in, or leave --file - out.")
        );
    }
    Ok(text)
}

fn usage(message: String) -> Failure {
    Failure::new(Kind::Usage, message)
}
