//! Every place where some lines stand in a text, however their layout was mangled.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

/// A text, ready to be searched many times. Lines count from 0.
pub struct Index<'a> {
    pub text: &'a str,
    pub lines: Vec<&'a str>,
    ids: HashMap<Cow<'a, str>, u32>,
    /// For each line that is not blank: the id of its content, and its place in `lines`.
    contents: Vec<u32>,
    places: Vec<usize>,
}

/// For each line that was searched for, the line that it is. A blank one that the text lacks has an empty range.
pub type Alignment = Vec<Range<usize>>;

impl<'a> Index<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines: Vec<_> = text.split_terminator('\n').collect();
        let mut ids = HashMap::with_capacity(lines.len());
        let (mut contents, mut places) = (Vec::new(), Vec::new());
        for (at, line) in lines.iter().enumerate().filter(|(_, line)| !is_blank(line)) {
            let next_id = u32::try_from(ids.len()).unwrap_or(u32::MAX);
            contents.push(*ids.entry(content(line)).or_insert(next_id));
            places.push(at);
        }
        Self { text, lines, ids, contents, places }
    }

    /// Ignores indentation, spacing, blank lines and the shape of quotes and dashes.
    pub fn find<'s>(&'s self, search: &'s [String]) -> impl Iterator<Item = Alignment> + 's {
        let wanted: Option<Vec<_>> = filled(search).map(|line| self.id(line)).collect();
        let wanted = wanted.unwrap_or_default();
        let first = wanted.first().copied();
        let starts = self.contents.iter().enumerate().filter(move |(_, id)| Some(**id) == first);
        starts
            .filter(move |(start, _)| self.contents[*start..].starts_with(&wanted))
            .map(|(start, _)| self.align(search, start))
    }

    /// The line and the column of a byte of the text.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let start = |line: &str| line.as_ptr().addr() - self.text.as_ptr().addr();
        let at = self.lines.partition_point(|line| start(line) <= offset) - 1;
        (at, offset - start(self.lines[at]))
    }

    /// The first of these lines that is nowhere in the text.
    pub fn first_missing<'s>(&self, search: &'s [String]) -> Option<&'s str> {
        filled(search).find(|line| self.id(line).is_none())
    }

    /// The lines most like these, for a child that misquoted them.
    pub fn closest(&self, search: &[String]) -> Option<Range<usize>> {
        let start = self.most_shared(search).or_else(|| self.most_alike(search))?;
        let last = (start + filled(search).count()).min(self.places.len()) - 1;
        Some(self.places[start]..self.places[last] + 1)
    }

    /// Each line that the text has votes for the start that it implies. Lone brackets are everywhere, and have no say.
    fn most_shared(&self, search: &[String]) -> Option<usize> {
        let telling = filled(search).enumerate().filter(|(_, line)| line.trim().len() > 3);
        let known: HashMap<_, _> = telling
            .filter_map(|(offset, line)| Some((self.id(line)?, (offset, line.trim().len()))))
            .collect();
        let mut votes = vec![0; self.contents.len()];
        for (at, id) in self.contents.iter().enumerate() {
            if let Some((offset, weight)) = known.get(id) {
                votes[at.saturating_sub(*offset)] += weight;
            }
        }
        (0..votes.len()).rev().max_by_key(|start| votes[*start]).filter(|start| votes[*start] > 0)
    }

    fn most_alike(&self, search: &[String]) -> Option<usize> {
        let (offset, longest) = filled(search).enumerate().max_by_key(|(_, line)| line.trim().len())?;
        let longest: String = longest.chars().take(200).collect();
        let likeness = self.places.iter().map(|at| strsim::sorensen_dice(&longest, self.lines[*at]));
        let (at, best) = likeness.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        (best > 0.4).then_some(at.saturating_sub(offset))
    }

    fn id(&self, line: &str) -> Option<u32> {
        self.ids.get(content(line).as_ref()).copied()
    }

    fn align(&self, search: &[String], start: usize) -> Alignment {
        let is_blank_at = |at: usize| self.lines.get(at).is_some_and(|line| is_blank(line));
        let leading_blanks = search.iter().take_while(|line| is_blank(line)).count();
        let first = self.places[start];
        let mut next =
            first - (0..first).rev().take(leading_blanks).take_while(|at| is_blank_at(*at)).count();
        let mut places = self.places[start..].iter();
        let mut alignment = Vec::with_capacity(search.len());
        for line in search {
            let place =
                if is_blank(line) { is_blank_at(next).then_some(next) } else { places.next().copied() };
            let range = place.map_or(next..next, |at| at..at + 1);
            next = range.end;
            alignment.push(range);
        }
        alignment
    }
}

pub fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

pub fn filled(lines: &[String]) -> impl Iterator<Item = &str> {
    lines.iter().map(String::as_str).filter(|line| !is_blank(line))
}

/// What a line says, in the form that chat models tend to give it.
fn content(line: &str) -> Cow<'_, str> {
    let line = line.trim();
    if line.is_ascii() && !line.as_bytes().windows(2).any(|pair| matches!(pair, b"  " | [b'\t', _])) {
        return line.into();
    }
    let plain = |c| match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '‐'..='―' | '−' => '-',
        c => c,
    };
    line.split_whitespace().collect::<Vec<_>>().join(" ").chars().map(plain).collect::<String>().into()
}
