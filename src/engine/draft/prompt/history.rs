//! The conversation that a draft carries out.

use crate::gateway::{Message, Role};
use crate::material::Attachment;
use crate::secrets::Filter;
use crate::text::{count, units};

const OPENING: &str = "Your conversation so far:";
const CLOSING: &str = "\n\nThe task now:\n";
const GAP: &str = "\n\n(Left out for lack of room.)";

#[derive(Default)]
pub struct History {
    /// Oldest first.
    turns: Vec<Turn>,
    newest_answer: Option<usize>,
}

struct Turn {
    message: Message,
    /// How much of it is sent, in bytes.
    kept: usize,
}

impl History {
    /// At first it holds only the newest answer, which is the design to apply and is never cut.
    pub fn new(messages: Vec<Message>, secrets: &Filter) -> Self {
        let spoken = messages.into_iter().filter(|message| message.role != Role::System);
        let masked =
            spoken.map(|message| Message::new(message.role, secrets.mask_uncounted(&message.content)));
        let mut turns: Vec<_> = masked.map(|message| Turn { message, kept: 0 }).collect();
        let newest_answer = turns.iter().rposition(|turn| turn.message.role == Role::Assistant);
        if let Some(at) = newest_answer {
            turns[at].kept = turns[at].message.content.len();
        }
        Self { turns, newest_answer }
    }

    pub fn newest_answer(&self) -> &str {
        self.newest_answer.map_or("", |at| &self.turns[at].message.content)
    }

    /// Takes in more, newest first: the caller's own words, then the earlier answers, then what was attached.
    pub fn fill(&mut self, mut room: usize) {
        let words = |turn: &Turn| turn.message.content.find("\n\n### ").unwrap_or(turn.message.content.len());
        for (role, is_whole) in [(Role::User, false), (Role::Assistant, true), (Role::User, true)] {
            for turn in self.turns.iter_mut().rev().filter(|turn| turn.message.role == role) {
                let (kept, size) = (turn.kept, units(&turn.framed()));
                turn.kept = if is_whole { turn.message.content.len() } else { words(turn) };
                match (room + size).checked_sub(units(&turn.framed()) + if kept == 0 { GAP.len() } else { 0 })
                {
                    Some(left) => room = left,
                    None => turn.kept = kept,
                }
            }
        }
    }

    /// What goes before the task.
    pub fn words(&self) -> String {
        if self.turns.is_empty() {
            return String::new();
        }
        let mut parts: Vec<_> =
            self.turns.iter().map(|turn| if turn.kept == 0 { GAP.into() } else { turn.framed() }).collect();
        parts.dedup_by(|part, above| part == GAP && above == GAP);
        format!("{OPENING}{}{CLOSING}", parts.concat())
    }

    /// For the receipt.
    pub fn note(&self) -> Option<String> {
        let cut = self.turns.iter().filter(|turn| turn.kept < turn.message.content.len()).count();
        (cut > 0).then(|| format!("{} left out or sent without attachments", count(cut, "earlier message")))
    }
}

impl Turn {
    fn framed(&self) -> String {
        let title = match self.message.role {
            _ if self.kept == 0 => return String::new(),
            Role::Assistant => "You answered",
            _ if self.kept < self.message.content.len() => "You were asked (attachments left out)",
            _ => "You were asked",
        };
        Attachment::whole(title, &self.message.content[..self.kept]).framed()
    }
}
