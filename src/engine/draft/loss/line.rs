//! Telling a remark from code by its form alone, so that the language of neither matters.

use once_cell::sync::Lazy;
use regex::Regex;

use super::words::words;
use crate::text::regex;

/// A comment that fills the line, some words in brackets, or a comment after code.
static COMMENT: Lazy<Regex> = Lazy::new(|| {
    regex(
        r#"(?x) ^ (?: // | /\* | \#+ (?:[^!\[{\#]|$) | -- | ; | % | \(\* | \{[/\#-] | <[%\#] | @\* | """ | '''
                    | ['!*]\s | "\s[^"]*$ | ::\s | (?i:@?rem)\s )
            | ^ [(\[*（【]+ (?:[\pL\pN\s…'’-]|\.\B)+ [)\]*）】.。]+ $
            | [\s{;]// | [\s{(\[]/\* | <!-- | \s--\s"#,
    )
});

/// A line of nothing but words: set off by marks, or like a sentence.
static PROSE: Lazy<Regex> = Lazy::new(|| {
    regex(
        r"(?x) ^ (?: [(\[_*（【]+ (?:[\w\s,…'’:-]|\.\B)+ [)\]_*）】.。]+
            | [<>] [\pL,.'-]* (?:\s[\pL,.'-]+)+ >?
            | \p{Lu}[\pL_]{5,}\.?
            | (?:\p{Ll}+,?\s){2,} \p{Ll}+\.?
            | (?: \p{Lu}\pL*\s | [\pL--\p{Latin}] ) [^=;{}(\[<]* (?:\s\([^()]*\))? [\w.。!)] ) $",
    )
});

/// Dots that stand alone: not a spread, a range or the end of "Loading...".
static LONE_DOTS: Lazy<Regex> =
    Lazy::new(|| regex(r"(?:^|[^\w.)\]])(?:(?:\.{3,}|\. \. \.)(?:$|[^0-9A-Za-z_.(\[{$])|[…⋯⋮]|。{3})"));

static DOTS_AT_AN_END: Lazy<Regex> =
    Lazy::new(|| regex(r"^\W*(?:\. ?\. ?\.|[…⋯⋮]|。{3})|(?:\.{3}|…|。{3})\W*$"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Code,
    /// Words with no mark of a comment. In a document, that is most lines.
    Prose,
    Comment,
    /// Starts or ends with the dots that mean "and so on" in every language.
    Ellipsis,
}

/// A line that says something, without its indentation.
pub struct Line<'a> {
    pub text: &'a str,
    /// Whether a blank line, a closing bracket or the end of the text comes next.
    pub ends_paragraph: bool,
}

/// A line, cut where its code ends.
pub struct Parts<'a> {
    pub code: &'a str,
    pub remark: &'a str,
    pub form: Form,
}

/// Leaves out blank lines and lone brackets, which any two texts have in common.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = Vec::new();
    for text in text.lines().map(str::trim).chain([""]) {
        let is_rule_or_comment_mark = || text.contains(['*', '#', '/', '"', '-', '=']);
        if words(text).next().is_some() || (text.len() > 2 && DOTS_AT_AN_END.is_match(text)) {
            lines.push(Line { text, ends_paragraph: false });
        } else if let Some(last) = lines.last_mut() {
            last.ends_paragraph |= !is_rule_or_comment_mark();
        }
    }
    lines
}

impl<'a> Line<'a> {
    pub fn parts(&self) -> Parts<'a> {
        let (start, form) = if let Some(comment) = COMMENT.find(self.text) {
            (comment.start(), Form::Comment)
        } else if PROSE.is_match(self.text) && !LONE_DOTS.is_match(self.text) {
            (0, Form::Prose)
        } else if let Some(dots) = LONE_DOTS.find(self.text) {
            (dots.start(), Form::Comment)
        } else {
            (self.text.len(), Form::Code)
        };
        let (code, remark) = self.text.split_at(start);
        let trails_off = form == Form::Comment && DOTS_AT_AN_END.is_match(remark);
        Parts { code, remark, form: if trails_off { Form::Ellipsis } else { form } }
    }
}

impl Parts<'_> {
    /// A comment such as `// ... existing code`.
    pub fn opens_with_dots(&self) -> bool {
        let marks = self.remark.split(char::is_alphanumeric).next().unwrap_or_default();
        marks != self.remark
            && !marks.starts_with(['.', '…'])
            && (marks.contains("...") || marks.contains('…'))
    }
}
