//! Reading what a name is set to: `password: …`, `API_KEY = "…"`, `--token …`, `Authorization: Bearer …`.

use std::ops::Range;

use once_cell::sync::Lazy;
use regex::Regex;

use super::evidence::{Form, is_secret};
use super::{ahead, behind, range_in};
use crate::secrets::names::{Secrecy, secrecy};
use crate::secrets::value;
use crate::text::regex;

/// A value is judged by its start, so that a line full of names is not read again for each of them.
const JUDGED_BYTES: usize = 100;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// What may stand between a name and its value.
static LINK: Lazy<Regex> = Lazy::new(|| {
    let pattern = r#"(?x-u) ^ [\\"'`\]*]{0,3}
        (?: ,? \s+ "?value"? \ ?[:=]                   # name: DB_PASSWORD, then value:
          | :\ [&A-Za-z][\w'\ .<>\[\]]*? \ =           # password: str =
          | [\ \t]* (?: => | :[=-] | \?= | [:=] | \|\| | \?\? | (?u:：|是) )
          | [,>(] | \ is\  | [\ \t]
        )
        (?: [\s(]* [bru@]? \\? ["'`]                   # a string, perhaps on the next line
          | \ [|>]-? \r?\n \ +                         # a block in YAML
          | [\ \t]*
        )
        (?: (?:[Bb]earer|Basic|[Tt]oken) \  )?"#;
    regex(pattern)
});

/// The secrets that these names are set to.
pub fn find(text: &str, names: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for name in names {
        if found.last().is_none_or(|secret| secret.end <= name.start) {
            found.extend(secret_after(text, name).map(|secret| range_in(text, secret)));
        }
    }
    found
}

fn secret_after<'a>(text: &'a str, name: &Range<usize>) -> Option<&'a str> {
    let link = link_at(ahead(text, name.end, JUDGED_BYTES))?;
    let start = name.end + link.len();
    let before = behind(text, name.start, 1);
    let name = &text[name.clone()];
    let quote = link.chars().last().filter(|last| QUOTES.contains(last));
    let read = |text: &'a str| match quote {
        Some(quote) => quoted(text, quote),
        None => bare(text, before.ends_with(['?', '&'])),
    };

    let sample = ahead(text, start, JUDGED_BYTES);
    let value = read(sample);
    let after = &sample[value.len()..];
    let is_phrase = quote.is_some() && after.starts_with(char::is_whitespace);
    if value.len() < value::SHORTEST_SECRET || is_phrase || (quote.is_none() && is_expression(value)) {
        return None;
    }

    let has_scheme =
        name == "Bearer" || ["earer ", "Basic ", "oken "].iter().any(|scheme| link.ends_with(scheme));
    let (secrecy, form) =
        if has_scheme { (Secrecy::Key, Form::Bare) } else { (secrecy(name), form(name, link, after)?) };
    (is_secret(value, secrecy, form) && !is_users_name(text, start, value)).then(|| read(&text[start..]))
}

fn link_at(rest: &str) -> Option<&str> {
    // Most names are words of a sentence, and need not cost a short call the compiling of the pattern.
    let next_word = rest.strip_prefix(' ').and_then(|rest| rest.split_once(' ')).map(|(word, _)| word);
    if next_word.is_some_and(|word| {
        word != "is" && !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase())
    }) {
        return None;
    }
    Some(&rest[..LINK.find(rest)?.end()])
}

fn form(name: &str, link: &str, after: &str) -> Option<Form> {
    let is_quoted = link.ends_with(QUOTES);
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
    if link == ">" {
        after.starts_with("</").then_some(Form::Literal)
    } else if !link.contains([':', '=', '：']) {
        let is_code_or_prose = name.ends_with("pass") || (link.contains([',', '(']) && !is_quoted);
        (!is_code_or_prose).then_some(Form::Adjacent)
    } else if is_quoted {
        Some(Form::Literal)
    } else if !name.contains(char::is_lowercase) && (link == "=" || (link == ": " && ends_line)) {
        Some(Form::Variable)
    } else {
        Some(Form::Bare)
    }
}

/// A string's content, up to its end or its first space.
fn quoted(text: &str, quote: char) -> &str {
    text.split(|c: char| c == quote || c.is_whitespace()).next().unwrap_or_default().trim_end_matches('\\')
}

/// An unquoted value, without the punctuation of the sentence or statement around it.
pub fn bare(text: &str, is_query: bool) -> &str {
    let ends = |c: char| {
        !c.is_ascii_graphic()
            || matches!(c, '"' | '\'' | '`' | ';' | ',' | '<' | '\\')
            || (is_query && c == '&')
    };
    text.split(ends).next().unwrap_or_default().trim_end_matches(['.', ':', ')', ']', '}'])
}

/// A call, an index, a field or a variable.
fn is_expression(value: &str) -> bool {
    let value = value.trim_start_matches('$');
    let name_end = value.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(value.len());
    let (name, rest) = value.split_at(name_end);
    if name.is_empty() {
        return !value::is_random(rest) && !rest.starts_with(['#', '%', '^']);
    }
    if rest.is_empty() {
        return name.contains('_') && value::has_stock_word(name) && !value::is_random(name);
    }
    let continues = rest.starts_with(['(', '[', '{', '.'])
        || ["::", "->", "?.", "!(", "!."].iter().any(|sign| rest.starts_with(sign));
    continues && !value::is_generated(value.split(['(', '[']).next().unwrap_or_default())
}

/// Sample set-ups give the user and the password one plain word, which then stands all over the project.
fn is_users_name(text: &str, start: usize, value: &str) -> bool {
    let is_near =
        |words: String| behind(text, start, 200).contains(&words) || ahead(text, start, 200).contains(&words);
    !value::is_decorated(value) && ["USER=", "USER: "].iter().any(|name| is_near(format!("{name}{value}")))
}
