//! Asking for the rest of an answer that a token limit cut, and joining the two.
//!
//! The model is asked to begin by repeating the answer's last words. That shows exactly where its text belongs,
//! blank space included. Models also ignore this, add a greeting, reopen a code fence or start again.

use once_cell::sync::Lazy;
use regex::Regex;

use crate::gateway::{Message, Role, request_size};
use crate::text::{regex, units};

/// About the most that a request holds beyond the conversation and the answer.
pub const OVERHEAD: usize = 250;
/// A shorter overlap could be chance.
const MIN_OVERLAP_BYTES: usize = 8;
const MAX_ANCHOR_BYTES: usize = 120;
/// With less of its own text than this, a model cannot tell where it was.
const MIN_TAIL_UNITS: usize = 200;
/// A reply that begins with this much of the answer has started again.
const RESTART_BYTES: usize = 48;
const OMISSION: &str = "[…]";

/// A first line such as "Sure!", "Continuing where I left off:" or "好的，继续：".
static GREETING: Lazy<Regex> = Lazy::new(|| {
    let assent = "(Sure|Certainly|Of course|Okay|好的)[,.!，。！ ]*";
    let subject = "([Cc]ontinuing (from|where|with the)|[Hh]ere('s| is) the (rest|continuation))[^\n]{0,60}";
    let remark = format!("({subject}|[Cc]ontinu(ing|ed)|继续|接上文?)[:：.…)）*]*");
    regex(&format!("^[ \n]*[(（*]*({assent}({remark})?|{remark})\n+"))
});

#[derive(Debug, PartialEq, Eq)]
pub enum Join<'a> {
    /// The reply repeated the answer's end, and this follows it.
    After(&'a str),
    /// Nothing shows that this begins exactly where the answer stopped.
    Unconfirmed(&'a str),
    /// The reply started again from the beginning.
    Instead(&'a str),
}

/// `messages`, as much of the answer's end as fits, and the request to go on. `None` if too little fits.
pub fn request(messages: &[Message], answer: &str, limit: Option<usize>) -> Option<Vec<Message>> {
    let ask = format!(
        "Your reply was cut off. Write only the rest, with no remark. Begin by repeating exactly:\n{}",
        anchor(answer)
    );
    let with = |shown: &str| {
        [messages, &[Message::new(Role::Assistant, shown), Message::new(Role::User, &ask)]].concat()
    };
    let room = limit.unwrap_or(usize::MAX).checked_sub(request_size(&with("")))?;
    if units(answer) <= room {
        return Some(with(answer));
    }
    let mut left = room.checked_sub(units(OMISSION)).filter(|&left| left >= MIN_TAIL_UNITS)?;
    let mut start = answer.len();
    for (at, c) in answer.char_indices().rev() {
        let Some(rest) = left.checked_sub(c.len_utf16()) else { break };
        (start, left) = (at, rest);
    }
    Some(with(&format!("{OMISSION}{}", &answer[start..])))
}

pub fn join<'a>(answer: &str, reply: &'a str) -> Join<'a> {
    let bare = without_opening(answer, reply);
    if let Some(rest) = [reply, bare.trim_start()].into_iter().find_map(|reply| after_anchor(answer, reply)) {
        return Join::After(rest);
    }
    let start = &answer[..answer.floor_char_boundary(RESTART_BYTES)];
    if answer.len() > RESTART_BYTES && reply.starts_with(start) && !answer[start.len()..].contains(start) {
        return Join::Instead(reply);
    }
    Join::Unconfirmed(after_overlap(answer, bare).unwrap_or(bare))
}

/// The last words of `answer`: as few as stand nowhere else in it, if there are such.
fn anchor(answer: &str) -> &str {
    let answer = answer.trim_end();
    let window = &answer[answer.ceil_char_boundary(answer.len().saturating_sub(MAX_ANCHOR_BYTES))..];
    let mut endings = window.rmatch_indices([' ', '\n']).map(|(at, _)| window[at..].trim_start());
    let is_telling = |ending: &&str| ending.len() >= 2 * MIN_OVERLAP_BYTES && is_only_at_end(answer, ending);
    endings.find(is_telling).unwrap_or(window.trim_start())
}

fn is_only_at_end(text: &str, ending: &str) -> bool {
    text.find(ending) == Some(text.len() - ending.len())
}

/// What follows, if `reply` begins by repeating the end of `answer` from the anchor or earlier.
fn after_anchor<'a>(answer: &str, reply: &'a str) -> Option<&'a str> {
    let (words, anchor) = (answer.trim_end(), anchor(answer));
    let (repeated, mut rest) = reply.split_at(reply.find(anchor)? + anchor.len());
    for blank in answer[words.len()..].chars() {
        let Some(after) = rest.strip_prefix(blank) else { break };
        rest = after;
    }
    (words.ends_with(repeated) && is_only_at_end(words, anchor)).then_some(rest)
}

