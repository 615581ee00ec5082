//! The notices that a parent reads about its background work.

use super::reports::Work;
use crate::engine::answer::Answer;
use crate::failure::{Failure, Kind, Result};
use crate::text::{one_line, quote};

/// DSH's own cap on a notice's summary.
const MAX_SUMMARY_CHARS: usize = 120;
/// The context lists this many delegations and counts the rest.
const MAX_LISTED: usize = 6;
const RESUME: &str = "To resume it, send \"Continue\" with its id as `subagent_id`.";

pub fn heading(work: &Work, label: &str, ending: &str) -> String {
    match work {
        Work::Child(id) => format!("Background subagent {id} ({label}) {ending}."),
        Work::Job(id) => format!("Job {id} ({label}) {ending}."),
    }
}

/// How a turn ended, and the rest of its report.
pub fn turn(outcome: &Result<Answer>) -> (&'static str, String) {
    match outcome {
        Ok(answer) => ("finished", format!("{}\n\n{}", quote(&answer.text), answer.receipt)),
        Err(failure) if failure.kind == Kind::Cancelled => {
            ("was stopped before it finished", format!("Error: {}", failure.clone().or_help(RESUME)))
        }
        Err(failure) => ("failed before it finished", format!("Error: {failure}")),
    }
}

/// `Check speed failed: The gateway …`
pub fn for_user(label: &str, failure: Option<&Failure>) -> String {
    match failure {
        None => format!("{label} finished"),
        Some(failure) if failure.kind == Kind::Cancelled => format!("{label} was stopped"),
        Some(failure) => one_line(&format!("{label} failed: {}", failure.message), MAX_SUMMARY_CHARS - 1),
    }
}

pub fn interrupted(work: &Work, label: &str) -> String {
    let advice = match work {
        Work::Child(_) => RESUME,
        Work::Job(_) => "The job is gone. To resume it, make the same call again.",
    };
    format!("{}\n{advice}", heading(work, label, "was interrupted by a restart"))
}

pub fn line(work: &Work, label: &str, status: &str) -> String {
    let (Work::Child(id) | Work::Job(id)) = work;
    format!("- {id} ({label}): {status}")
}

/// `None` if the parent has been shown all that it would list.
pub fn summary(mut lines: Vec<String>, shown: &str) -> Option<String> {
    lines.dedup();
    let (listed, rest) = lines.split_at(lines.len().min(MAX_LISTED));
    let more = if rest.is_empty() { String::new() } else { format!("\n- and {} more", rest.len()) };
    let is_news = listed.iter().any(|line| !shown.contains(line));
    is_news.then(|| format!("Open delegations:\n{}{more}", listed.join("\n")))
}
