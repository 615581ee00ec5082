//! What the child is asked. Each request goes to a fresh child, so it carries all that is needed.

mod feedback;
mod format;
mod history;
mod show;

use std::sync::Arc;

pub use feedback::Feedback;
use feedback::original_name;
use history::History;
use show::Subject;

use super::reply;
use super::target::Target;
use super::working::WorkingText;
use crate::engine::budget::{Budget, too_large};
use crate::engine::need::{Asked, Question};
use crate::failure::{Failure, Result};
use crate::gateway::Message;
use crate::material::{Library, Lines, Query, Scope, Source, Task, View};
use crate::text::{count, units};

/// The least that is worth sending of targets that do not fit whole.
const MIN_VIEW: usize = 1_500;
/// Held back from the first round, so that a repair has room to say what went wrong.
const REPAIR_ROOM: usize = 1_200;
/// The most that is shown of the targets when the gateway has no limit.
const VIEW_WITHOUT_LIMIT: usize = 100_000;

pub struct Prompt {
    task: Task,
    history: History,
    budget: Budget,
    /// For each target, the lines that the caller named.
    ranges: Vec<Vec<Lines>>,
    pub targets: Vec<WorkingText>,
    pub feedback: Feedback,
    pub scope: Option<Arc<Scope>>,
    /// The most that one message has shown of the files.
    pub largest_view: usize,
}

impl Prompt {
    /// Refuses a task that leaves too little room for the targets or, with checks, for a repair.
    pub fn new(
        mut task: Task,
        earlier: Vec<Message>,
        targets: &[Target],
        budget: Budget,
        has_checks: bool,
        asked: &Asked,
    ) -> Result<Self> {
        let mut ranges = Vec::new();
        for target in targets {
            // A target that is also attached is shown once, and as the draft has it.
            let attached = task.material.attachments().filter(|file| file.name == target.name());
            let attached =
                attached.filter_map(|file| Some((file.first_line?, file.text.lines().count().max(1))));
            let attached = attached.map(|(first, length)| Lines { first, last: first + length - 1 });
            ranges.push(target.ranges.iter().copied().chain(attached).collect());
            task.material.detach(&target.place);
        }
        let secrets = task.material.secrets();
        let mut prompt = Self {
            history: History::new(earlier, secrets),
            targets: targets.iter().map(|target| target.working_text(secrets)).collect(),
            feedback: Feedback::default(),
            largest_view: 0,
            scope: None,
            task,
            budget,
            ranges,
        };
        let (fixed, whole) =
            (units(&prompt.opening()) + units(&prompt.closing()), whole_size(&prompt.subjects()));
        let on_asking = units(&prompt.closing_in_part(asked)).saturating_sub(units(&prompt.closing()));
        let least_view = whole.min(MIN_VIEW + on_asking);
        let reserve = if has_checks { REPAIR_ROOM } else { 0 };
        let Some(free) = budget.room().checked_sub(fixed + least_view + reserve) else {
            return Err(prompt.too_large(fixed + least_view + reserve, least_view, reserve));
        };
        prompt.history.fill((free / 4).max(free.saturating_sub(whole - least_view)).min(usize::MAX / 2));
        Ok(prompt)
    }

    /// What the child may ask to see: each target, and the original of one that it has changed.
    pub fn library(&self) -> Library {
        let drafts = self.targets.iter().map(|target| Source::new(&target.name, target.current()));
        let originals = self
            .targets
            .iter()
            .filter_map(|target| Some(Source::new(original_name(target)?, target.original())));
        Library { texts: drafts.chain(originals).collect(), scope: self.scope.clone() }
    }

