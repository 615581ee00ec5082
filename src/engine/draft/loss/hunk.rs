//! Each place where two texts differ: which lines vanished there, and what came in their stead.

use std::collections::HashSet;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::line::{Form, Line, Parts, lines};
use super::words::{Bag, size, words};

#[derive(Default)]
pub struct Hunk<'a> {
    /// Old lines that were not edited, moved or commented out.
    pub vanished: Vec<Parts<'a>>,
    /// How many of the old text's two outermost lines are among them.
    pub ends_lost: usize,
    /// Those that say something new: not old comments reworded, nor code commented out.
    pub remarks: Vec<Remark<'a>>,
    /// The number of lines of new code.
    pub new_code: usize,
}

pub struct Remark<'a> {
    pub line: &'a str,
    pub parts: Parts<'a>,
    /// One line that is about no code: none follows it, or none that shares a word with it.
    pub stands_apart: bool,
}

/// One of the two texts.
struct Side<'a> {
    lines: Vec<Line<'a>>,
    /// For each line, whether the other text has it less often. If not, it has at most moved.
    is_own: Vec<bool>,
}

pub fn hunks<'a>(old: &'a str, new: &'a str) -> Vec<Hunk<'a>> {
    let (old, new) = (lines(old), lines(new));
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|line| line.text));
    input.update_after(new.iter().map(|line| line.text));
    let [in_old, in_new] = [&input.before, &input.after].map(|tokens| {
        let mut times = vec![0_u32; input.interner.num_tokens() as usize];
        for token in tokens {
            times[token.0 as usize] += 1;
        }
        move |token: &imara_diff::Token| times[token.0 as usize]
    });

    let mut places: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for hunk in Diff::compute(Algorithm::Myers, &input).hunks() {
        let [removed, added] =
            [hunk.before, hunk.after].map(|lines| lines.start as usize..lines.end as usize);
        match places.last_mut() {
            // A line such as `return null` may be common to both texts by chance.
            Some(last) if input.before[last.0.end..removed.start].iter().all(|line| in_old(line) > 1) => {
                (last.0.end, last.1.end) = (removed.end, added.end);
            }
            _ => places.push((removed, added)),
        }
    }
    let old =
        Side { lines: old, is_own: input.before.iter().map(|line| in_old(line) > in_new(line)).collect() };
    let new =
        Side { lines: new, is_own: input.after.iter().map(|line| in_new(line) > in_old(line)).collect() };
    places.into_iter().map(|(removed, added)| Hunk::new(&old, removed, &new, added)).collect()
}

impl<'a> Hunk<'a> {
    fn new(old: &Side<'a>, removed: Range<usize>, new: &Side<'a>, added: Range<usize>) -> Self {
        let mut hunk = Self::default();
        let mut added_words = Bag::of(new.texts(added.clone()));
        let mut had_ellipsis = false;
        for (at, line) in old.own(removed.clone()) {
            if added_words.take(line.text) {
                had_ellipsis |= line.parts().form == Form::Ellipsis;
            } else {
                hunk.vanished.push(line.parts());
                hunk.ends_lost += usize::from(at == 0 || at + 1 == old.lines.len());
            }
        }

        let mut removed_words = Bag::of(old.texts(removed.clone()));
        let wording: Vec<_> = old.texts(removed).flat_map(words).collect();
        let phrases: HashSet<_> = wording.windows(1).chain(wording.windows(2)).collect();
        for (at, line) in new.own(added.clone()) {
            let parts = line.parts();
            hunk.new_code += usize::from(!removed_words.take(parts.code));
            let is_new = match parts.form {
                Form::Code => false,
                Form::Ellipsis => !had_ellipsis,
                Form::Comment | Form::Prose => !echoes(parts.remark, &phrases),
            };
            if is_new {
                let stands_apart = parts.code.is_empty() && new.stands_apart(at, added.end);
                hunk.remarks.push(Remark { line: line.text, parts, stands_apart });
            }
        }
        hunk
    }
}

/// Whether half of a remark is made of these phrases.
fn echoes(remark: &str, phrases: &HashSet<&[&str]>) -> bool {
    let words: Vec<_> = words(remark).collect();
    let known = words.windows(words.len().clamp(1, 2)).filter(|phrase| phrases.contains(phrase));
    known.count() * 2 >= words.len()
}

impl<'a> Side<'a> {
    /// How far below a comment its subject is looked for.
    const REACH: usize = 12;

    fn texts(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        self.lines[range].iter().map(|line| line.text)
    }

    fn own(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &Line<'a>)> {
        range.filter(|at| self.is_own[*at]).map(|at| (at, &self.lines[at]))
    }

    fn stands_apart(&self, at: usize, hunk_end: usize) -> bool {
        let line = &self.lines[at];
        let continues = |above: usize| {
            let above_line = &self.lines[above];
            self.is_own[above] && !above_line.ends_paragraph && size(above_line.parts().code) == 0
        };
        // A docstring is about the code above it.
        if at.checked_sub(1).is_some_and(continues) || line.text.starts_with(r#"""""#) {
            return false;
        }
        if line.ends_paragraph || at + 1 == hunk_end {
            return true;
        }
        let below = self.texts(at + 1..hunk_end).take(Self::REACH).collect::<String>().to_lowercase();
        let names_subject =
            words(line.text).any(|word| word.len() > 3 && below.contains(&word.to_lowercase()));
        self.lines[at + 1].parts().form == Form::Code && !names_subject
    }
}
