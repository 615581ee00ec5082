//! What a repair is told of the rounds before it.

use crate::diff;
use crate::engine::draft::check::FailedRound;
use crate::engine::draft::reply::Fault;
use crate::engine::draft::working::WorkingText;
use crate::engine::shell::output::{ends, head};
use crate::material::Attachment;
use crate::text::units;

const MAX_PART: usize = 6_000;
/// A part with less room than this would be little more than its frame.
const MIN_PART: usize = 100;

/// The two are kept apart, so that an unusable reply does not erase what the checks said of the draft.
#[derive(Default)]
pub struct Feedback {
    /// Why the latest draft did not land.
    pub failed: Option<FailedRound>,
    /// The last reply, if it could not be used, and why.
    pub rejected: Option<(String, Fault)>,
}

/// The name under which a repair can ask for a target as it was.
pub fn original_name(target: &WorkingText) -> Option<String> {
    let original = target.original.as_ref()?;
    (target.current() != original).then(|| format!("{}.orig", target.name))
}

impl Feedback {
    /// Takes a part of `room`, or all of `spare`, which the targets have no use for. Only its sentences can exceed that.
    pub fn words(&self, targets: &[WorkingText], room: usize, mut spare: usize) -> String {
        let mut part = |title: &str, share: usize, cut: &dyn Fn(usize) -> String| {
            let framed = framed_within(title, share.max(spare).min(MAX_PART), cut);
            spare = spare.saturating_sub(units(&framed));
            framed
        };
        let (mut changes, mut check, mut reply) = (String::new(), String::new(), String::new());
        if let Some(FailedRound { cause, output, .. }) = &self.failed {
            let output = part("Output", room / 3, &|room| ends(output.each_ref().map(String::as_str), room));
            check = format!("\n\n{cause}{output}");
        }
        let originals: Vec<_> = targets.iter().filter_map(original_name).collect();
        if !originals.is_empty() {
            let edited = targets.iter().filter(|target| original_name(target).is_some());
            let files: Vec<_> =
                edited.map(|target| (target.name.as_str(), target.original(), target.current())).collect();
            changes =
                part("What your draft has changed so far", room / 6, &|room| diff::abridged(&files, room));
        }
        if let Some((text, fault)) = &self.rejected {
            let text = part("Your last reply", room / 5, &|room| head(text, room));
            let advice = fault.advice().map(|advice| format!(" {advice}")).unwrap_or_default();
            reply = format!(
                "{text}\n\nYour last reply could not be used, so none of it was applied. {fault}{advice}"
            );
        }
        changes + &check + &reply
    }
}

/// Frames what `cut` makes of a text, so that both fit in `room`.
fn framed_within(title: &str, room: usize, cut: &dyn Fn(usize) -> String) -> String {
    let mut inner = room;
    while inner >= MIN_PART {
        let text = cut(inner);
        let framed = Attachment::whole(title, &text).framed();
        match units(&framed).saturating_sub(room) {
            _ if text.is_empty() => break,
            0 => return framed,
            excess => inner = inner.min(units(&text)).saturating_sub(excess),
        }
    }
    String::new()
}
