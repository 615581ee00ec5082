//! Reading whole files out of a reply. A name in it only ever selects one of the caller's targets.

use once_cell::sync::Lazy;
use regex::Regex;

use super::loss::{self, Made};
use super::output::head;
use super::target::Target;

/// A line that is only a name: `### a.rs`, `**File: a.rs**`, `1. a.rs (new):`.
static HEADING: Lazy<Regex> = Lazy::new(|| {
    let pattern = r#"(?xi) ^ [\s\#*>-]* (?:\d+\.\s+\**)? (?<announced> (?:file|filename|path|文件) \**\s*[:：][\s*]* )?
        [`"]? (?<name> [^`"*]+? ) [`"*]* (?:\s+\([^()]*\))? [\s*:：]* $"#;
    Regex::new(pattern).expect("the pattern is valid")
});

static FILE_NAME: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r"^(?:[\w.~:\[\]()@+-]*/)*(?:[\w.\[\]@+-]*\.[A-Za-z]\w*|[A-Z]\w+file)$|^[.~]*/\S+$")
        .expect("the pattern is valid")
});

struct Block<'a> {
    /// The lines since the block before.
    lead: Vec<&'a str>,
    /// What follows the opening fence.
    info: &'a str,
    text: String,
}

/// The new text of each target, in order, or what is wrong with the reply as a sentence for its author.
pub fn parse(reply: &str, targets: &[Target]) -> Result<Vec<String>, String> {
    let blocks = blocks(reply)?;
    let mut texts = vec![None; targets.len()];
    for block in &blocks {
        let at = match block.name(targets) {
            Some(name) => position(targets, &name).ok_or_else(|| {
                format!("It names {}, which is not one of the files to write.", head(&name, 80))
            })?,
            None if targets.len() == 1 && blocks.len() == 1 => 0,
            None => {
                return Err(
                    "It has a code block with no path above it, or a fence too short for its text.".into()
                );
            }
        };
        block.vet(&targets[at])?;
        if texts[at].replace(block.text.clone()).is_some() {
            return Err(format!("It has more than one code block for {}.", targets[at].name()));
        }
    }
    let whole = |(text, target): (Option<_>, &Target)| {
        text.ok_or_else(|| format!("It has no code block for {}.", target.name()))
    };
    texts.into_iter().zip(targets).map(whole).collect()
}

fn position(targets: &[Target], name: &str) -> Option<usize> {
    targets.iter().position(|target| target.name() == name.trim_start_matches("./"))
}

impl Block<'_> {
    /// The file that the block claims to be.
    fn name(&self, targets: &[Target]) -> Option<String> {
        let known = |name: &str| position(targets, name).is_some();
        let slashed = |text: &str| text.replace('\\', "/");
        let words = |text: &str| -> Vec<String> {
            let words =
                text.split([' ', '`', '"', '*', '=', ':', '：', ',']).map(|word| word.trim_end_matches('.'));
            words.filter(|word| !word.is_empty()).map(slashed).collect()
        };
        let on_fence = || words(self.info).into_iter().find(|word| FILE_NAME.is_match(word));
        let heading = || {
            self.lead.iter().rev().filter_map(|line| HEADING.captures(line)).find_map(|heading| {
                let name = slashed(&heading["name"]);
                (known(&name) || heading.name("announced").is_some() || FILE_NAME.is_match(&name))
                    .then_some(name)
            })
        };
        // "Here is `a.rs`:". Prose is full of dotted words, so an unknown one must look much like a target.
        let in_sentence = || {
            let words = words(self.lead.last()?);
            let extension = |name: &str| name.rsplit_once('.').map(|(_, extension)| extension.to_owned());
            let alike = |word: &&String| {
                FILE_NAME.is_match(word)
                    && (word.contains('/')
                        || targets.iter().any(|target| extension(target.name()) == extension(word)))
            };
            let mut mentioned = words.iter().filter(|word| known(word));
            match (mentioned.next(), mentioned.next()) {
                (Some(only), None) => Some(only.clone()),
                (None, _) => words.last().filter(alike).cloned(),
                _ => None,
            }
        };
        on_fence().or_else(heading).or_else(in_sentence)
    }

    /// Refuses a block that is not the whole file.
    fn vet(&self, target: &Target) -> Result<(), String> {
        let (name, original) = (target.name(), target.original.as_deref().unwrap_or_default());
        let patches = ["diff", "patch"];
        if patches.contains(&self.info) && !patches.iter().any(|extension| name.ends_with(extension)) {
            return Err(format!("It gives a diff of {name}, not its whole text."));
        }
        loss::of(original, &self.text, Made::Whole)
            .map_or(Ok(()), |loss| Err(format!("In {name} it {loss}.")))
    }
}

struct Fence<'a> {
    indent: usize,
    marks: &'a str,
    info: &'a str,
}

