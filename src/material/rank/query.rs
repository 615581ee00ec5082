//! What a prompt is about, as weighted terms, and how well a text matches them (BM25).

use rustc_hash::FxHashMap;

use super::words::{Word, for_each_word, forms};

/// An index into a query's terms. A term is a word of the prompt, or two that follow one another.
type Term = usize;

#[derive(Default)]
pub struct Query {
    words: FxHashMap<Word, Term>,
    pairs: FxHashMap<(Term, Term), Term>,
    weights: Vec<f32>,
}

/// How often each term occurs in one text.
#[derive(Clone, Default)]
pub(super) struct Counts {
    terms: Vec<(Term, f32)>,
    /// Of all words, terms or not.
    length: f32,
}

/// Counts the terms of one text after another.
pub(super) struct Counter<'a> {
    query: &'a Query,
    tally: Vec<f32>,
}

impl Query {
    pub fn new(prompt: &str) -> Self {
        let mut query = Self::default();
        for (at, line) in prompt.trim_start().lines().enumerate() {
            // The first line is usually the subject.
            query.add_line(line, if at == 0 { 3.0 } else { 1.0 });
        }
        for weight in &mut query.weights {
            *weight = weight.sqrt();
        }
        query
    }

    fn add_line(&mut self, line: &str, emphasis: f32) {
        let Self { words, pairs, weights } = self;
        let new_term = |weights: &mut Vec<f32>| {
            weights.push(0.0);
            weights.len() - 1
        };
        let mut previous = None;
        for_each_word(line, |word, start, end| {
            let term = *words.entry(word).or_insert_with(|| new_term(weights));
            weights[term] += emphasis;
            for form in forms(&line[start..end]) {
                words.entry(form).or_insert(term);
            }
            if let Some(previous) = previous.replace(term) {
                let pair = *pairs.entry((previous, term)).or_insert_with(|| new_term(weights));
                weights[pair] += emphasis;
            }
        });
    }

    pub(super) fn counter(&self) -> Counter<'_> {
        Counter { query: self, tally: vec![0.0; self.weights.len()] }
    }

    /// What each term is worth among these texts: the fewer hold it, the more.
    pub(super) fn worth<'a>(&self, texts: impl Iterator<Item = &'a Counts>) -> Worth {
        let mut holders = vec![0.0_f32; self.weights.len()];
        let (mut total, mut length) = (0.0, 0.0);
        for counts in texts {
            total += 1.0;
            length += counts.length;
            for (term, _) in &counts.terms {
                holders[*term] += 1.0;
            }
        }
        let rarity = |holders: f32| (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln();
        let terms = holders.iter().zip(&self.weights).map(|(holders, weight)| weight * rarity(*holders));
        Worth { terms: terms.collect(), usual_length: (length / total).max(1.0) }
    }
}

impl Counter<'_> {
    pub fn count(&mut self, text: &str) -> Counts {
        let Self { query, tally } = self;
        let (mut found, mut length, mut previous) = (Vec::new(), 0.0, None);
        for_each_word(text, |word, _, _| {
            length += 1.0;
            let Some(&term) = query.words.get(&word) else {
                previous = None;
                return;
            };
            let mut add = |term: Term| {
                if tally[term] == 0.0 {
                    found.push(term);
                }
                tally[term] += 1.0;
            };
            add(term);
            if let Some(before) = previous
                && let Some(&pair) = query.pairs.get(&(before, term))
            {
                add(pair);
            }
            previous = Some(term);
        });
        Counts {
            terms: found.into_iter().map(|term| (term, std::mem::take(&mut tally[term]))).collect(),
            length,
        }
    }
}

pub(super) struct Worth {
    terms: Vec<f32>,
    usual_length: f32,
}

impl Worth {
    pub fn score(&self, counts: &Counts) -> f32 {
        let damping = 1.2 * (0.25 + 0.75 * counts.length / self.usual_length);
        counts.terms.iter().map(|(term, count)| self.terms[*term] * count / (count + damping)).sum()
    }
}
