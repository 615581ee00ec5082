//! What a prompt is about, as weighted terms. A term is a word, or two that follow one another.

use rustc_hash::FxHashMap;

use super::mentions::Mentions;
use super::words::{Word, for_each_word, forms};

/// Common in questions and rare in code, so their rarity would make them look telling.
const FILLER: &str = "about after all also am an and any are as at be because been bug but by can could \
    currently did do does doesn don example expected fix following for from get gives had has have here how \
    however if in incorrect instead into is isn issue it its just like me more my no not of on one only or \
    other our out please same seems should so some than thanks that the their them then there these they think \
    this to too use used using very was we were what when where which while who why will with work works would \
    wrong you your";

/// An index into a query's weights.
pub(super) type Term = usize;

pub struct Query {
    pub(super) words: FxHashMap<Word, Term>,
    pub(super) pairs: FxHashMap<(Term, Term), Term>,
    pub(super) weights: Vec<f32>,
    pub(super) mentions: Mentions,
}

/// How the prompt uses a term.
#[derive(Clone, Copy, Default)]
struct Usage {
    times: f32,
    in_first_line: bool,
    as_code: bool,
    /// The weight of such a term when it is written as prose.
    base: f32,
}

impl Query {
    pub fn new(prompt: &str) -> Self {
        let (mut words, mut pairs) = (FxHashMap::default(), FxHashMap::default());
        let mut usages: Vec<Usage> = Vec::new();
        let add = |usages: &mut Vec<Usage>, base| {
            usages.push(Usage { base, ..Usage::default() });
            usages.len() - 1
        };
        for (at, line) in prompt.trim_start().lines().enumerate() {
            let mut previous: Option<Term> = None;
            for_each_word(line, |word, span| {
                let (before, text, after) = (&line[..span.start], &line[span.clone()], &line[span.end..]);
                let term = *words.entry(word).or_insert_with(|| add(&mut usages, base_weight(text)));
                for form in forms(text) {
                    words.entry(form).or_insert(term);
                }
                let is_joined = before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
                let as_code = is_joined
                    || before.ends_with(['.', '`'])
                    || after.starts_with(|c: char| c.is_ascii_alphanumeric() || "_(`".contains(c));
                usages[term].note(at == 0, as_code && text.is_ascii());
                if let Some(previous) = previous.replace(term) {
                    let base =
                        if text.is_ascii() { usages[previous].base.max(usages[term].base) } else { 1.0 };
                    let pair = *pairs.entry((previous, term)).or_insert_with(|| add(&mut usages, 0.7 * base));
                    usages[pair].note(at == 0, is_joined && text.is_ascii());
                }
            });
        }
        Self {
            words,
            pairs,
            weights: usages.iter().map(Usage::weight).collect(),
            mentions: Mentions::new(prompt),
        }
    }
}

/// Most Chinese words are two characters, so one by itself says as little as filler does.
fn base_weight(word: &str) -> f32 {
    let is_filler =
        word.chars().count() == 1 || FILLER.split(' ').any(|filler| filler.eq_ignore_ascii_case(word));
    if is_filler { 0.3 } else { 1.0 }
}

impl Usage {
    fn note(&mut self, in_first_line: bool, as_code: bool) {
        self.times += 1.0;
        self.in_first_line |= in_first_line;
        self.as_code |= as_code;
    }

    fn weight(&self) -> f32 {
        // The first line is usually the subject.
        let position = if self.in_first_line { 2.0 } else { 1.0 };
        let kind = if self.as_code { 1.5 } else { self.base };
        position * kind * self.times.powf(0.25)
    }
}
