//! The lines that one request shows. Whatever is added, it stays within its room.

use std::fmt;
use std::sync::Arc;

use super::outline::outline;
use super::rank::{Query, rank_passages};
use super::{Lines, Source};
use crate::text::units;

pub struct View {
    left: usize,
    numbered: bool,
    /// In the order in which they were first shown.
    files: Vec<ShownFile>,
    notes: String,
}

struct ShownFile {
    source: Arc<Source>,
    outline: String,
    /// In order and apart, each with its framed size.
    passages: Vec<(Lines, usize)>,
}

impl View {
    /// For lines that the child will cite.
    pub fn numbered(room: usize) -> Self {
        Self { left: room, numbered: true, files: Vec::new(), notes: String::new() }
    }

    /// For lines that the child will copy.
    pub fn plain(room: usize) -> Self {
        Self { numbered: false, ..Self::numbered(room) }
    }

    pub fn left(&self) -> usize {
        self.left
    }

    /// Lets `fill` use at most `share` of the room that is left.
    pub fn within<T>(&mut self, share: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        let held_back = self.left.saturating_sub(share);
        self.left -= held_back;
        let outcome = fill(self);
        self.left = self.left.saturating_add(held_back);
        outcome
    }

    /// Shows all of these lines, or none if they do not fit. Lines that are already shown cost nothing.
    pub fn show(&mut self, source: &Arc<Source>, lines: Lines) -> bool {
        let lines = match source.clamp(lines) {
            Some(lines) => lines,
            None if source.text().is_empty() => Lines::one(1),
            None => return false,
        };
        let file = self.file(source.name());
        let passages = file.map_or(&[][..], |file| &file.passages);
        let touching: Vec<_> = passages.iter().filter(|(shown, _)| shown.touches(lines)).collect();
        if touching.iter().any(|(shown, _)| shown.covers(lines)) {
            return true;
        }
        let joined = touching.iter().fold(lines, |joined, (shown, _)| joined.joined(*shown));
        let is_whole = joined.count() >= source.line_count();
        let spare_outline = file.filter(|_| is_whole).map_or(0, |file| units(&file.outline));
        let freed = spare_outline + touching.iter().map(|(_, size)| size).sum::<usize>();
        let room = self.left.saturating_add(freed);
        // One unit takes at most three bytes, so most of what is too large need not be framed to know it.
        if source.slice(joined).len() / 3 > room {
            return false;
        }
        let size = units(&source.excerpt(joined, self.numbered).framed());
        if size > room {
            return false;
        }
        self.left = room - size;
        let file = self.file_mut(source);
        if is_whole {
            file.outline.clear();
        }
        file.passages.retain(|(shown, _)| !joined.covers(*shown));
        let at = file.passages.partition_point(|(shown, _)| *shown < joined);
        file.passages.insert(at, (joined, size));
        true
    }

    /// Shows as many of these lines as fit, from the first, and returns them.
    pub fn show_start(&mut self, source: &Arc<Source>, lines: Lines) -> Option<Lines> {
        let Lines { first, last } = source.clamp(lines)?;
        let (mut next, mut step) = (first, last - first + 1);
        while step > 0 {
            if next + step - 1 <= last && self.show(source, Lines { first, last: next + step - 1 }) {
                next += step;
            } else {
                step /= 2;
            }
        }
        (next > first).then(|| Lines { first, last: next - 1 })
    }

    /// Adds the text's outline in at most `max` units, unless it is shown whole or outlined already.
    pub fn outline(&mut self, source: &Arc<Source>, max: usize) -> bool {
        let is_outlined = self.file(source.name()).is_some_and(|file| !file.outline.is_empty());
        is_outlined || self.is_whole(source) || self.outline_of(source, Lines::ALL, max)
    }

    pub(super) fn outline_of(&mut self, source: &Arc<Source>, lines: Lines, max: usize) -> bool {
        let Some(outline) = outline(source, lines, max.min(self.left)) else { return false };
        if !self.file(source.name()).is_some_and(|file| file.outline.contains(&outline)) {
            self.left -= units(&outline);
            self.file_mut(source).outline += &outline;
        }
        true
    }

    /// Adds the passages that the query points to, best first, in at most `max` units.
    pub fn excerpts(&mut self, query: &Query, sources: &[Arc<Source>], max: usize) {
        let files: Vec<_> = sources.iter().map(|source| (Arc::clone(source), 1.0)).collect();
        self.within(max, |view| {
            for passage in rank_passages(query, &files) {
                view.show(&passage.source, passage.lines);
            }
        });
    }

    /// Adds a paragraph of our own after the files, if it fits.
    pub fn note(&mut self, words: &str) -> bool {
        let paragraph = format!("\n\n{words}");
        let Some(left) = self.left.checked_sub(units(&paragraph)) else { return false };
        self.left = left;
        self.notes += &paragraph;
        true
    }

    /// The lines of this text that are shown, in order. Its outline does not count.
    pub fn lines_of(&self, name: &str) -> Vec<Lines> {
        self.file(name).iter().flat_map(|file| &file.passages).map(|(lines, _)| *lines).collect()
    }

    pub fn is_whole(&self, source: &Source) -> bool {
        self.lines_of(source.name()).iter().any(|lines| lines.count() >= source.line_count())
    }

    fn file(&self, name: &str) -> Option<&ShownFile> {
        self.files.iter().find(|file| file.source.name() == name)
    }

    fn file_mut(&mut self, source: &Arc<Source>) -> &mut ShownFile {
        let at = self.files.iter().position(|file| file.source.name() == source.name());
        let at = at.unwrap_or_else(|| {
            self.files.push(ShownFile {
                source: source.clone(),
                outline: String::new(),
                passages: Vec::new(),
            });
            self.files.len() - 1
        });
        &mut self.files[at]
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ShownFile { source, outline, passages } in &self.files {
            f.write_str(outline)?;
            for (lines, _) in passages {
                f.write_str(&source.excerpt(*lines, self.numbered).framed())?;
            }
        }
        f.write_str(&self.notes)
    }
}
