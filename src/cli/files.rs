//! What `--file` attaches.

use std::io;
use std::path::Path;

use crate::failure::{Failure, Kind, Result};
use crate::material::{Decoded, Lines, MAX_UNITS, Material, Workspace, decode, without_dots};
use crate::paths;
use crate::secrets::Filter;

const STANDARD_INPUT: &str = "standard input";

/// Blocks on the disk and on standard input.
pub fn gather(files: &[String], secrets: Filter) -> Result<Material> {
    let mut material = Material::new(secrets);
    for (at, typed) in files.iter().enumerate() {
        if typed != "-" {
            attach(&mut material, typed)?;
        } else if !files[..at].contains(typed) {
            material.attach_text(STANDARD_INPUT.into(), standard_input()?)?;
        }
    }
    Ok(material)
}

/// A model is kept to its workspace, but a person may name any file. So the workspace is the current folder,
/// widened until it holds the path. The model sees names from there, not the whole of each path.
fn attach(material: &mut Material, typed: &str) -> Result<()> {
    let here = Workspace::open(Path::new("."))?;
    if here.locate(typed).is_ok() {
        return material.attach(&here, &[typed.into()]);
    }
    let path = without_dots(&here.root().join(paths::expand(typed)));
    let absolute = path.to_string_lossy().into_owned();
    // On Windows the path may be on another drive.
    let wider = (here.root().ancestors().chain(path.ancestors().last()))
        .filter_map(|folder| Workspace::open(folder).ok())
        .find(|workspace| workspace.locate(&absolute).is_ok());
    let wider = wider.ok_or_else(|| {
        usage(format!("{typed} is a pipe, a broken link or one of git's own files."))
            .help("Name another file, or pipe the text in with --file -.")
    })?;
    material.attach(&wider, &[absolute]).map_err(|failure| {
        // The names in it start at the wider folder, but what the user types still starts here.
        let root = wider.root().display().to_string();
        let help = failure.help.replace(&format!("at {root}."), "at the current folder.");
        Failure { message: format!("In {root}, {}", failure.message), help, ..failure }
    })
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
