//! Fits a child's history and its new message into one request.

use serde::Deserialize;

use super::budget::too_large;
use crate::failure::{Kind, Result};
use crate::gateway::{Message, Role, request_size};
use crate::text::{count, units};

/// Stands in for a reply, since some chat templates insist that the roles alternate.
const NO_REPLY: &str = "[That request failed.]";

/// One event from the child's log.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Entry {
    Asked(Incoming),
    Answered { text: String },
    Ended { code: Option<String> },
}

#[derive(Clone, Debug, Deserialize)]
pub struct Incoming {
    pub source: String,
    pub text: String,
    /// How many images or other blocks that are not text came with it.
    #[serde(default)]
    pub attachments: usize,
}

impl Entry {
    /// What the gateway refused for its size would be refused again with every follow-up.
    fn is_refusal(&self) -> bool {
        matches!(self, Self::Ended { code: Some(code) } if code == Kind::TooLarge.code())
    }
}

impl Incoming {
    pub fn is_from_caller(&self) -> bool {
        is_callers(&self.source)
    }
}

/// Whether a caller writes messages of this source. All others are DSH adding context.
pub fn is_callers(source: &str) -> bool {
    matches!(source, "user" | "coordinator" | "agent-message")
}

/// What the caller wrote, among the messages that one step takes in.
pub fn callers_message(incoming: &[Incoming]) -> String {
    let texts: Vec<_> =
        incoming.iter().filter(|one| one.is_from_caller()).map(|one| one.text.as_str()).collect();
    texts.join("\n\n")
}

#[derive(Debug)]
pub struct Fitted {
    pub messages: Vec<Message>,
    /// In words.
    pub left_out: Vec<String>,
}

struct Exchange {
    question: Message,
    answer: Option<Message>,
}

impl Exchange {
    fn messages(&self) -> [Message; 2] {
        [
            self.question.clone(),
            self.answer.clone().unwrap_or_else(|| Message::new(Role::Assistant, NO_REPLY)),
        ]
    }

    fn size(&self) -> usize {
        self.messages().iter().map(Message::size).sum()
    }
}

/// Keeps the persona, the first task and as many of the newest whole exchanges as fit.
pub fn fit(persona: &str, history: Vec<Entry>, message: &str, limit: Option<usize>) -> Result<Fitted> {
    let (system, latest) = (Message::new(Role::System, persona), Message::new(Role::User, message));
    let limit = limit.unwrap_or(usize::MAX);
    let fixed = request_size(&[system.clone(), latest.clone()]);
    // Said once, since this message may be a "try again" that refers to it.
    let refused = matches!(&history[..], [.., Entry::Asked(_), last] if last.is_refusal());
    let exchanges = exchanges(history);
    let request = |middle: Vec<Message>, omission: Option<String>| Fitted {
        messages: [vec![system], middle, vec![latest]].concat(),
        left_out: omission.into_iter().chain(refused.then(|| "the refused message".into())).collect(),
    };
    if fixed + exchanges.iter().map(Exchange::size).sum::<usize>() <= limit {
        return Ok(request(exchanges.iter().flat_map(Exchange::messages).collect(), None));
    }

    let mut shares = vec![("this message".into(), units(message)), ("the persona".into(), units(persona))];
    let Some((first, later)) = exchanges.split_first().filter(|_| fixed <= limit) else {
        return Err(too_large(fixed, limit, shares, "Send less."));
    };
    let least = fixed + first.question.size() + gap(later.len()).size();
    let Some(mut room) = limit.checked_sub(least) else {
        // A task that was never answered must not block its own second try.
        if exchanges.iter().all(|exchange| exchange.answer.is_none()) {
            return Ok(request(Vec::new(), Some(count(exchanges.len(), "unanswered message"))));
        }
        shares.push(("the first task, which every follow-up carries".into(), units(&first.question.content)));
        return Err(too_large(least, limit, shares, "Send less, or start a new delegation."));
    };
    let fits = |exchange: &&Exchange| room.checked_sub(exchange.size()).map(|left| room = left).is_some();
    let dropped = later.len() - later.iter().rev().take_while(fits).count();
    let kept = later[dropped..].iter().flat_map(Exchange::messages);
    let middle = [first.question.clone(), gap(dropped)].into_iter().chain(kept).collect();
    Ok(request(middle, Some(omission(dropped))))
}

