//! Packing texts into groups of a given size, cutting only those that fit in none.

use crate::material::{Attachment, fence_length};
use crate::text::units;

/// Keeps the order. Framed, each group takes at most `room` units. An error is a text whose name leaves no room.
pub fn pack<'a>(
    texts: impl IntoIterator<Item = &'a Attachment>,
    room: usize,
) -> Result<Vec<Vec<Attachment>>, &'a Attachment> {
    let mut groups: Vec<Vec<Attachment>> = Vec::new();
    let mut left = 0;
    for text in texts {
        let pieces =
            if units(&text.framed()) <= room { vec![text.clone()] } else { cut(text, room).ok_or(text)? };
        for piece in pieces {
            let size = units(&piece.framed());
            match groups.last_mut() {
                Some(group) if size <= left => group.push(piece),
                _ => {
                    groups.push(vec![piece]);
                    left = room;
                }
            }
            left -= size;
        }
    }
    Ok(groups)
}

fn cut(whole: &Attachment, room: usize) -> Option<Vec<Attachment>> {
    let piece = |line, text: &str| Attachment {
        name: whole.name.clone(),
        first_line: Some(line),
        text: text.into(),
        numbered: whole.numbered,
    };
    let mut line = whole.first_line.unwrap_or(1);
    // Two lines from the end of the text have the widest title that any piece can have.
    let widest_frame = units(&piece(line + whole.text.len(), "\n\n").framed());
    // A piece has room for at least its number and one character.
    let room = room.checked_sub(widest_frame).filter(|room| *room >= 24)?;
    let (mut pieces, mut rest) = (Vec::new(), whole.text.as_str());
    while !rest.is_empty() {
        let fitting = longest_fit(rest, whole.numbered.then_some(line), room);
        let end = if fitting.len() == rest.len() { rest.len() } else { best_end(fitting) };
        let text;
        (text, rest) = rest.split_at(end);
        pieces.push(piece(line, text));
        line += text.matches('\n').count();
    }
    Some(pieces)
}

/// The longest start of `text` that fits, counting its line numbers and the longer fence that its backticks
/// call for.
fn longest_fit(text: &str, mut number: Option<usize>, room: usize) -> &str {
    let (mut size, mut run, mut longest_run, mut starts_line) = (0, 0, 0, true);
    let overflow = text.find(|c: char| {
        if let Some(number) = number.as_mut().filter(|_| starts_line) {
            size += format!("{number}|").len();
            *number += 1;
        }
        starts_line = c == '\n';
        size += c.len_utf16();
        run = if c == '`' { run + 1 } else { 0 };
        longest_run = longest_run.max(run);
        size + 2 * (fence_length(longest_run) - fence_length(0)) > room
    });
    &text[..overflow.unwrap_or(text.len())]
}

/// Where to cut: before a top-level block, after a paragraph, after a line, after a word, or failing those at the end.
fn best_end(text: &str) -> usize {
    let (mut block, mut paragraph, mut line_end) = (None, None, None);
    let (mut offset, mut after_blank) = (0, false);
    for line in text.split_inclusive('\n') {
        // A better boundary is not worth a part that is a third empty.
        if after_blank && offset >= text.len() * 2 / 3 {
            paragraph = Some(offset);
            block = if line.starts_with(char::is_whitespace) { block } else { paragraph };
        }
        offset += line.len();
        after_blank = line.trim().is_empty();
        line_end = if line.ends_with('\n') { Some(offset) } else { line_end };
    }
    let word_end = || text.rfind([' ', '\r']).map(|space| space + 1).filter(|end| *end > text.len() / 2);
    block.or(paragraph).or(line_end).or_else(word_end).unwrap_or(text.len())
}
