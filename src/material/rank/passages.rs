//! Cutting texts into passages at their headings, and ranking those.

use std::sync::Arc;

use super::Query;
use crate::material::{Lines, Source};

const MIN_LINES: usize = 6;
const MAX_LINES: usize = 30;

pub struct Passage {
    pub source: Arc<Source>,
    pub lines: Lines,
    pub score: f32,
}

/// Best first. Those that share no word with the prompt are left out.
pub fn best_passages(query: &Query, sources: &[Arc<Source>]) -> Vec<Passage> {
    let mut counter = query.counter();
    let mut pieces = Vec::new();
    for source in sources {
        pieces
            .extend(cut(source).into_iter().map(|lines| (source, lines, counter.count(source.slice(lines)))));
    }
    let worth = query.worth(pieces.iter().map(|(_, _, counts)| counts));
    let mut passages: Vec<_> = (pieces.iter())
        .map(|(source, lines, counts)| Passage {
            source: Arc::clone(source),
            lines: *lines,
            score: worth.score(counts),
        })
        .filter(|passage| passage.score > 0.0)
        .collect();
    passages.sort_by(|a, b| b.score.total_cmp(&a.score));
    passages
}

/// Every line is in one passage.
fn cut(source: &Source) -> Vec<Lines> {
    let end = source.line_count() + 1;
    let mut passages = Vec::new();
    let mut first = 1;
    for next in source.headings().iter().map(|heading| heading.block.first).chain([end]) {
        let count = next - first;
        if count >= MIN_LINES || next == end {
            let pieces = count.div_ceil(MAX_LINES);
            let start = |piece| first + count * piece / pieces;
            passages
                .extend((0..pieces).map(|piece| Lines { first: start(piece), last: start(piece + 1) - 1 }));
            first = next;
        }
    }
    passages
}
