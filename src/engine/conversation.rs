//! Fits a child's history and its new message into one request.

use super::budget::too_large;
use crate::failure::Result;
use crate::gateway::{Message, Role, request_size};
use crate::material::{frames, without_numbers};
use crate::text::{count, one_line, units};

/// Stands in for a reply, since some chat templates insist that the roles alternate.
const NO_REPLY: &str = "[That request failed.]";

/// How many characters name the attachments that were left out.
const MAX_TITLES: usize = 120;

/// One earlier turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    pub question: String,
    pub reply: Reply,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Answered(String),
    /// The question stays, so that "try again" works.
    Failed,
    /// The question is left out, since it would be refused again with every follow-up.
    TooLarge,
}

#[derive(Debug)]
pub struct Fitted {
    pub messages: Vec<Message>,
    /// In words.
    pub left_out: Vec<String>,
}

impl Exchange {
    pub fn messages(&self) -> [Message; 2] {
        let reply = match &self.reply {
            Reply::Answered(text) => text,
            Reply::Failed | Reply::TooLarge => NO_REPLY,
        };
        [Message::new(Role::User, &self.question), Message::new(Role::Assistant, reply)]
    }

    fn size(&self) -> usize {
        self.messages().iter().map(Message::size).sum()
    }
}

/// Old attachments go first. If that is not enough, it keeps the persona, the first task and as many of the
/// newest whole exchanges as fit. The message's line numbers go last.
pub fn fit(persona: &str, history: &[Exchange], message: &str, limit: Option<usize>) -> Result<Fitted> {
    fit_history(persona, history, message, limit)
        .or_else(|_| fit_history(persona, history, &without_numbers(message), limit))
}

fn fit_history(persona: &str, history: &[Exchange], message: &str, limit: Option<usize>) -> Result<Fitted> {
    let (system, latest) = (Message::new(Role::System, persona), Message::new(Role::User, message));
    let limit = limit.unwrap_or(usize::MAX);
    let fixed = request_size(&[system.clone(), latest.clone()]);
    // Said once, since this message may be a "try again" that refers to it.
    let refused = history.last().is_some_and(|last| last.reply == Reply::TooLarge);
    let mut exchanges: Vec<_> =
        history.iter().filter(|exchange| exchange.reply != Reply::TooLarge).cloned().collect();
    let shed = shed_attachments(&mut exchanges, limit.saturating_sub(fixed));
    let request = |middle: Vec<Message>, omission: Option<String>| Fitted {
        messages: [vec![system], middle, vec![latest]].concat(),
        left_out: shed
            .into_iter()
            .chain(omission)
            .chain(refused.then(|| "the refused message".into()))
            .collect(),
    };
    if fixed + exchanges.iter().map(Exchange::size).sum::<usize>() <= limit {
        return Ok(request(exchanges.iter().flat_map(Exchange::messages).collect(), None));
    }

    let mut shares = vec![("this message".into(), units(message)), ("the persona".into(), units(persona))];
    let Some((first, later)) = exchanges.split_first().filter(|_| fixed <= limit) else {
        return Err(too_large(fixed, limit, shares, "Send less."));
    };
    let task = Message::new(Role::User, &first.question);
    let least = fixed + task.size() + gap(later.len()).size();
    let Some(mut room) = limit.checked_sub(least) else {
        // A task that was never answered must not block its own second try.
        if exchanges.iter().all(|exchange| exchange.reply == Reply::Failed) {
            return Ok(request(Vec::new(), Some(count(exchanges.len(), "unanswered message"))));
        }
        shares.push(("the first task, which every follow-up carries".into(), units(&first.question)));
        return Err(too_large(least, limit, shares, "Send less, or start a new delegation."));
    };
    let mut dropped = later.len();
    while dropped > 0 && later[dropped - 1].size() <= room {
        dropped -= 1;
        room -= later[dropped].size();
    }
    let kept = later[dropped..].iter().flat_map(Exchange::messages);
    Ok(request([task, gap(dropped)].into_iter().chain(kept).collect(), Some(omission(dropped))))
}

/// Takes attachments out of the questions until all fit in `room`, keeping the newest that do. Returns their titles.
fn shed_attachments(exchanges: &mut [Exchange], room: usize) -> Option<String> {
    let size: usize = exchanges.iter().map(Exchange::size).sum();
    if size <= room {
        return None;
    }
    // What each question would come to with a remark in place of all its attachments.
    let savings = |exchange: &Exchange| {
        let (bare, _) = without_attachments(&exchange.question, |_| false);
        units(&exchange.question).saturating_sub(units(&bare))
    };
    let mut spare = room.saturating_sub(size - exchanges.iter().map(savings).sum::<usize>());
    let mut titles = Vec::new();
    for exchange in exchanges.iter_mut().rev().filter(|exchange| savings(exchange) > 0) {
        let keeps = |size| spare.checked_sub(size).map(|left| spare = left).is_some();
        let (question, shed) = without_attachments(&exchange.question, keeps);
        exchange.question = question;
        titles.splice(..0, shed);
    }
    (!titles.is_empty()).then(|| one_line(&titles.join(", "), MAX_TITLES))
}

