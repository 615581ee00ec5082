//! Whether an assigned value is a secret. The surer the name and the form, the less it has to look like one.

use crate::secrets::names::Secrecy;
use crate::secrets::{has_placeholder, value};

/// How sure we are that a value is written out, and is not an expression or the next word of a sentence.
#[derive(Clone, Copy)]
pub enum Form {
    /// `NAME=value`, as the environment has it.
    Variable,
    /// `name = "value"`, `<name>value`
    Literal,
    /// `name: value`, which in code is a variable or a type.
    Bare,
    /// `--name value`, `("NAME", "value")`
    Adjacent,
}

pub fn is_secret(value: &str, secrecy: Secrecy, form: Form) -> bool {
    let is_chosen = |shortest| {
        value.len() >= shortest && value.is_ascii() && value::is_decorated(value) && !value::is_code(value)
    };
    let fits = match (secrecy, form) {
        (Secrecy::None, _) | (Secrecy::Related, Form::Adjacent) => false,
        (Secrecy::Related, _) => value::is_generated(value) && is_one_piece(value),
        _ if value::is_generated(value) || is_long_word(value) => true,
        (_, Form::Variable) => {
            is_chosen(6)
                || (is_plain_password(&value.to_ascii_lowercase()) && value.contains(char::is_lowercase))
        }
        (Secrecy::Password, Form::Bare) => is_chosen(6),
        _ if value::is_stock_with_counting(value) => false,
        (Secrecy::Key, Form::Adjacent) => false,
        (Secrecy::Key, _) => is_chosen(10),
        (Secrecy::Password, Form::Adjacent) => is_chosen(8) && value.contains(char::is_numeric),
        (Secrecy::Password, Form::Literal) => {
            is_chosen(6) || (is_plain_password(value) && (value.len() >= 20 || !value::has_stock_word(value)))
        }
    };
    fits && !is_harmless(value)
}

fn is_harmless(value: &str) -> bool {
    // These keys are meant to be shipped to browsers.
    let is_published = ["pk_live_", "pk_test_", "phc_"].iter().any(|prefix| value.starts_with(prefix));
    is_published
        || value::is_example(value)
        || value::is_stock(value)
        || value::is_reference(value)
        || value::is_location(value)
        || has_placeholder(value)
}

/// Capitals would make it a label or a constant, and `user_password` is the name of a field.
fn is_plain_password(value: &str) -> bool {
    value.len() >= 8 && value.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// A key of letters alone can happen to be readable. The name of a variable would say what it holds.
fn is_long_word(value: &str) -> bool {
    value.len() >= 32
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && value::words(value).all(|word| word.len() < 3 || !value::is_stock(word))
}

/// Identifiers such as UUIDs and cache keys come in short groups.
fn is_one_piece(value: &str) -> bool {
    value.split(['-', '_', ':', '.']).any(|piece| piece.len() >= 16 && value::is_random(piece))
}
