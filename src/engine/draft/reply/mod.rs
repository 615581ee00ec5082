//! What a reply does to the targets: SEARCH/REPLACE blocks, unified diffs and whole files. All of it applies or none.

mod assign;
mod fault;
mod fence;
mod path;
mod scan;
mod search_replace;
#[cfg(test)]
mod tests;
mod unified;

use assign::{Change, Reply, assign};
pub use fault::Fault;
use fault::FileLoss;
pub use search_replace::is_opener;

use super::edit::{self, MAX_MISSES};
use super::loss::{self, Loss, Made};
use super::working::WorkingText;

pub struct Revision {
    /// The new text of each target.
    pub texts: Vec<String>,
    /// What the child said besides.
    pub remarks: String,
    /// Its `need` blocks. With any, the change is not finished.
    pub need: String,
}

/// Whether a reply tries to change a target, well or badly.
pub fn has_changes(reply: &str, targets: &[WorkingText]) -> bool {
    read(reply, targets).is_ok_and(|reply| reply.changes.iter().any(Option::is_some))
}

/// What the child said besides its changes, as far as that can be told.
pub fn remarks(reply: &str, targets: &[WorkingText]) -> String {
    read(reply, targets).map(|reply| reply.remarks.join("\n")).unwrap_or_default()
}

pub fn apply(reply: &str, targets: &[WorkingText]) -> Result<Revision, Fault> {
    let Reply { changes, mut remarks, need } = read(reply, targets)?;
    if changes.iter().all(Option::is_none) {
        return Err(Fault::NoChange);
    }
    let has_edits = changes.iter().any(|change| matches!(change, Some(Change::Edits(_))));
    let (mut texts, mut misses) = (Vec::new(), Vec::new());
    for (target, change) in targets.iter().zip(changes) {
        match change {
            Some(Change::Whole(text)) => texts.push((whole(target, text)?, Made::Whole)),
            Some(Change::Edits(edits)) => {
                match edit::apply_to_draft(target.original(), target.current(), &edits, &target.shown) {
                    Ok(text) => texts.push((text, Made::ByEdits)),
                    Err(more) => misses.extend(more.into_iter().map(|miss| (target.name.clone(), miss))),
                }
            }
            None => {
                // Edits touch only what they must, but a list of whole files with one missing may have been cut short.
                let is_meant = has_edits || remarks.iter().any(|line| line.contains(&target.name));
                if need.is_empty() && target.draft.is_none() && (target.original.is_none() || !is_meant) {
                    return Err(Fault::Omits(target.name.clone()));
                }
                texts.push((target.current().into(), Made::ByEdits));
            }
        }
    }
    if !misses.is_empty() {
        misses.truncate(MAX_MISSES);
        return Err(Fault::Misses(misses));
    }
    let revised = targets.iter().zip(&texts);
    let losses: Vec<_> =
        revised.filter_map(|(target, (text, made))| file_loss(target, text, *made)).collect();
    let confirms = |line: &str, loss: &FileLoss| {
        loss.confirmation.as_deref() == Some(line.trim_matches(['`', '*', '"', '.', ' ']))
    };
    if !losses.iter().all(|loss| remarks.iter().any(|line| confirms(line, loss))) {
        return Err(Fault::Losses(losses));
    }
    remarks.retain(|line| !losses.iter().any(|loss| confirms(line, loss)));
    Ok(Revision {
        texts: texts.into_iter().map(|(text, _)| text).collect(),
        remarks: remarks.join("\n"),
        need,
    })
}

fn read(reply: &str, targets: &[WorkingText]) -> Result<Reply, Fault> {
    assign(scan::scan(reply, targets)?, targets)
}

/// A code block always ends with a newline, so the file's own ending decides.
fn whole(target: &WorkingText, mut text: String) -> Result<String, Fault> {
    if !target.was_shown_whole() {
        return Err(Fault::NotShownWhole(target.name.clone()));
    }
    let is_mark = |line: &str| search_replace::is_opener(line) || search_replace::is_closer(line);
    if target.original.is_some() && text.lines().any(is_mark) && !target.known_lines().any(is_mark) {
        return Err(Fault::BrokenBlock);
    }
    if !target.current().is_empty() && !target.current().ends_with('\n') {
        text.pop();
    }
    Ok(text.trim_start_matches('\u{FEFF}').into())
}

/// A loss stands only if the child confirms it with a line that counts what is lost.
fn file_loss(target: &WorkingText, text: &str, made: Made) -> Option<FileLoss> {
    let loss = loss::of(target.current(), text, made)?;
    let confirmation = match &loss {
        // A repair may give up on a draft and start from the original again.
        Loss::Dropped { .. }
            if !target.original().is_empty() && loss::of(target.original(), text, made).is_none() =>
        {
            return None;
        }
        Loss::Abridged { has_dots: true, .. } if made == Made::Whole && !target.current().is_empty() => None,
        Loss::Abridged { lines, .. } | Loss::Dropped { lines, .. } => {
            Some(format!("DELETE {lines} LINES OF {}", target.name))
        }
        Loss::Undone => None,
    };
    Some(FileLoss { name: target.name.clone(), loss, confirmation })
}