/// What follows, if `reply` seems to repeat less than the anchor, or to begin the unfinished line or word anew.
fn after_overlap<'a>(answer: &str, reply: &'a str) -> Option<&'a str> {
    let lengths = (MIN_OVERLAP_BYTES..=MAX_ANCHOR_BYTES).rev();
    let endings = lengths.filter_map(|length| answer.get(answer.len().checked_sub(length)?..));
    let line = answer.rsplit('\n').next().unwrap_or(answer);
    let word = line.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or(line);
    let mut endings =
        endings.chain([line, line.trim_start(), word]).filter(|ending| ending.trim().len() >= 3);
    let repeated = endings.find(|&ending| reply.starts_with(ending))?;
    (!is_pattern(answer, repeated)).then_some(&reply[repeated.len()..])
}

/// Whether `answer` ends by repeating itself, so that a reply which begins with `ending` may well be going on.
fn is_pattern(answer: &str, ending: &str) -> bool {
    let half = &ending[..ending.ceil_char_boundary(ending.len().div_ceil(2))];
    let is_doubled = answer[..answer.len() - ending.len()].ends_with(ending);
    is_doubled || ending.rfind(half) != Some(0) || !ending.contains(char::is_alphanumeric)
}

/// Without a greeting, and without a second opening of the code fence that `answer` stopped in.
fn without_opening<'a>(answer: &str, reply: &'a str) -> &'a str {
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let is_in_fence = answer.lines().filter(|line| is_fence(line)).count() % 2 == 1;
    let reply = GREETING.find(reply).map_or(reply, |greeting| &reply[greeting.end()..]);
    match reply.trim_start().split_once('\n') {
        Some((first, rest)) if is_in_fence && is_fence(first) => {
            // A bare fence may be the closing one.
            let names_language = !first.trim().trim_matches('`').is_empty();
            if names_language || after_anchor(answer, rest).or(after_overlap(answer, rest)).is_some() {
                rest
            } else {
                reply
            }
        }
        _ => reply,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    const CUT: &str = "Here is the file, with the parser as you described:\n```js\nfunction parse(text) {\n    return text.spl";
    const REST: &str = "it(',')\n}\n```\n";

    fn joined(answer: &str, reply: &str) -> String {
        match join(answer, reply) {
            Join::After(rest) | Join::Unconfirmed(rest) => format!("{answer}{rest}"),
            Join::Instead(whole) => whole.into(),
        }
    }

    #[test]
    fn the_habits_of_models_leave_neither_gap_nor_repeat() {
        let openings = [
            "",
            anchor(CUT),
            "spl",
            "    return text.spl",
            "```js\n",
            "```\nfunction parse(text) {\n    return text.spl",
            "Sure, here is the rest:\n\n```js\n    return text.spl",
            "好的，继续：\nreturn text.spl",
            CUT,
        ];
        for opening in openings {
            assert_eq!(joined(CUT, &format!("{opening}{REST}")), format!("{CUT}{REST}"), "{opening}");
        }
        let again = CUT.replace("text", "line") + REST;
        assert_eq!(joined(CUT, &again), again);
    }

    #[test]
    fn what_only_looks_like_a_repeat_is_kept() {
        let cases = [
            ("```js\nif (a) {\n  if (b) {\n}\n", "}\n```"),
            ("```js\nrun()\n", "```\nThat is all."),
            ("await step(next)\nawait step(next)\n", "await step(next)\ndone()"),
            ("  }\n  }\n    }\n  }\n", "    }\n  }\n"),
            ("hahahahahahahaha", "hahahahaha!"),
            ("The total is 10", "10 units."),
            ("| a |\n|---", "---|"),
            ("第一步完成。\n", "继续执行以下步骤：\n1. 测试"),
            ("It ends here.\n", "Surely not.\nNo."),
        ];
        for (answer, reply) in cases {
            assert_eq!(joined(answer, reply), format!("{answer}{reply}"));
        }
    }

    proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn a_model_that_does_as_asked_is_joined_exactly_wherever_it_was_cut(cut: Index) {
            let whole = format!("{CUT}{REST}{}", include_str!("../../../LICENSE"));
            let answer = &whole[..=cut.index(whole.len())];
            prop_assert_eq!(joined(answer, &format!("{}{}", anchor(answer), &whole[answer.trim_end().len()..])), whole);
        }

        #[test]
        fn a_request_keeps_the_task_and_the_limit(answer in "[a-z😀汉 \n]{1,900}", limit in 0..1_500_usize) {
            let task = [Message::new(Role::System, "persona"), Message::new(Role::User, "task")];
            match request(&task, &answer, Some(limit)) {
                Some(messages) => {
                    prop_assert!(request_size(&messages) <= limit && messages[..2] == task);
                    prop_assert!(answer.ends_with(messages[2].content.trim_start_matches(OMISSION)));
                }
                None => prop_assert!(limit < 500),
            }
        }
    }
}