    /// For the receipt.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.history.note().into_iter().chain(self.scope.as_ref().map(|scope| scope.note()))
    }

    /// The targets that have a text to show.
    fn subjects(&self) -> Vec<Subject> {
        let places = self.feedback.rejected.as_ref().map(|(_, fault)| fault.places()).unwrap_or_default();
        let subject = |(target, ranges): (&WorkingText, &Vec<Lines>)| {
            let urgent = places.iter().filter(|(name, _)| *name == target.name).map(|(_, lines)| *lines);
            Subject::new(target, ranges, urgent)
        };
        self.targets.iter().zip(&self.ranges).filter(|(target, _)| target.exists()).map(subject).collect()
    }

    fn opening(&self) -> String {
        let has_draft = self.targets.iter().any(|target| target.draft.is_some());
        let state = if has_draft { "with your draft applied. Build on this text" } else { "as they are now" };
        let new_files = self.targets.iter().filter(|target| !target.exists());
        let new_files: String =
            new_files.flat_map(|target| ["\n\n### ", &target.name, "\n(a new file)"]).collect();
        format!("{}{}\n\nThe files to write, {state}:{new_files}", self.history.words(), self.task.message())
    }

    /// For a child that sees its targets whole.
    fn closing(&self) -> String {
        format::instructions(&self.targets, true)
    }

    /// For one that does not.
    fn closing_in_part(&self, asked: &Asked) -> String {
        let large = self.targets.iter().filter(|target| !format::is_small(target));
        let lengths: Vec<_> = large
            .map(|target| format!("{} has {}.", target.name, count(target.current().lines().count(), "line")))
            .collect();
        let has_draft = self.targets.iter().any(|target| original_name(target).is_some());
        let originals = if has_draft { " PATH.orig is a file as it was before your draft." } else { "" };
        format!(
            "{}\n\nNot all is shown. {} Edit only lines that you see; edits sent with a need block are kept. What you \
             ask for may displace what is shown.{originals}{}",
            format::instructions(&self.targets, false),
            lengths.join(" "),
            asked.words()
        )
    }

    fn too_large(&self, message: usize, view: usize, reserve: usize) -> Failure {
        let mut shares = self.task.shares();
        shares.extend([
            ("the child's last answer".into(), units(self.history.newest_answer())),
            ("the least that can be shown of `write_to`".into(), view),
            ("room for a failed check's output".into(), reserve),
            ("the persona".into(), self.budget.size("")),
        ]);
        shares.retain(|(_, size)| *size > 0);
        let advice = "A draft cannot be split: attach less in `files`, or shorten `prompt`.";
        too_large(self.budget.size("") + message, self.budget.limit().unwrap_or_default(), shares, advice)
    }
}

fn whole_size(subjects: &[Subject]) -> usize {
    let mut view = View::plain(usize::MAX);
    show::whole(&mut view, subjects);
    usize::MAX - view.left()
}

impl Question for Prompt {
    fn message(&mut self, asked: &Asked) -> Result<String> {
        let (opening, mut closing, subjects) = (self.opening(), self.closing(), self.subjects());
        let fixed = units(&opening) + units(&closing);
        let room =
            self.budget.limit().map_or(VIEW_WITHOUT_LIMIT, |_| self.budget.room().saturating_sub(fixed));
        let whole = whole_size(&subjects);
        let feedback = self.feedback.words(&self.targets, room, room.saturating_sub(whole));
        let room = room.saturating_sub(units(&feedback));

        let mut view = View::plain(room);
        let for_scope = if self.scope.is_some() { room / 4 } else { 0 };
        if whole <= room - for_scope {
            show::whole(&mut view, &subjects);
            if (asked.has_asked() || self.scope.is_some()) && view.note(asked.words().trim_start()) {
                asked.serve(&mut view);
            }
        } else {
            let room = room + units(&closing);
            closing = self.closing_in_part(asked);
            view = View::plain(room.saturating_sub(units(&closing)));
            let query = Query::new(&format!("{}\n{}", self.task.prompt, self.history.newest_answer()));
            view.within(view.left().saturating_sub(for_scope), |view| {
                show::in_part(view, &subjects, asked, &query);
            });
        }
        if let Some(scope) = &self.scope {
            let names: Vec<_> = self.targets.iter().map(|target| target.name.as_str()).collect();
            view.note(&format!("Change only {}. The other files are for reading.", names.join(", ")));
            scope.fill(&mut view, &names);
        }
        for target in &mut self.targets {
            target.shown =
                view.lines_of(&target.name).iter().map(|lines| lines.first - 1..lines.last).collect();
        }
        let view = view.to_string();
        self.largest_view = self.largest_view.max(units(&view));
        let message = format!("{opening}{view}{feedback}{closing}");
        match units(&message) {
            size if size > self.budget.room() => Err(self.too_large(size, 0, units(&feedback))),
            _ => Ok(message),
        }
    }

    fn is_answered_by(&self, reply: &str) -> bool {
        reply::has_changes(reply, &self.targets)
    }
}
