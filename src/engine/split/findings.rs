//! The answers of a split's parts.

use once_cell::sync::Lazy;
use regex::Regex;

use super::Part;
use crate::engine::shell::output::head;
use crate::material::Attachment;
use crate::text::{regex, units};

/// What a part is asked to reply when it has nothing to say.
pub const NOTHING: &str = "NOTHING RELEVANT";
/// How much of the findings a failure carries to the caller.
const MAX_FOR_CALLER: usize = 16_000;

/// A whole reply that says so in other words. Any word beyond these may be a finding.
static SAYS_NOTHING: Lazy<Regex> = Lazy::new(|| {
    let pattern = r"(?ix)^[\s*`_\x22']*(?:
        (?:there\ is\ )?(?:nothing|none|no\ relevant|no\ findings)
        (?:[\s_](?:here|is|was|relevant|found|in|this|part|to|the|task|report|say|code|content|information|findings))*
        | (?:本部分|此部分|这部分)?(?:没有|无)相关(?:的)?(?:内容|信息|代码)
    )[\s*`_\x22'.!。]*$";
    regex(pattern)
});

/// `None` if the part had nothing to say.
pub fn of(part: &Part, answer: String) -> Option<Attachment> {
    (!SAYS_NOTHING.is_match(&answer))
        .then(|| Attachment::whole(format!("Answer from {}", part.label), answer))
}

/// All of the findings if they are short, and otherwise the start of each.
pub fn for_caller(findings: &[Attachment]) -> String {
    let fits = findings.iter().map(|finding| units(&finding.text)).sum::<usize>() <= MAX_FOR_CALLER;
    let each = if fits { usize::MAX } else { MAX_FOR_CALLER / findings.len() };
    let paragraphs: Vec<_> =
        findings.iter().map(|finding| format!("{}:\n{}", finding.name, head(&finding.text, each))).collect();
    paragraphs.join("\n\n")
}
