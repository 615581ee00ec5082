//! The little that most programming languages have in common.

/// For each line, whether it is a comment, an annotation or part of a `"""` string.
pub fn comment_lines(text: &str) -> Vec<bool> {
    let quotes = memchr::memmem::Finder::new(r#"""""#);
    let mut in_string = false;
    let is_comment = |line: &str| {
        let code = line.trim_ascii();
        let was_in_string = in_string;
        in_string ^= quotes.find_iter(code.as_bytes()).count() % 2 == 1;
        was_in_string
            || matches!(
                code.as_bytes(),
                [b'#' | b'@', ..]
                    | [b'/', b'/' | b'*', ..]
                    | [b'*']
                    | [b'*', b' ' | b'/', ..]
                    | [b'-', b'-', b' ', ..]
                    | [b'"', b'"', b'"', ..]
            )
    };
    text.lines().map(is_comment).collect()
}

/// The name that a line defines with a keyword: `parse` in `pub fn parse(text: &str)`.
pub fn defined_name(line: &str) -> Option<&str> {
    let (keyword, rest) = first_word(line);
    let is_keyword = matches!(
        keyword,
        "class"
            | "def"
            | "defmodule"
            | "defp"
            | "enum"
            | "fn"
            | "fun"
            | "func"
            | "function"
            | "impl"
            | "interface"
            | "mod"
            | "module"
            | "namespace"
            | "struct"
            | "sub"
            | "trait"
            | "type"
    );
    if !is_keyword || !rest.starts_with([' ', '<', '*']) {
        return None;
    }
    // Go puts a method's receiver before its name.
    let after_receiver = rest.strip_prefix(" (").and_then(|rest| rest.split_once(')'));
    let name = name_at(after_receiver.map_or(rest, |(_, rest)| rest));
    (!name.is_empty()).then_some(name)
}

/// The start of `code`, up to any parameters, body or value.
pub fn name_at(code: &str) -> &str {
    code.split(['(', '{', '=']).next().unwrap_or_default().trim().trim_end_matches([':', ';'])
}

/// Whether a line starts a block that has no name, or brings in names from elsewhere.
pub fn is_statement(line: &str) -> bool {
    matches!(
        first_word(line).0,
        "assert"
            | "await"
            | "begin"
            | "case"
            | "catch"
            | "defer"
            | "do"
            | "elif"
            | "else"
            | "elsif"
            | "end"
            | "ensure"
            | "except"
            | "finally"
            | "for"
            | "foreach"
            | "from"
            | "if"
            | "import"
            | "let"
            | "loop"
            | "match"
            | "raise"
            | "rescue"
            | "return"
            | "select"
            | "switch"
            | "throw"
            | "try"
            | "unless"
            | "until"
            | "use"
            | "when"
            | "where"
            | "while"
            | "with"
            | "yield"
    )
}

/// A line without its indentation and the words that may stand before a definition.
pub fn without_modifiers(line: &str) -> &str {
    let mut code = line.trim_ascii_start();
    loop {
        let (word, rest) = split_word(code);
        let is_modifier = matches!(
            word,
            "abstract"
                | "async"
                | "const"
                | "default"
                | "export"
                | "extern"
                | "final"
                | "internal"
                | "local"
                | "override"
                | "private"
                | "protected"
                | "pub"
                | "public"
                | "static"
                | "typedef"
                | "unsafe"
                | "var"
        );
        let after = match word {
            _ if !is_modifier => None,
            // `pub(crate)`
            "pub" => rest.split_once(' ').map(|(_, after)| after),
            _ => rest.strip_prefix(' '),
        };
        let Some(after) = after else { return code };
        code = after;
    }
}

fn first_word(line: &str) -> (&str, &str) {
    split_word(without_modifiers(line))
}

fn split_word(code: &str) -> (&str, &str) {
    code.split_at(code.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count())
}