/// The question with only the attachments whose size it `keeps`, and the titles of the others.
fn without_attachments(question: &str, mut keeps: impl FnMut(usize) -> bool) -> (String, Vec<String>) {
    let (mut kept, mut titles, mut from) = (String::new(), Vec::new(), 0);
    for frame in frames(question) {
        if !keeps(units(&question[frame.span.clone()])) {
            kept += &question[from..frame.span.start];
            titles.push(frame.title.to_owned());
            from = frame.span.end;
        }
    }
    kept += &question[from..];
    if !titles.is_empty() {
        kept.extend(["\n\n", &left_out(&one_line(&titles.join(", "), MAX_TITLES))]);
    }
    (kept, titles)
}

fn left_out(what: &str) -> String {
    format!("[Left out to fit the input limit: {what}.]")
}

fn omission(dropped: usize) -> String {
    match dropped {
        0 => "the first answer".into(),
        _ => format!("the first answer and {}", count(dropped, "later exchange")),
    }
}

fn gap(dropped: usize) -> Message {
    Message::new(Role::Assistant, left_out(&omission(dropped)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::material::Attachment;

    fn answered(question: &str, answer: &str) -> Exchange {
        Exchange { question: question.into(), reply: Reply::Answered(answer.into()) }
    }

    fn unanswered(question: &str, reply: Reply) -> Exchange {
        Exchange { question: question.into(), reply }
    }

    fn texts(history: &[Exchange], message: &str, limit: usize) -> Vec<String> {
        let fitted = fit("p", history, message, Some(limit)).unwrap();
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
    fn the_oldest_attachments_go_before_any_words() {
        let with = |words: &str, name| words.to_owned() + &Attachment::whole(name, "x".repeat(300)).framed();
        let history =
            [answered(&with("task", "a"), "1"), answered("decision", "2"), answered(&with("more", "b"), "3")];
        let bare = "task\n\n[Left out to fit the input limit: a.]";
        assert_eq!(texts(&history, "now", 600), [bare, "1", "decision", "2", &with("more", "b"), "3", "now"]);
        assert_eq!(fit("p", &history, "now", Some(300)).unwrap().left_out, ["a, b"]);
    }

    #[test]
    fn a_follow_up_loses_its_line_numbers_rather_than_be_refused() {
        let plain = Attachment { first_line: Some(100), ..Attachment::whole("a", "1|x\n".repeat(30)) };
        let numbered = Attachment { numbered: true, ..plain.clone() }.framed();
        assert_eq!(texts(&[answered("task", "1")], &numbered, 400)[2], numbered);
        assert_eq!(texts(&[answered("task", "1")], &numbered, 250)[2], plain.framed());
    }

    #[test]
    fn a_failed_message_can_be_retried_and_a_refused_one_is_forgotten() {
        let history = [unanswered("task", Reply::Failed), unanswered("huge", Reply::TooLarge)];
        assert_eq!(texts(&history, "try again", 300), ["task", NO_REPLY, "try again"]);
        assert_eq!(fit("p", &history, "try again", None).unwrap().left_out, ["the refused message"]);

        let long = "x".repeat(200);
        assert_eq!(texts(&[unanswered(&long, Reply::Failed)], &long, 300), [long]);
    }

    #[test]
    fn a_follow_up_that_cannot_carry_the_first_task_is_refused() {
        let long = "x".repeat(200);
        let refusal = fit("p", &[answered(&long, "yes")], &long, Some(300)).unwrap_err();
        assert!(
            refusal.message.to_string().contains("the first task, which every follow-up carries (200)"),
            "{refusal}"
        );
    }

    proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn what_fits_is_whole_ordered_and_within_the_limit(
            turns in prop::collection::vec((".{1,40}", ".{1,40}"), 1..14),
            message in ".{1,40}",
            limit in 50..900_usize,
        ) {
            let history: Vec<_> = turns.iter().map(|(question, answer)| answered(question, answer)).collect();
            let Ok(Fitted { messages, left_out }) = fit("p", &history, &message, Some(limit)) else {
                // The persona, the framing and the remark about a gap come to less than 140.
                prop_assert!(units(&turns[0].0) + units(&message) + 140 > limit, "it was refused, though it fits");
                return Ok(());
            };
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
