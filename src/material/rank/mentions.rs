//! The paths that a prompt spells out, as stack traces and people do.

use std::collections::HashMap;

use once_cell::sync::Lazy;
use regex::Regex;

use crate::text::regex;

/// `src/a.js:12`, `File "C:\x\a.py", line 12`, `a.cs(12,5)`, `.../a.rs#L12`
static PATH: Lazy<Regex> = Lazy::new(|| {
    let pattern = r#"(?<path>[A-Za-z0-9_./\\@-]*[A-Za-z0-9_]\.[A-Za-z][A-Za-z0-9]*)(?:(?::|#L|\(|"?,? +line +)(?<line>[0-9]+))?"#;
    regex(pattern)
});

/// By the name of the file.
pub struct Mentions(HashMap<String, Vec<Mention>>);

struct Mention {
    folder: Option<String>,
    line: Option<usize>,
}

impl Mentions {
    pub fn new(prompt: &str) -> Self {
        let mut mentions: HashMap<_, Vec<_>> = HashMap::new();
        for found in PATH.captures_iter(prompt) {
            let mut parts = found["path"].rsplit(['/', '\\']).map(String::from);
            let leaf = parts.next().unwrap_or_default();
            let line = found.name("line").and_then(|digits| digits.as_str().parse().ok());
            let folder = parts.find(|folder| !folder.ends_with('.'));
            mentions.entry(leaf).or_default().push(Mention { folder, line });
        }
        Self(mentions)
    }

    /// Each mention of this file, as its line if it gives one. A trace comes from another machine, so only the
    /// file's name and its folder's need agree.
    pub fn of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Option<usize>> {
        let mut parts = name.rsplit('/');
        let (mentions, folder) = (parts.next().and_then(|leaf| self.0.get(leaf)), parts.next());
        let agrees =
            move |mention: &&Mention| folder.zip(mention.folder.as_deref()).is_none_or(|(a, b)| a == b);
        mentions.into_iter().flatten().filter(agrees).map(|mention| mention.line)
    }
}

pub fn mentions_a_line(text: &str) -> bool {
    // `math.pow(2` is a call.
    PATH.captures_iter(text).any(|found| found.name("line").is_some() && !found[0].contains('('))
}
