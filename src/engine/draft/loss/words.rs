//! A text as the words in it, which survive reformatting, moving and commenting out.

use std::collections::HashMap;

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// How much a text says, in letters. A Chinese character, like any of three bytes, counts for two.
pub fn size(text: &str) -> usize {
    words(text).flat_map(str::chars).map(|letter| letter.len_utf8().div_ceil(2)).sum()
}

/// Words, each as often as it occurs.
#[derive(Default)]
pub struct Bag<'a>(HashMap<&'a str, usize>);

impl<'a> Bag<'a> {
    pub fn of(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut bag = Self::default();
        for word in texts.into_iter().flat_map(words) {
            *bag.0.entry(word).or_default() += 1;
        }
        bag
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|(word, times)| size(word) * times).sum()
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(self.0.iter().map(|(word, times)| (*word, times.saturating_sub(other.times(word)))).collect())
    }

    /// Takes out the words of `text` if two thirds of them are here, and says whether they were.
    pub fn take(&mut self, text: &str) -> bool {
        let found: usize = words(text).filter(|word| self.times(word) > 0).map(size).sum();
        if found * 3 < size(text) * 2 {
            return false;
        }
        for word in words(text) {
            if let Some(times) = self.0.get_mut(word) {
                *times = times.saturating_sub(1);
            }
        }
        true
    }

    fn times(&self, word: &str) -> usize {
        self.0.get(word).copied().unwrap_or(0)
    }
}
