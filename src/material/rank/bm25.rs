//! How well a text matches a query. Only the query's own terms are counted, so there is no index to build.

use super::query::{Query, Term};
use super::words::for_each_word;

/// How soon repeating a term stops adding to the score.
const SATURATION: f32 = 1.2;
/// How much a long text's counts are discounted.
const LENGTH_DISCOUNT: f32 = 0.65;

/// How often each term occurs in one text.
#[derive(Clone, Default)]
pub struct Counts {
    terms: Vec<(Term, f32)>,
    /// Of all words, terms or not.
    length: f32,
}

/// Counts the terms of one text after another.
pub struct Counter<'a> {
    pub query: &'a Query,
    /// All zero between texts.
    tally: Vec<f32>,
}

impl<'a> Counter<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, tally: vec![0.0; query.weights.len()] }
    }

    /// The pieces count as one text, but no pair spans two of them.
    pub fn count<'t>(&mut self, pieces: impl IntoIterator<Item = &'t str>) -> Counts {
        let Self { query, tally } = self;
        let (mut found, mut length) = (Vec::new(), 0.0);
        let mut add = |term: Term| {
            if tally[term] == 0.0 {
                found.push(term);
            }
            tally[term] += 1.0;
        };
        for piece in pieces {
            let mut previous = None;
            for_each_word(piece, |word, _| {
                length += 1.0;
                let Some(&term) = query.words.get(&word) else {
                    previous = None;
                    return;
                };
                add(term);
                if let Some(previous) = previous.replace(term)
                    && let Some(&pair) = query.pairs.get(&(previous, term))
                {
                    add(pair);
                }
            });
        }
        Counts { terms: found.iter().map(|&term| (term, std::mem::take(&mut tally[term]))).collect(), length }
    }
}

/// What each term is worth in one collection of texts: the fewer hold it, the more.
pub struct Scorer {
    worth: Vec<f32>,
    usual_length: f32,
}

impl Scorer {
    pub fn new<'a>(query: &Query, texts: impl Iterator<Item = &'a Counts>) -> Self {
        let mut holders = vec![0.0_f32; query.weights.len()];
        let (mut total, mut length) = (0.0, 0.0);
        for counts in texts.filter(|counts| counts.length > 0.0) {
            total += 1.0;
            length += counts.length;
            for (term, _) in &counts.terms {
                holders[*term] += 1.0;
            }
        }
        let rarity = |holders: f32| (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln();
        let worth = holders.iter().zip(&query.weights).map(|(holders, weight)| weight * rarity(*holders));
        Self { worth: worth.collect(), usual_length: (length / total).max(1.0) }
    }

    /// The same worth, for texts of another length.
    pub fn for_length(&self, usual_length: f32) -> Self {
        Self { worth: self.worth.clone(), usual_length }
    }

    pub fn score(&self, counts: &Counts) -> f32 {
        let damping = SATURATION * (1.0 + LENGTH_DISCOUNT * (counts.length / self.usual_length - 1.0));
        counts.terms.iter().map(|(term, count)| self.worth[*term] * count / (count + damping)).sum()
    }
}
