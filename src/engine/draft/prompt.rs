//! What the child is asked. Each round is one message that needs no memory of the round before.

use super::check::FailedRound;
use super::target::Target;
use crate::engine::budget::{Budget, too_large};
use crate::engine::shell::output::ends;
use crate::failure::Result;
use crate::material::{Attachment, Task};
use crate::text::units;

/// Held back from the first round, so that a repair has room to say what went wrong.
const REPAIR_ROOM: usize = 1_200;
const MIN_OUTPUT: usize = 200;
const MAX_OUTPUT: usize = 6_000;

pub struct Prompt {
    pub task: Task,
    pub budget: Budget,
}

impl Prompt {
    /// The first message, unless it is too large or, for a draft with checks, its repair would be.
    pub fn first(&self, targets: &[Target], checked: bool) -> Result<String> {
        let message = self.compose(targets, None, "");
        let size = self.budget.size(&message) + if checked { REPAIR_ROOM } else { 0 };
        match self.budget.limit() {
            Some(limit) if size > limit => {
                let mut shares = self.task.shares();
                shares.extend(
                    targets.iter().filter_map(|target| Some((target.name().into(), units(&target.plain()?)))),
                );
                shares.extend(checked.then(|| ("room for a failed check's output".into(), REPAIR_ROOM)));
                shares.push(("the persona".into(), self.budget.size("")));
                let advice = "A draft cannot be split: name fewer files in `write_to` and `files`, or edit this one yourself.";
                Err(too_large(size, limit, shares, advice))
            }
            _ => Ok(message),
        }
    }

    /// The message after a setback, with as much of the output as fits. `None` if too little does.
    pub fn repair(
        &self,
        targets: &[Target],
        latest: Option<&[String]>,
        setback: &FailedRound,
    ) -> Option<String> {
        let cause = format!("\n\n{}", setback.cause);
        let streams = setback.output.each_ref().map(String::as_str);
        let mut room = MAX_OUTPUT;
        while room >= MIN_OUTPUT {
            let output = ends(streams, room);
            let framed =
                if output.is_empty() { String::new() } else { Attachment::whole("Output", &output).framed() };
            let message = self.compose(targets, latest, &format!("{cause}{framed}"));
            match units(&message).saturating_sub(self.budget.room()) {
                0 => return Some(message),
                excess => room = units(&output).saturating_sub(excess),
            }
        }
        None
    }

    fn compose(&self, targets: &[Target], latest: Option<&[String]>, feedback: &str) -> String {
        let shown: String = (targets.iter().enumerate())
            .map(|(at, target)| match latest.map(|texts| texts[at].clone()).or_else(|| target.plain()) {
                Some(text) => Attachment::whole(target.name(), text).framed(),
                None => format!("\n\n### {}\n(a new file)", target.name()),
            })
            .collect();
        let state = if latest.is_some() { "your latest draft of them" } else { "as they are now" };
        format!(
            "{}\n\nThe files to write, {state}:{shown}{feedback}\n\nReply with the whole new text of each file to write: \
             its ### heading, then one code block, fenced with more backticks than any in it. Abridge nothing, and add \
             no other code block.",
            self.task.message()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::material::Material;
    use crate::text::seeded;

    proptest::proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_draft_that_is_admitted_can_be_repaired_within_the_limit(
            size in 0..2_000usize,
            line in "[a😀]{1,9}`{0,9}\n",
            lines in 0..2_000usize,
        ) {
            let task = Task { prompt: "Fix it.".into(), material: Material::default() };
            let prompt = Prompt { task, budget: Budget::new(Some(3_000), "persona") };
            let latest = ["x".repeat(size)];
            let targets = [Target::sample("a", Some(&latest[0]))];
            let output = [line.repeat(lines) + "last words", line.repeat(lines)];
            let setback = FailedRound { cause: "c".repeat(301), output, ..FailedRound::default() };
            let repair = prompt.repair(&targets, Some(&latest), &setback);
            assert!(repair.is_some() || prompt.first(&targets, true).is_err());
            assert!(repair.is_none_or(|message| prompt.budget.size(&message) <= 3_000 && message.contains("last words")));
        }
    }
}
