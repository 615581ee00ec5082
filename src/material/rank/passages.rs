//! Cutting texts into passages at their headings, and ranking those.

use std::sync::Arc;

use rayon::prelude::*;

use super::bm25::{Counter, Counts, Scorer};
use super::query::Query;
use crate::material::outline::Heading;
use crate::material::syntax::comment_lines;
use crate::material::{Lines, Source};

/// Shorter definitions are taken together.
const MIN_LINES: usize = 6;
const MAX_LINES: usize = 24;
/// A comment this long is a passage of its own, so that the code beside it can be shown without it.
const LONG_COMMENT: usize = 8;
/// No request has room for more.
const MAX_PASSAGES: usize = 400;
const USUAL_NAME_WORDS: f32 = 3.0;

pub struct Passage {
    pub source: Arc<Source>,
    pub lines: Lines,
    score: f32,
}

/// The lines from one heading to the next.
struct Section {
    /// Of the definitions that start in it.
    names: Counts,
    /// Of the definitions that hold it.
    outer_names: Counts,
    pieces: Vec<Piece>,
}

struct Piece {
    lines: Lines,
    text: Counts,
    is_mostly_comment: bool,
    is_mentioned: bool,
}

/// Best first. Each file comes with its own score. A file that shares no word with the prompt gives none.
pub fn rank_passages(query: &Query, files: &[(Arc<Source>, f32)]) -> Vec<Passage> {
    let cut: Vec<_> = files.par_iter().map(|(source, _)| sections(query, source)).collect();
    let all_texts = || cut.iter().flatten().flat_map(|section| &section.pieces).map(|piece| &piece.text);
    let in_text = Scorer::new(query, all_texts());
    let in_names = in_text.for_length(USUAL_NAME_WORDS);
    let best_text = all_texts().map(|text| in_text.score(text)).fold(0.0, f32::max);
    let best_file = files.iter().map(|(_, score)| *score).fold(0.0, f32::max);
    let mut passages = Vec::new();
    for ((source, file_score), sections) in files.iter().zip(&cut) {
        let start = passages.len();
        let mut has_match = false;
        for Section { names, outer_names, pieces } in sections {
            let own: Vec<_> = pieces.iter().map(|piece| in_text.score(&piece.text)).collect();
            let best_own = own.iter().copied().fold(0.0, f32::max);
            has_match |= best_own > 0.0 || pieces.iter().any(|piece| piece.is_mentioned);
            let shared =
                0.3 * best_own + in_names.score(names) + 0.7 * in_names.score(outer_names) + 0.1 * best_text;
            for (piece, own) in pieces.iter().zip(own) {
                let words = (0.7 * own + shared) * if piece.is_mostly_comment { 0.5 } else { 1.0 };
                let mention = if piece.is_mentioned { best_text.max(1.0) } else { 0.0 };
                let score = (words + mention) * (file_score / best_file).powf(1.5);
                passages.push(Passage { source: Arc::clone(source), lines: piece.lines, score });
            }
        }
        if !has_match {
            passages.truncate(start);
        }
        // A file's twentieth passage is a worse guess than its score says: the next file gets a turn.
        passages[start..].sort_by(|a, b| b.score.total_cmp(&a.score));
        for (passage, nth) in passages[start..].iter_mut().zip(0..u16::MAX) {
            passage.score /= 1.0 + f32::from(nth) / 20.0;
        }
    }
    passages.sort_by(|a, b| b.score.total_cmp(&a.score));
    passages.truncate(MAX_PASSAGES);
    passages
}

/// Every line with a word is in one piece of one section.
fn sections(query: &Query, source: &Source) -> Vec<Section> {
    let mut counter = Counter::new(query);
    let is_comment = comment_lines(source.text());
    let mentioned: Vec<_> = query.mentions.of(source.name()).flatten().collect();
    let end = source.line_count() + 1;
    let has_words = |lines: &Lines| source.slice(*lines).contains(char::is_alphanumeric);
    let mut sections = Vec::new();
    let (mut first, mut own, mut outer) = (1, Vec::<&Heading>::new(), Vec::<&Heading>::new());
    for heading in source.headings().iter().map(Some).chain([None]) {
        // The comment above a definition belongs to it.
        let comment_above =
            |line: usize| is_comment[first - 1..line - 1].iter().rev().take_while(|is| **is).count();
        let next = heading.map_or(end, |heading| heading.block.first - comment_above(heading.block.first));
        if next >= first + MIN_LINES || heading.is_none() {
            outer.retain(|heading| heading.block.last >= first);
            let piece = |lines: Lines| Piece {
                lines,
                text: counter.count([source.slice(lines)]),
                is_mostly_comment: is_comment[lines.first - 1..lines.last].iter().filter(|is| **is).count()
                    * 2
                    > lines.count(),
                is_mentioned: mentioned.iter().any(|line| lines.covers(Lines::one(*line))),
            };
            sections.push(Section {
                pieces: pieces(first, &is_comment[first - 1..next - 1])
                    .into_iter()
                    .filter(has_words)
                    .map(piece)
                    .collect(),
                names: counter.count(own.iter().map(|heading| heading.name(source))),
                outer_names: counter.count(outer.iter().map(|heading| heading.name(source))),
            });
            outer.append(&mut own);
            first = next;
        }
        own.extend(heading);
    }
    sections
}

/// Cuts the lines from `first` on, of which `is_comment` has one flag each: around long comments, and then evenly.
fn pieces(first: usize, is_comment: &[bool]) -> Vec<Lines> {
    let mut cuts = vec![first];
    let mut line = first;
    for run in is_comment.chunk_by(|a, b| a == b) {
        if run[0] && run.len() >= LONG_COMMENT {
            cuts.extend([line, line + run.len()]);
        }
        line += run.len();
    }
    cuts.push(line);
    let mut pieces = Vec::new();
    for pair in cuts.windows(2) {
        let length = pair[1] - pair[0];
        let count = length.div_ceil(MAX_LINES);
        let start = |nth| pair[0] + length * nth / count;
        pieces.extend((0..count).map(|nth| Lines { first: start(nth), last: start(nth + 1) - 1 }));
    }
    pieces
}
