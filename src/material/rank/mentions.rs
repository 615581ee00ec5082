//! The paths that a prompt spells out, as stack traces and people do.

use once_cell::sync::Lazy;
use regex::Regex;

/// `src/a.js:12`, `File "C:\x\a.py", line 12`, `a.cs(12,5)`, `.../a.rs#L12`
static PATH: Lazy<Regex> = Lazy::new(|| {
    let pattern = r#"(?<path>[A-Za-z0-9_./\\@-]*[A-Za-z0-9_]\.[A-Za-z][A-Za-z0-9]*)(?:(?::|#L|\(|"?,? +line +)(?<line>[0-9]+))?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Mentions(Vec<(String, Option<usize>)>);

impl Mentions {
    pub fn new(prompt: &str) -> Self {
        let line = |found: &regex::Captures| found.name("line")?.as_str().parse().ok();
        Self(
            PATH.captures_iter(prompt)
                .map(|found| (found["path"].replace('\\', "/"), line(&found)))
                .collect(),
        )
    }

    pub fn include(&self, name: &str) -> bool {
        self.0.iter().any(|(path, _)| may_be(path, name))
    }

    /// The lines of this file that are mentioned.
    pub fn lines_of(&self, name: &str) -> Vec<usize> {
        self.0.iter().filter(|(path, _)| may_be(path, name)).filter_map(|(_, line)| *line).collect()
    }
}

pub fn mentions_a_line(text: &str) -> bool {
    // `math.pow(2` is a call.
    PATH.captures_iter(text).any(|found| found.name("line").is_some() && !found[0].contains('('))
}

/// A trace comes from another machine, so only the ends need agree: in the file's folder too, if both have one.
fn may_be(path: &str, name: &str) -> bool {
    path.trim_start_matches("./").rsplit('/').zip(name.rsplit('/')).take(2).all(|(a, b)| a == b)
}
