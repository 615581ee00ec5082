//! Writing a draft into the workspace: every file or none, never over someone else's change, and never for good.

mod history;
mod journal;
mod ledger;

use base64::prelude::{BASE64_STANDARD, Engine};
use journal::Journal;
pub use ledger::{Ledger, Lock, settle_abandoned, settle_ours};

use super::exchange::Exchange;
use super::file::TargetFile;
use super::folders;
use crate::engine::shell::{Shell, Tools, output};
use crate::failure::{Failure, Kind, Result};
use crate::material::Workspace;
use crate::words::say;

/// Returns the line that says how to undo it, if anything changed.
pub async fn land(
    workspace: &Workspace,
    files: &[TargetFile],
    texts: &[Vec<u8>],
    lock: Lock,
    tools: &Tools<'_>,
) -> Result<Option<String>> {
    let changes: Vec<_> =
        files.iter().zip(texts).filter(|(file, text)| file.before.as_ref() != Some(text)).collect();
    if changes.is_empty() {
        return Ok(None);
    }
    let journal = Journal::prepare(workspace, &changes).map_err(|error| folders::state_failure(&error))?;
    lock.begin(&journal).map_err(|error| folders::state_failure(&error))?;
    let mut written = Ok(());
    for (file, text) in changes {
        written = write(workspace, file, text, tools).await;
        if written.is_err() {
            break;
        }
    }
    if let Err(failure) = written {
        // A write that failed or was cancelled may have happened all the same.
        if let Err(error) = journal.revert() {
            let stuck = Failure::new(Kind::Host, failure.message)
                .and(format!("Taking back the earlier writes failed too: {error}."));
            return Err(stuck.help(journal.undo_line(tools.shell().ok())));
        }
        lock.end();
        return Err(failure);
    }
    lock.end();
    history::prune();
    Ok(Some(journal.undo_line(tools.shell().ok())))
}

/// DSH's `read` and `write` take only UTF-8.
pub fn needs_shell(file: &TargetFile) -> bool {
    file.before.as_ref().is_some_and(|before| str::from_utf8(before).is_err())
}

async fn write(workspace: &Workspace, file: &TargetFile, text: &[u8], tools: &Tools<'_>) -> Result<()> {
    let path = &file.place.path;
    let naming_it = |failure: Failure| match failure.kind {
        Kind::Host => failure.within(say!("writing", name = &file.place.name)),
        _ => failure,
    };
    match str::from_utf8(text) {
        Ok(text) if !needs_shell(file) => {
            // In this order no edit can slip through: we notice one made before the read, and DSH one made after it.
            tools.observe(path).await?;
            file.ensure_untouched()?;
            tools.write(path, text).await.map_err(naming_it)
        }
        _ => write_with_shell(workspace, file, text, tools).await.map_err(naming_it),
    }
}

async fn write_with_shell(
    workspace: &Workspace,
    file: &TargetFile,
    text: &[u8],
    tools: &Tools<'_>,
) -> Result<()> {
    let shell = tools.shell()?;
    let exchange = Exchange::open(workspace, tools).await?;
    let encoded = exchange.put("encoded", &BASE64_STANDARD.encode(text), tools).await?;
    // The copy is made for the sake of its mode.
    let steps = match shell {
        Shell::Bash => {
            r#"cp -p "$file" "$new" && base64 --decode < "$encoded" > "$new" && mv -f "$new" "$file""#
        }
        Shell::PowerShell => {
            "$ErrorActionPreference = 'Stop'\n[IO.File]::Copy($file, $new)\n\
             [IO.File]::WriteAllBytes($new, [Convert]::FromBase64String([IO.File]::ReadAllText($encoded)))\n\
             [IO.File]::Replace($new, $file, [NullString]::Value)"
        }
    };
    let variables = [("file", &file.place.path), ("encoded", &encoded), ("new", &exchange.path("new"))];
    let command = variables.map(|(name, path)| shell.assign(name, path)).concat() + steps;
    file.ensure_untouched()?;
    let result = tools.run("Write a file of a Tabbit draft", &command, workspace.root()).await?;
    if result.passed() {
        return Ok(());
    }
    Err(Failure::new(Kind::Host, format!("Your shell {result}: {}", output::tail(result.stderr.trim(), 300))))
}
