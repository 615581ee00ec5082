//! Which file a piece of a reply is for. A name in a reply only ever selects one of the caller's targets.

use std::path::Path;

use once_cell::sync::Lazy;
use regex::Regex;

use super::Fault;
use crate::engine::draft::working::WorkingText;
use crate::text::regex;

/// A line that is only a name: `### a.rs`, `**File: a.rs**`, `1. a.rs (new):`, `// a.rs`, `a.rs:10-80`.
static HEADING: Lazy<Regex> = Lazy::new(|| {
    regex(
        r#"(?xi) ^ (?: \s* (?://+|/\*|<!--|;) )? [\s\#*>=-]* (?:\d+\.\s+\**)?
        (?<announced> (?:file\s?(?:name|path)?|path|文件) \**\s*[:：][\s*]* )?
        [`"]? (?<name> [^`"*]+? ) (?::\d+(?:-\d+)?)? [`"*]* (?:\s*[(（][^()]*[)）])? (?:[\s*:：=-]|\*/|-->)* $"#,
    )
});

static FILE_NAME: Lazy<Regex> = Lazy::new(|| {
    regex(r"^(?:[\w.~:\[\]()@+-]*/)*(?:[\w.\[\]@+-]*\.[A-Za-z]\w*|[A-Z]\w+file)$|^[.~]*/[\w.-]\S*$")
});

/// Finds targets by the ways in which a reply names them. `Err` is a name that is none of theirs.
pub struct Paths<'a>(pub &'a [WorkingText]);

impl Paths<'_> {
    /// In a diff's header, where git puts `b/` before it.
    pub fn in_header(&self, name: &str) -> Result<usize, Fault> {
        let name = name.trim_matches('"');
        let unprefixed = name.strip_prefix("b/").or_else(|| name.strip_prefix("a/")).unwrap_or(name);
        self.find(unprefixed).or_else(|| self.find(name)).ok_or_else(|| Fault::UnknownFile(unprefixed.into()))
    }

    /// After a fence: `py:src/a.py`, `py title="src/a.py"`.
    pub fn in_label(&self, label: &str) -> Result<Option<usize>, Fault> {
        let name = words(label).find(|word| FILE_NAME.is_match(&word.replace('\\', "/")));
        name.map(|name| self.require(name)).transpose()
    }

    /// On a line of its own among these, which is then taken out.
    pub fn in_heading(&self, lead: &mut Vec<&str>) -> Result<Option<usize>, Fault> {
        for (at, line) in lead.iter().enumerate().rev() {
            let Some(heading) = HEADING.captures(line) else { continue };
            let name = &heading["name"];
            if let Some(target) = self.find(name) {
                lead.remove(at);
                return Ok(Some(target));
            }
            // Further up, a dotted word may be an item of a list.
            let is_title = at + 1 == lead.len() || line.starts_with('#');
            if heading.name("announced").is_some()
                || (is_title && FILE_NAME.is_match(&name.replace('\\', "/")))
            {
                return Err(Fault::UnknownFile(name.into()));
            }
        }
        Ok(None)
    }

    /// On the first line of a block, unless the file itself has that line.
    pub fn in_first_line(&self, line: &str) -> Result<Option<usize>, Fault> {
        let Some(heading) = HEADING.captures(line) else { return Ok(None) };
        let (name, line) = (&heading["name"], line.trim());
        let is_comment = line.starts_with(['/', '#', '<']) && name != line;
        let is_named = match self.find(name) {
            Some(_) => is_comment || FILE_NAME.is_match(name),
            None => is_comment && self.is_like_a_target(name),
        };
        let is_text = || self.0.iter().flat_map(WorkingText::known_lines).any(|known| known == line);
        (is_named && !is_text()).then(|| self.require(name)).transpose()
    }

    /// "Here is `a.rs`:". Prose is full of dotted words, so an unknown one must look much like a target.
    pub fn in_sentence(&self, sentence: &str) -> Result<Option<usize>, Fault> {
        let is_path = |word: &&str| word.contains(['.', '/', '\\']) || word.len() > 3;
        let mut mentioned: Vec<_> =
            words(sentence).filter(is_path).filter_map(|word| self.find(word)).collect();
        mentioned.dedup();
        match (&mentioned[..], words(sentence).last()) {
            ([only], _) => Ok(Some(*only)),
            ([], Some(last)) if self.is_like_a_target(last) => Err(Fault::UnknownFile(last.into())),
            _ => Ok(None),
        }
    }

    fn require(&self, name: &str) -> Result<usize, Fault> {
        self.find(name).ok_or_else(|| Fault::UnknownFile(name.into()))
    }

    /// By its path, or by an end of its path that no other target shares.
    fn find(&self, name: &str) -> Option<usize> {
        let name = name.replace('\\', "/");
        let name = name.trim_start_matches("./");
        let exact = self.0.iter().position(|target| target.name == name || target.path == Path::new(name));
        let end = format!("/{name}");
        let mut by_end = (0..self.0.len()).filter(|at| self.0[*at].name.ends_with(&end));
        exact.or_else(|| by_end.next().filter(|_| by_end.next().is_none()))
    }

    fn is_like_a_target(&self, word: &str) -> bool {
        let shares_extension = |target: &WorkingText| word.ends_with(&format!(".{}", target.extension()));
        FILE_NAME.is_match(word)
            && !word.contains("://")
            && (word.contains('/') || self.0.iter().any(shares_extension))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words =
        text.split([' ', '`', '"', '*', '=', ':', '：', ',', '，']).map(|word| word.trim_end_matches('.'));
    words.filter(|word| !word.is_empty())
}