fn exchanges(history: Vec<Entry>) -> Vec<Exchange> {
    let mut exchanges = Vec::new();
    let mut open = Vec::new();
    for entry in history {
        let answer = match entry {
            Entry::Asked(message) => {
                open.extend(Some(message).filter(Incoming::is_from_caller));
                continue;
            }
            _ if entry.is_refusal() => {
                open.clear();
                continue;
            }
            Entry::Ended { .. } => None,
            Entry::Answered { text } => Some(text).filter(|text| !text.is_empty()),
        };
        if !open.is_empty() {
            let question = Message::new(Role::User, callers_message(&std::mem::take(&mut open)));
            exchanges
                .push(Exchange { question, answer: answer.map(|text| Message::new(Role::Assistant, text)) });
        }
    }
    exchanges
}

fn omission(dropped: usize) -> String {
    match dropped {
        0 => "the first answer".into(),
        _ => format!("the first answer and {}", count(dropped, "later exchange")),
    }
}

fn gap(dropped: usize) -> Message {
    Message::new(Role::Assistant, format!("[Left out to fit the input limit: {}.]", omission(dropped)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn asked(source: &str, text: &str) -> Entry {
        Entry::Asked(Incoming { source: source.into(), text: text.into(), attachments: 0 })
    }

    fn answered(question: &str, answer: &str) -> Vec<Entry> {
        vec![asked("user", question), Entry::Answered { text: answer.into() }, Entry::Ended { code: None }]
    }

    fn failed(question: &str, kind: Kind) -> Vec<Entry> {
        vec![asked("user", question), Entry::Ended { code: Some(kind.code().into()) }]
    }

    fn texts(history: &[Vec<Entry>], message: &str, limit: usize) -> Vec<String> {
        let fitted = fit("p", history.concat(), message, Some(limit)).unwrap();
        fitted.messages.into_iter().skip(1).map(|message| message.content).collect()
    }

    #[test]
    fn the_first_task_and_the_newest_exchanges_stay() {
        let long = "x".repeat(200);
        let history = [answered("task", &long), answered("old", &long), answered("new", "yes")];
        let gap = "[Left out to fit the input limit: the first answer and 1 later exchange.]";
        assert_eq!(texts(&history, "now", 300), ["task", gap, "new", "yes", "now"]);
    }

    #[test]
    fn a_failed_message_can_be_retried_and_a_refused_one_is_forgotten() {
        let history = [failed("task", Kind::NoAnswer), failed("huge", Kind::TooLarge)];
        assert_eq!(texts(&history, "try again", 300), ["task", NO_REPLY, "try again"]);
        assert_eq!(fit("p", history.concat(), "try again", None).unwrap().left_out, ["the refused message"]);

        let long = "x".repeat(200);
        assert_eq!(texts(&[failed(&long, Kind::NoAnswer)], &long, 300), [long]);
    }

    #[test]
    fn context_that_dsh_logged_is_not_history() {
        let history = [vec![asked("working-directory", "/secret")], answered("task", "yes")];
        assert_eq!(texts(&history, "now", 300), ["task", "yes", "now"]);
    }

    #[test]
    fn a_follow_up_that_cannot_carry_the_first_task_is_refused() {
        let long = "x".repeat(200);
        let refusal = fit("p", answered(&long, "yes"), &long, Some(300)).unwrap_err();
        assert!(refusal.message.contains("the first task, which every follow-up carries (200)"), "{refusal}");
    }

    proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn what_fits_is_whole_ordered_and_within_the_limit(
            turns in prop::collection::vec((".{1,40}", ".{1,40}"), 1..14),
            message in ".{1,40}",
            limit in 50..900_usize,
        ) {
            let history = turns.iter().flat_map(|(question, answer)| answered(question, answer)).collect();
            let Ok(Fitted { messages, left_out }) = fit("p", history, &message, Some(limit)) else { return Ok(()) };
            let sent: Vec<_> = messages.iter().map(|message| &message.content).collect();
            let mut whole: Vec<_> = turns.iter().flat_map(|(question, answer)| [question, answer]).collect();
            whole.push(&message);

            prop_assert!(request_size(&messages) <= limit);
            prop_assert_eq!(sent[1], whole[0]);
            prop_assert!(whole.ends_with(&sent[3..]) && sent.len() % 2 == 0);
            prop_assert_eq!(left_out.is_empty(), sent[1..] == whole);
        }
    }
}
