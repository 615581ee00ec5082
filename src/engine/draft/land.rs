//! Writing a draft into the workspace: every file or none, and never over someone else's change.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::target::Target;
use super::tools::Tools;
use crate::failure::{Failure, Kind, Result};

/// DSH's own guard against stale writes is per session, so it cannot keep one session's drafts apart.
static LANDING: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The sole right, within this process, to land these targets.
struct Reservation<'a>(&'a [Target]);

impl<'a> Reservation<'a> {
    fn new(targets: &'a [Target]) -> Result<Self> {
        let mut landing = LANDING.lock();
        if let Some(busy) = targets.iter().find(|target| landing.contains(&target.place.path)) {
            return Err(changed(busy));
        }
        landing.extend(targets.iter().map(|target| target.place.path.clone()));
        Ok(Self(targets))
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        LANDING.lock().retain(|path| !self.0.iter().any(|target| target.place.path == *path));
    }
}

pub fn ensure_untouched(targets: &[Target]) -> Result<()> {
    targets
        .iter()
        .find(|target| !target.holds(target.original.as_deref()))
        .map_or(Ok(()), |target| Err(changed(target)))
}

pub async fn land(targets: &[Target], texts: &[String], root: &Path, tools: &Tools<'_>) -> Result<()> {
    let _reservation = Reservation::new(targets)?;
    ensure_untouched(targets)?;
    let edits: Vec<_> =
        targets.iter().zip(texts).filter(|(target, text)| target.original.as_ref() != Some(text)).collect();
    for (at, (target, text)) in edits.iter().enumerate() {
        let Err(failure) = replace(target, target.original.as_deref(), text, tools).await else { continue };
        let mut stuck = Vec::new();
        // A write that was cancelled may have happened all the same.
        for (target, text) in edits[..=at].iter().rev().filter(|(target, text)| target.holds(Some(text))) {
            if undo(target, text, root, &tools.unstoppable()).await.is_err() {
                stuck.push(target.name());
            }
        }
        if stuck.is_empty() {
            return Err(failure);
        }
        let message = format!(
            "{} Undoing it failed too, so the draft remains in {}.",
            failure.message,
            stuck.join(", ")
        );
        return Err(
            Failure::new(Kind::Host, message).help("Restore those files, or finish the change yourself.")
        );
    }
    Ok(())
}

async fn replace(target: &Target, expected: Option<&str>, text: &str, tools: &Tools<'_>) -> Result<()> {
    // In this order no edit can slip through: we notice one made before the read, and DSH one made after it.
    tools.observe(&target.place.path).await?;
    if !target.holds(expected) {
        return Err(changed(target));
    }
    tools
        .write(&target.place.path, text)
        .await
        .map_err(|failure| failure.within(format!("Writing {}", target.name())))
}

async fn undo(target: &Target, written: &str, root: &Path, tools: &Tools<'_>) -> Result<()> {
    if let Some(original) = &target.original {
        return replace(target, Some(written), original, tools).await;
    }
    let command = tools.shell()?.remove(std::slice::from_ref(&target.place.path), &target.new_folders);
    tools.chore("Undo a Tabbit draft", &command, root).await
}

fn changed(target: &Target) -> Failure {
    Failure::new(
        Kind::Usage,
        format!("{} changed while the draft was being written, so nothing landed.", target.name()),
    )
    .help("Call again to draft from the new text.")
}
