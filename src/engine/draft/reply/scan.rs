//! Cutting a reply into prose, edits and other code blocks.

use super::fence::Fence;
use super::{Fault, search_replace, unified};
use crate::engine::draft::edit::Edit;
use crate::engine::draft::working::WorkingText;

pub struct Piece<'a> {
    /// The lines of prose since the piece before, without the blank ones.
    pub lead: Vec<&'a str>,
    /// What follows its fence or its first mark, which may hold a path.
    pub label: &'a str,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    /// With the path in the diff's header, if it has one.
    Edit(Edit, Option<&'a str>),
    Code(Fence<'a>, Vec<&'a str>),
    /// The end of the reply.
    Nothing,
}

struct Scanner<'a, 't> {
    targets: &'t [WorkingText],
    pieces: Vec<Piece<'a>>,
    lead: Vec<&'a str>,
    /// The fence that is open around SEARCH/REPLACE blocks. Those may hold fences, so only their own marks count.
    wrapper: Option<Fence<'a>>,
}

pub fn scan<'a>(reply: &'a str, targets: &[WorkingText]) -> Result<Vec<Piece<'a>>, Fault> {
    let lines: Vec<_> = reply.lines().collect();
    let mut scanner = Scanner { targets, pieces: Vec::new(), lead: Vec::new(), wrapper: None };
    let mut at = 0;
    while at < lines.len() {
        at += scanner.read(&lines[at..])?;
    }
    scanner.push("", Body::Nothing);
    Ok(scanner.pieces)
}

impl<'a> Scanner<'a, '_> {
    /// Reads what starts on the first line, and returns how many lines that took.
    fn read(&mut self, lines: &[&'a str]) -> Result<usize, Fault> {
        let line = lines[0];
        if search_replace::is_opener(line) {
            let block = search_replace::read(lines, self.targets)?;
            let label = self.wrapper.map(|fence| fence.info).filter(|_| block.label.trim().is_empty());
            self.push(label.unwrap_or(block.label), Body::Edit(block.edit, None));
            return Ok(block.length);
        }
        if search_replace::is_closer(line) {
            return Err(Fault::BrokenBlock);
        }
        if let Some(fence) = Fence::of(line) {
            return self.read_fenced(fence, &lines[1..]);
        }
        if unified::starts(lines) {
            let length = unified::length(lines).max(1);
            // Lines without a sign may have cut the diff short.
            let mut paragraph =
                lines[length..].iter().take_while(|line| !line.is_empty() && Fence::of(line).is_none());
            if paragraph.any(|line| line.starts_with(['+', '-'])) {
                return Err(Fault::BrokenDiff);
            }
            self.push_diff("", &lines[..length])?;
            return Ok(length);
        }
        if !line.trim().is_empty() {
            self.lead.push(line);
        }
        Ok(1)
    }

    fn read_fenced(&mut self, fence: Fence<'a>, rest: &[&'a str]) -> Result<usize, Fault> {
        if self.wrapper.take().is_some() && fence.info.is_empty() {
            return Ok(1);
        }
        if self.wraps_blocks(rest) {
            self.wrapper = Some(fence);
            return Ok(1);
        }
        let body = fence.body(rest)?;
        let length = body.len() + 2;
        let mut openings = (0..body.len()).filter(|at| !body[*at].trim().is_empty());
        let (first, second) = (openings.next(), openings.next());
        let is_patch_file = self.targets.iter().any(|target| is_diff_name(&target.extension()));
        if is_patch_file || fence.language() == "need" {
            self.push(fence.info, Body::Code(fence, body));
        } else if let Some(start) =
            [first, second].into_iter().flatten().find(|at| unified::starts(&body[*at..]))
        {
            self.lead.extend(first.filter(|first| *first < start).map(|path| body[path]));
            self.push_diff(fence.info, &body[start..])?;
        } else if is_diff_name(&fence.language()) || unified::is_headless(&body, self.targets) {
            self.push_diff(fence.info, &body)?;
        } else {
            self.push(fence.info, Body::Code(fence, body));
        }
        Ok(length)
    }

    /// Whether the lines after a fence are SEARCH/REPLACE blocks, and not a file that has some in it.
    fn wraps_blocks(&self, lines: &[&str]) -> bool {
        let filled =
            lines.iter().take_while(|line| Fence::of(line).is_none()).filter(|line| !line.trim().is_empty());
        let may_hold_blocks = |target: &WorkingText| {
            target.original.is_none() || target.known_lines().any(search_replace::is_opener)
        };
        match filled.into_iter().position(|line| search_replace::is_opener(line)) {
            Some(0 | 1) => true,
            Some(_) => !self.targets.iter().any(may_hold_blocks),
            None => false,
        }
    }

    fn push_diff(&mut self, label: &'a str, lines: &[&'a str]) -> Result<(), Fault> {
        for hunk in unified::read(lines, self.targets)? {
            self.push(label, Body::Edit(hunk.edit, hunk.path));
        }
        Ok(())
    }

    fn push(&mut self, label: &'a str, body: Body<'a>) {
        self.pieces.push(Piece { lead: std::mem::take(&mut self.lead), label, body });
    }
}

fn is_diff_name(name: &str) -> bool {
    ["diff", "patch", "udiff"].contains(&name)
}
