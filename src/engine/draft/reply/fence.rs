//! Fenced code blocks.

use super::Fault;

#[derive(Clone, Copy)]
pub struct Fence<'a> {
    pub indent: usize,
    pub marks: &'a str,
    /// What follows the marks: a language, a path or both.
    pub info: &'a str,
}

impl<'a> Fence<'a> {
    pub fn of(line: &'a str) -> Option<Self> {
        let text = line.trim_start_matches([' ', '\t']);
        let mark = text.chars().next().filter(|mark| ['`', '~'].contains(mark))?;
        let (marks, info) = text.split_at(text.len() - text.trim_start_matches(mark).len());
        let indent = line.len() - text.len();
        (marks.len() >= 3 && !info.contains('`')).then(|| Self { indent, marks, info: info.trim() })
    }

    pub fn language(&self) -> String {
        self.info.split([' ', ':']).next().unwrap_or_default().to_lowercase()
    }

    /// The block that this fence opens, given the lines after it. Unlike Markdown, lets a fence with a language open
    /// a block within a block, as models mean it.
    pub fn body(&self, lines: &[&'a str]) -> Result<Vec<&'a str>, Fault> {
        let mut depth = 1;
        for (at, line) in lines.iter().enumerate() {
            match Self::of(line)
                .filter(|fence| fence.indent <= self.indent && fence.marks.starts_with(self.marks))
            {
                Some(fence) if fence.info.is_empty() => depth -= 1,
                Some(_) => depth += 1,
                None => {}
            }
            if depth == 0 {
                return Ok(dedent(&lines[..at], self.indent));
            }
        }
        Err(Fault::Unfinished)
    }
}

/// Takes off the indentation that a whole block has, as in a list, unless some line lacks it.
pub fn dedent<'a>(lines: &[&'a str], indent: usize) -> Vec<&'a str> {
    let depth = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let is_shared = lines.iter().all(|line| line.trim().is_empty() || depth(line) >= indent);
    lines.iter().map(|line| if is_shared { &line[depth(line).min(indent)..] } else { line }).collect()
}
