//! Messages that take their language, and their names for things, from whoever reads them.
//!
//! The sentences are in `locales/`. What only a model or a terminal ever shows may stay a plain English string.

mod locales;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    En,
    Zh,
}

/// Where a message is read, which decides what a fix may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reader {
    /// Knows the tool's parameters and the settings' names.
    Model,
    /// Knows the program's flags and the settings' names.
    Terminal,
    /// Sees the card's labels and buttons.
    Card(Language),
    /// Is in a conversation, and has `/tabbit` and the card nearby.
    Command(Language),
}

/// Any number of sentences. `Display` words them for a model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Message { id: &'static str, values: Vec<(&'static str, Value)> },
    Verbatim(String),
}

/// What fills a place in a message. It is never read as a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Gets separators, and chooses a plural. Pass ids and codes as text.
    Number(usize),
    Words(Words),
}

/// `say!("no-gateway", url)` or `say!("no-gateway", url = address)`: a message from `locales/`.
macro_rules! say {
    ($id:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::words::Words::message($id, vec![$((stringify!($name), say!(@ $name $($value)?).into())),*])
    };
    (@ $name:ident) => { $name };
    (@ $name:ident $value:expr) => { $value };
}
pub(crate) use say;

impl Words {
    pub fn message(id: &'static str, values: Vec<(&'static str, Value)>) -> Self {
        Self(vec![Piece::Message { id, values }])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds sentences, with whatever space the language puts between them.
    pub fn then(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }

    /// The sentences that these began with, without what was added on the way.
    pub fn opening(&self) -> Self {
        let mut first = self.0.first().cloned();
        for words in first.iter_mut().flat_map(Piece::inner_words) {
            *words = words.opening();
        }
        Self(first.into_iter().collect())
    }

    /// Without the sentences that are only in English, which are those meant for a model.
    pub fn translated(&self) -> Self {
        let is_kept = |piece: &&Piece| matches!(piece, Piece::Message { id, .. } if !locales::is_advice(id));
        Self(self.0.iter().filter(is_kept).cloned().collect())
    }

    /// Changes all the text that is not from `locales/`.
    pub fn edit(&mut self, change: &impl Fn(&str) -> String) {
        for piece in &mut self.0 {
            if let Piece::Verbatim(text) = piece {
                *text = change(text);
            }
            piece.inner_words().for_each(|words| words.edit(change));
        }
    }

    pub fn to(&self, reader: Reader) -> String {
        let mut text = String::new();
        for piece in &self.0 {
            let next = match piece {
                Piece::Message { id, values } => &locales::format(id, values, reader),
                Piece::Verbatim(text) => text,
            };
            // Chinese punctuation brings its own space.
            let is_apart = text.ends_with(['\n', '。', '？']) || next.starts_with('\n');
            if !text.is_empty() && !is_apart {
                text.push(' ');
            }
            text.push_str(next);
        }
        text
    }

    pub fn for_card(&self) -> Phrase {
        self.phrase(Reader::Card)
    }

    pub fn phrase(&self, reader: fn(Language) -> Reader) -> Phrase {
        Phrase { en: self.to(reader(Language::En)), zh: self.to(reader(Language::Zh)) }
    }
}

impl Piece {
    fn inner_words(&mut self) -> impl Iterator<Item = &mut Words> {
        let values = match self {
            Self::Message { values, .. } => &mut values[..],
            Self::Verbatim(_) => &mut [],
        };
        values.iter_mut().filter_map(|(_, value)| match value {
            Value::Words(words) => Some(words),
            Value::Number(_) => None,
        })
    }
}

/// A text in every language, so that the page can switch without asking again.
#[derive(Debug, Serialize, Deserialize)]
pub struct Phrase {
    en: String,
    zh: String,
}

impl Language {
    /// English, unless `tag` names a language that we have.
    pub fn of(tag: &str) -> Self {
        if tag.starts_with("zh") { Self::Zh } else { Self::En }
    }
}

impl Reader {
    fn language(self) -> Language {
        match self {
            Self::Model | Self::Terminal => Language::En,
            Self::Card(language) | Self::Command(language) => language,
        }
    }
}

impl fmt::Display for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to(Reader::Model))
    }
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self((!text.is_empty()).then_some(Piece::Verbatim(text)).into_iter().collect())
    }
}

impl From<&str> for Words {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Words {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&Path> for Words {
    fn from(path: &Path) -> Self {
        path.display().to_string().into()
    }
}

impl<T: Into<Words>> From<Option<T>> for Words {
    fn from(words: Option<T>) -> Self {
        words.map(Into::into).unwrap_or_default()
    }
}

impl<T: Into<Words>> From<T> for Value {
    fn from(words: T) -> Self {
        Self::Words(words.into())
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Number(number)
    }
}

/// In milliseconds, as the settings are.
impl From<Duration> for Value {
    fn from(time: Duration) -> Self {
        Self::Number(time.as_millis().try_into().unwrap_or(usize::MAX))
    }
}
