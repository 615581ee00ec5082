//! Values that a name gives away: `password: …`, `API_KEY = "…"`, `--token …`, `Authorization: Bearer …`.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use once_cell::sync::Lazy;
use regex::bytes::Regex;

use super::{Alphabet, ahead, behind, range_in};
use crate::secrets::names::{STEMS, Secrecy, secrecy};
use crate::secrets::{placeholder, value};

const NAME: Alphabet = Alphabet::alphanumeric_and("_-");
const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 8_192;

static STEM: Lazy<AhoCorasick> = Lazy::new(|| {
    AhoCorasick::builder().ascii_case_insensitive(true).build(STEMS).expect("the stems are few")
});

/// What may stand between a name and its value.
static LINK: Lazy<Regex> = Lazy::new(|| {
    let pattern = r#"(?x-u) ^ [\\"'`\]*]{0,3}
        (?: \s{1,40} "?value"? \ ?[:=]                     # name: DB_PASSWORD, then value:
          | ,\s{0,40} "value" \ ?:
          | :\ [&A-Za-z][\w'\ .<>\[\]]{0,20}? \ =          # password: str =
          | [\ \t]* (?: => | := | \?= | [:=] | \|\| | \?\? )
          | , | > | \ is\  | [\ \t]
        ) [\ \t]* (?: [bru@]? \\? ["'`] )?
        (?: (?:Bearer|bearer|Basic|Token|token) \  )?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// How sure we are that a value is written out, and is not an expression or the next word of a sentence.
#[derive(Clone, Copy)]
enum Form {
    /// `NAME=value`, as the environment has it.
    Variable,
    /// `name = "value"`, `<name>value`
    Literal,
    /// `name: value`, which in code is a variable or a type.
    Bare,
    /// `--name value`, `("NAME", "value")`
    Adjacent,
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut covered = 0;
    for stem in STEM.find_iter(text) {
        if stem.start() < covered {
            continue;
        }
        let name = NAME.run_around(text, stem.start());
        covered = name.end;
        if name.len() > LONGEST_NAME {
            continue;
        }
        if text[name.clone()].to_ascii_lowercase().ends_with("cookie") {
            found.extend(cookies(ahead(text, name.end, LONGEST_VALUE)).map(|cookie| range_in(text, cookie)));
        }
        if let Some(secret) = assigned(text, name) {
            let range = range_in(text, secret);
            covered = range.end;
            found.push(range);
        }
    }
    found
}

fn assigned(text: &str, name: Range<usize>) -> Option<&str> {
    let rest = ahead(text, name.end, LONGEST_VALUE);
    let (link, rest) = rest.split_at(LINK.find(rest.as_bytes())?.end());
    let is_query = behind(text, name.start, 1).ends_with(['?', '&']);
    let name = &text[name];

    let has_scheme =
        link.ends_with(' ') && ["earer ", "Basic ", "oken "].iter().any(|scheme| link.ends_with(scheme));
    let quote = link.chars().last().filter(|last| "\"'`".contains(*last));
    let value = match quote {
        Some(quote) => until_quote(rest, quote)?.trim_end_matches('\\'),
        None => bare(rest, is_query),
    };
    if value.len() < value::SHORTEST_SECRET || value.contains(char::is_whitespace) {
        return None;
    }

    let is_variable = !name.contains(char::is_lowercase) && matches!(link, "=" | ": ");
    let has_scheme = has_scheme || name == "Bearer";
    let form = if has_scheme {
        Form::Bare
    } else if link.ends_with('>') {
        rest[value.len()..].starts_with("</").then_some(Form::Literal)?
    } else if !link.contains([':', '=']) {
        let is_prose = name == "pass" || (link.contains(',') && quote.is_none());
        (!is_prose).then_some(Form::Adjacent)?
    } else if quote.is_some() {
        Form::Literal
    } else if is_variable {
        Form::Variable
    } else {
        Form::Bare
    };
    let secrecy = if has_scheme { Secrecy::Key } else { secrecy(name) };
    let is_code = quote.is_none() && is_expression(value);
    (!is_code && fits(value, secrecy, form) && !is_harmless(value)).then_some(value)
}

/// The surer the name and the form, the less the value has to look like a secret.
fn fits(value: &str, secrecy: Secrecy, form: Form) -> bool {
    let is_chosen = |shortest| value.len() >= shortest && value.is_ascii() && value::is_decorated(value);
    match (secrecy, form) {
        (Secrecy::None, _) | (Secrecy::Related, Form::Adjacent) => false,
        (Secrecy::Related, _) => value::is_generated(value) && is_one_piece(value),
        _ if value::is_generated(value) => true,
        (_, Form::Variable) => is_chosen(6) || is_plain_password(value),
        _ if value::is_stock_with_counting(value) => false,
        (Secrecy::Key, Form::Adjacent) => false,
        (Secrecy::Key, _) => is_chosen(10),
        (Secrecy::Password, Form::Adjacent) => is_chosen(8),
        (Secrecy::Password, Form::Bare) => is_chosen(6),
        (Secrecy::Password, Form::Literal) => {
            is_chosen(6) || (is_plain_password(value) && !value::has_stock_word(value))
        }
    }
}

fn is_harmless(value: &str) -> bool {
    let is_published = ["pk_live_", "pk_test_", "phc_"].iter().any(|prefix| value.starts_with(prefix));
    is_published
        || value.starts_with('\\')
        || value::is_example(value)
        || value::is_stock(value)
        || value::is_reference(value)
        || value::is_location(value)
        || placeholder::is_in(value)
}

/// Capitals would make it a label or a constant, and `user_password` is the name of a field.
fn is_plain_password(value: &str) -> bool {
    value.len() >= 8 && value.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// Identifiers such as UUIDs and cache keys come in short groups.
fn is_one_piece(value: &str) -> bool {
    value.split(['-', '_', ':', '.']).any(|piece| piece.len() >= 16 && value::is_random(piece))
}

/// A call, an index, a field or a variable.
fn is_expression(value: &str) -> bool {
    let name_end = value.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(value.len());
    let (name, rest) = value.split_at(name_end);
    let continues = rest.starts_with(['(', '[', '{', '<', '.'])
        || ["::", "->", "?.", "!(", "!."].iter().any(|sign| rest.starts_with(sign));
    let is_operand = name.is_empty()
        && rest.starts_with(['&', '*', '!', '@', '=', ':', '\\', '/', '-'])
        && !value::is_random(rest);
    let is_snake_case =
        rest.is_empty() && name.contains('_') && value::has_stock_word(name) && !value::is_random(name);
    (continues && !value::is_generated(name)) || is_operand || is_snake_case
}

/// An unquoted value, without the punctuation of the sentence or statement around it.
fn bare(rest: &str, is_query: bool) -> &str {
    let ends = |c: char| !c.is_ascii_graphic() || "\"'`;,<\\".contains(c) || (is_query && c == '&');
    rest.split(ends).next().unwrap_or_default().trim_end_matches(['.', ':', ')', ']', '}'])
}

fn until_quote(rest: &str, quote: char) -> Option<&str> {
    let end = rest.find(|c: char| c == quote || c.is_whitespace())?;
    rest[end..].starts_with(quote).then(|| &rest[..end])
}

/// The values of a `Cookie` or `Set-Cookie` header, whatever their names.
fn cookies(after_name: &str) -> impl Iterator<Item = &str> {
    let header = after_name.trim_start_matches(['"', '\'']).strip_prefix(':').unwrap_or_default();
    let header =
        header.trim_start_matches([' ', '"', '\'']).split(['\r', '\n', '"', '\'']).next().unwrap_or_default();
    let values = header
        .split(';')
        .map_while(|cookie| cookie.trim().split_once('='))
        .map(|(_, value)| bare(value, false));
    values.filter(|value| value::is_generated(value))
}
