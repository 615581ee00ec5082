//! Deciding what each piece of a reply is: a change to some target, or a remark.

use super::Fault;
use super::fence::Fence;
use super::path::Paths;
use super::scan::{Body, Piece};
use crate::engine::draft::edit::{self, Edit};
use crate::engine::draft::working::WorkingText;

/// As the label of a block, or as a file's extension.
const SHELLS: [&str; 11] =
    ["sh", "bash", "zsh", "fish", "shell", "console", "powershell", "pwsh", "ps1", "cmd", "bat"];
/// A block of more lines than this is not just a command or an error message.
const MAX_ASIDE_LINES: usize = 3;

#[derive(Clone)]
pub enum Change {
    Whole(String),
    Edits(Vec<Edit>),
}

pub struct Reply {
    /// One for each target.
    pub changes: Vec<Option<Change>>,
    /// The lines that are no part of any change.
    pub remarks: Vec<String>,
    /// Its `need` blocks.
    pub need: String,
}

pub fn assign(mut pieces: Vec<Piece>, targets: &[WorkingText]) -> Result<Reply, Fault> {
    let mut named: Vec<Option<usize>> = Vec::new();
    for piece in &mut pieces {
        named.push(named_target(piece, named.last().copied().flatten(), targets)?);
    }
    let has_content = named.iter().any(Option::is_some)
        || pieces.iter().any(|piece| may_be_a_file(piece, targets) && !is_aside(piece));

    let mut reply = Reply { changes: vec![None; targets.len()], remarks: Vec::new(), need: String::new() };
    let mut file_above: Option<(&WorkingText, Fence)> = None;
    for (piece, target) in pieces.into_iter().zip(&named) {
        let is_aside = is_aside(&piece);
        let target = match target {
            None if may_be_a_file(&piece, targets) && !(is_aside && has_content) => {
                implied_target(&piece, &named, targets)?
            }
            _ => *target,
        };
        reply.remarks.extend(piece.lead.iter().map(ToString::to_string));
        match (piece.body, target) {
            (Body::Edit(edit, _), Some(target)) => reply.add(target, Change::Edits(vec![edit]))?,
            (Body::Code(fence, lines), Some(target)) => {
                reply.add(target, Change::Whole(lines.iter().flat_map(|line| [line, "\n"]).collect()))?;
                file_above = Some((&targets[target], fence));
            }
            (Body::Code(fence, lines), None) if fence.language() == "need" => {
                reply.need.extend(["\n```need\n", &lines.join("\n"), "\n```"]);
            }
            (Body::Code(fence, lines), None) => {
                // A bare fence in a file ends its block early, and the rest then seems to be another block.
                let may_be_its_rest = |(file, opening): (&WorkingText, Fence)| {
                    let holds_fences = file.is_document() || file.known_lines().any(|line| line == "```");
                    fence.info.is_empty() && fence.marks == opening.marks && (holds_fences || !is_aside)
                };
                if file_above.is_some_and(may_be_its_rest) {
                    return Err(Fault::NoPath);
                }
                reply.remarks.push(format!("`{}`", lines.join("\n")));
            }
            _ => {}
        }
    }
    Ok(reply)
}

impl Reply {
    fn add(&mut self, target: usize, change: Change) -> Result<(), Fault> {
        match (&mut self.changes[target], change) {
            (Some(Change::Edits(edits)), Change::Edits(more)) => edits.extend(more),
            (Some(_), _) => return Err(Fault::TwoTexts),
            (unchanged, change) => *unchanged = Some(change),
        }
        Ok(())
    }
}

/// The target that a piece names, with the name taken out of it. An edit always gets one.
fn named_target(
    piece: &mut Piece,
    previous: Option<usize>,
    targets: &[WorkingText],
) -> Result<Option<usize>, Fault> {
    if matches!(piece.body, Body::Nothing) || is_command(piece, targets) {
        return Ok(None);
    }
    let paths = Paths(targets);
    let heading = paths.in_heading(&mut piece.lead);
    let outside = paths.in_label(piece.label)?.map_or(heading, |target| Ok(Some(target)));
    match &mut piece.body {
        Body::Edit(_, Some(header)) => paths.in_header(header).map(Some),
        Body::Edit(edit, None) => {
            let inside = edit.search.first().and_then(|line| paths.in_first_line(line).ok().flatten());
            if inside.is_some() {
                let line = edit.search.remove(0);
                edit.replace.drain(..usize::from(edit.replace.first() == Some(&line)));
            }
            let in_prose =
                piece.lead.last().map_or(previous, |line| paths.in_sentence(line).unwrap_or_default());
            inside
                .or(outside?)
                .or(in_prose)
                .or_else(|| only_fit(edit, targets))
                .map(Some)
                .ok_or(Fault::NoPath)
        }
        Body::Code(_, lines) => {
            let inside = lines.first().map_or(Ok(None), |line| paths.in_first_line(line));
            let target = outside?.map_or(inside.clone(), |target| Ok(Some(target)))?;
            if target.is_some() && inside == Ok(target) {
                lines.drain(..if lines.get(1) == Some(&"") { 2 } else { 1 });
            }
            Ok(target)
        }
        Body::Nothing => Ok(None),
    }
}

fn only_fit(edit: &Edit, targets: &[WorkingText]) -> Option<usize> {
    let fits = |at: &usize| targets.len() == 1 || edit::fits(targets[*at].current(), edit);
    let mut fitting = (0..targets.len()).filter(fits);
    fitting.next().filter(|_| fitting.next().is_none())
}

/// The target of a code block with no path. `None` if the reply has dealt with that target, so that the block only
/// illustrates it.
fn implied_target(
    piece: &Piece,
    named: &[Option<usize>],
    targets: &[WorkingText],
) -> Result<Option<usize>, Fault> {
    let is_open = |target: &usize| !named.contains(&Some(*target));
    if !(0..targets.len()).any(|target| is_open(&target)) {
        return Ok(None);
    }
    let mentioned = Paths(targets).in_sentence(piece.lead.last().copied().unwrap_or_default())?;
    let target = mentioned.or((targets.len() == 1).then_some(0)).ok_or(Fault::NoPath)?;
    Ok(Some(target).filter(is_open))
}

/// A gateway may hand on its own error as a block of JSON.
fn may_be_a_file(piece: &Piece, targets: &[WorkingText]) -> bool {
    let Body::Code(fence, _) = &piece.body else { return false };
    let may_be_json = |target: &WorkingText| target.name.contains("json") || target.extension().is_empty();
    !is_command(piece, targets) && (fence.language() != "json" || targets.iter().any(may_be_json))
}

fn is_command(piece: &Piece, targets: &[WorkingText]) -> bool {
    let Body::Code(fence, _) = &piece.body else { return false };
    let may_be_a_script = |target: &WorkingText| {
        let extension = target.extension();
        extension.is_empty()
            || SHELLS.contains(&extension.as_str())
            || target.current().starts_with("#!/bin/")
    };
    let language = fence.language();
    language == "need" || (SHELLS.contains(&language.as_str()) && !targets.iter().any(may_be_a_script))
}

/// "Then run:" or "It prints:", and a line or two.
fn is_aside(piece: &Piece) -> bool {
    let Body::Code(fence, lines) = &piece.body else { return false };
    let language = fence.language();
    let is_sentence = |line: &&str| line.trim_end_matches(['*', ' ']).ends_with([':', '：', '.', '。']);
    ["", "text", "txt", "plaintext", "output"].iter().chain(&SHELLS).any(|name| *name == language)
        && lines.len() <= MAX_ASIDE_LINES
        && piece.lead.last().is_some_and(is_sentence)
}
