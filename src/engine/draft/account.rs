//! What the parent is told. It should not have to read the files, nor pay much to read this.

use super::change::{ChangedFile, Versions};
use super::check::{BLIND, FailedRound};
use super::prompt::Feedback;
use crate::diff;
use crate::engine::answer::Receipt;
use crate::engine::shell::output::{ends, head, tail};
use crate::failure::{Failure, Kind};
use crate::material::Attachment;
use crate::text::{count, figure, one_line, quote, units};
use crate::words::say;

/// With its receipt, an account then stays within 1,500 characters.
const MAX_ACCOUNT: usize = 1_350;
const MAX_REMARKS: usize = 300;
const MAX_LIST: usize = 300;
const MAX_OUTPUT: usize = 800;
const MIN_DETAIL: usize = 200;

/// `checks` has a line for each. `notes` are a few more lines of our own.
pub fn landed(
    files: &[Versions],
    mut checks: Vec<String>,
    notes: Vec<String>,
    rounds: usize,
    remarks: &str,
) -> String {
    let state = if checks.is_empty() { "unchecked" } else { "checked" };
    let headline = format!("Landed {}, {state}, in {}.", count(files.len(), "file"), count(rounds, "round"));
    if units(&checks.concat()) > MAX_LIST {
        checks.sort_by_key(|line| !line.ends_with(BLIND));
    }
    let summaries = files.iter().map(file_line).collect();
    let summary = [vec![headline], shortened(summaries, "more file"), shortened(checks, "more check"), notes]
        .concat()
        .join("\n");
    let remarks = childs_words(remarks);

    let texts: Vec<_> =
        files.iter().map(|file| (file.name, file.before.unwrap_or_default(), file.after.as_str())).collect();
    let room = MAX_ACCOUNT.saturating_sub(units(&summary) + units(&remarks) + units(&framed("Changes", " ")));
    summary + &framed("Changes", &diff::abridged(&texts, room)) + &remarks
}

/// The first lines of a list, and the number of the others.
fn shortened(mut lines: Vec<String>, noun: &str) -> Vec<String> {
    let mut size = 0;
    let fitting = lines.iter().take_while(|line| {
        size += units(line) + 1;
        size <= MAX_LIST
    });
    let others = lines.split_off(fitting.count().max(1).min(lines.len()));
    lines.extend((!others.is_empty()).then(|| format!("and {}", count(others.len(), noun))));
    lines
}

/// `src/a.rs +12 -3`
fn file_line(target: &Versions) -> String {
    match target.compare() {
        None => format!("{} unchanged", target.name),
        Some(ChangedFile { path, is_new: true, added, .. }) => format!("{path} +{added} (new)"),
        Some(ChangedFile { path, added, removed, .. }) => format!("{path} +{added} -{removed}"),
    }
}

pub fn gave_up(rounds: usize) -> Failure {
    Failure::new(Kind::NoAnswer, say!("gave-up", rounds))
        .help("Your files are untouched. Call again with more guidance in `prompt`, or finish it yourself.")
}

/// Adds what the rounds had come to when `failure` ended them.
pub fn failed(failure: Failure, feedback: &Feedback, remarks: &str, receipt: &Receipt) -> Failure {
    let opening = failure.message.to_string();
    let mut message = opening.clone();
    let rejected = feedback.rejected.as_ref().map(|(_, fault)| {
        let lead = if feedback.failed.is_some() { "\n" } else { " " };
        format!("{lead}The last reply could not be used. {}", head(&fault.to_string(), 400))
    });
    let ending = rejected.unwrap_or_default() + &childs_words(remarks);
    if let Some(round @ FailedRound { cause, output, .. }) = &feedback.failed {
        message = format!("{message} {cause}");
        let room = MAX_ACCOUNT.saturating_sub(units(&message) + units(&ending) + MIN_DETAIL);
        message += &framed(
            "Output",
            &ends(output.each_ref().map(String::as_str), room.clamp(MIN_DETAIL, MAX_OUTPUT)),
        );
        message += &round.left_out_line();
    }
    message += &ending;
    let cost = format!(
        "It took {} of {} characters in all.",
        count(receipt.requests, "request"),
        figure(receipt.total)
    );
    let details = message[opening.len()..].trim_start_matches(' ');
    match receipt.requests {
        0 => failure,
        _ if message.contains('\n') => failure.and(format!("{details}\n{cost}")),
        _ => failure.and(details).and_help(cost),
    }
}

fn framed(title: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { Attachment::whole(title, text).framed()[1..].into() }
}

fn childs_words(remarks: &str) -> String {
    match one_line(remarks, usize::MAX) {
        words if words.is_empty() => words,
        // A model leads up to its change and warns after it, so the end matters most.
        words => format!("\nThe child says:\n{}", quote(&tail(&words, MAX_REMARKS))),
    }
}