impl<'a> Fence<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let text = line.trim_start_matches([' ', '\t']);
        let mark = text.chars().next().filter(|mark| ['`', '~'].contains(mark))?;
        let (marks, info) = text.split_at(text.len() - text.trim_start_matches(mark).len());
        (marks.len() >= 3 && !info.contains('`')).then(|| Self {
            indent: line.len() - text.len(),
            marks,
            info: info.trim(),
        })
    }
}

/// Unlike Markdown, lets a fence with a language open a block within a block, as models mean it.
fn blocks(reply: &str) -> Result<Vec<Block<'_>>, String> {
    let (mut blocks, mut lead) = (Vec::new(), Vec::new());
    let mut lines = reply.lines();
    while let Some(line) = lines.next() {
        let Some(opening) = Fence::of(line) else {
            lead.extend(Some(line).filter(|line| !line.trim().is_empty()));
            continue;
        };
        let (mut text, mut depth) = (String::new(), 1);
        loop {
            let line = lines.next().ok_or("It ends inside a code block.")?;
            match Fence::of(line)
                .filter(|fence| fence.indent <= opening.indent && fence.marks.starts_with(opening.marks))
            {
                Some(fence) if fence.info.is_empty() => depth -= 1,
                Some(_) => depth += 1,
                None => {}
            }
            if depth == 0 {
                break;
            }
            let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
            text.extend([&line[indent.min(opening.indent)..], "\n"]);
        }
        blocks.push(Block { lead: std::mem::take(&mut lead), info: opening.info, text });
    }
    Ok(blocks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::material::Attachment;
    use crate::text::seeded;

    fn read(reply: &str, names: &[&str]) -> Result<Vec<String>, String> {
        let targets: Vec<_> = names.iter().map(|name| Target::sample(name, Some("old\n"))).collect();
        parse(reply, &targets)
    }

    #[test]
    fn one_block_is_enough_for_one_target() {
        for lead in ["", "Sure.", "### Solution", "This uses `Math.max`:", "It follows src/b.js closely."] {
            assert_eq!(
                read(&format!("{lead}\r\n```js\r\nx\r\n```\r\nDone."), &["a.js"]).unwrap(),
                ["x\n"],
                "{lead}"
            );
        }
    }

    #[test]
    fn a_path_is_recognized_however_it_is_dressed() {
        for opening in [
            "### src/__b__.py\n```py",
            "**File: `./src/__b__.py`** (new)\n\n```",
            "2. src\\__b__.py:\nIt was rewritten.\n```",
            "And here is `src/__b__.py`.\n```",
            "```py:src/__b__.py",
            "```py title=\"src/__b__.py\"",
        ] {
            let reply = format!("{opening}\nb\n```\n## my notes\n  ~~~\n  a\n   a\n  ~~~");
            assert_eq!(read(&reply, &["my notes", "src/__b__.py"]).unwrap(), ["a\n a\n", "b\n"], "{opening}");
        }
    }

    #[test]
    fn fences_within_a_file_are_part_of_it() {
        let text = "# Use\n```sh\nrun\n```\n  ```\n  indented\n  ```\nEnd\n";
        assert_eq!(read(&format!("```md\n{text}```"), &["a.md"]).unwrap(), [text]);
    }

    #[test]
    fn a_reply_that_is_not_plainly_the_whole_file_is_refused() {
        for (reply, words) in [
            ("I cannot.", "no code block for a.js"),
            ("```js\nhalf", "ends inside"),
            ("```\nx\n```\nor\n```\ny\n```", "no path above it"),
            ("### a.js\n```\nx\n```\ninner\n```\ny\n```", "fence too short"),
            ("### a.js\n```\nx\n```\n### a.js\n```\ny\n```", "more than one"),
            ("### ../b.txt\n```\nx\n```", "names ../b.txt"),
            ("### /etc/passwd\n```\nx\n```", "names /etc/passwd"),
            ("File: LICENSE\n```\nx\n```", "names LICENSE"),
            ("Save this as `b.js`:\n```\nx\n```", "names b.js"),
            ("```diff\n-x\n+y\n```", "a diff"),
            ("```\n```", "drops 1 of"),
        ] {
            assert!(read(reply, &["a.js"]).unwrap_err().contains(words), "{reply}");
        }
        assert!(
            read("### a.js\n```\nx\n```", &["a.js", "b.js"]).unwrap_err().contains("no code block for b.js")
        );
    }

    proptest::proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn files_framed_as_they_were_shown_are_read_back(texts in ["x\n([a `~#]{0,6}\n){0,8}", "y\n(```a?\n|### a\n){0,5}"]) {
            let reply = Attachment::whole("a", &texts[0]).framed() + &Attachment::whole("b", &texts[1]).framed();
            assert_eq!(read(&reply, &["a", "b"]).unwrap(), texts);
        }

        #[test]
        fn a_reply_cut_anywhere_is_refused(text in "[a中 \n]{1,20}", cut in 0..60usize) {
            let reply = Attachment::whole("a", &text).framed() + &Attachment::whole("b", &text).framed();
            let start: String = reply.chars().take(cut.min(reply.chars().count() - 1)).collect();
            assert!(read(&start, &["a", "b"]).is_err());
        }
    }
}
