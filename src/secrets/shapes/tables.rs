//! Secrets in columns: exported logins and cookie jars.

use std::ops::Range;

use super::range_in;
use crate::secrets::names::{Secrecy, secrecy};
use crate::secrets::{placeholder, value};

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut header: Option<Header> = None;
    for line in text.lines() {
        let cells = header.as_ref().and_then(|header| header.secrets_in(line));
        if let Some(cells) = cells {
            found.extend(cells.into_iter().map(|cell| range_in(text, cell)));
        } else {
            header = Header::read(line);
            found.extend(cookie_in(line).map(|cookie| range_in(text, cookie)));
        }
    }
    found
}

/// The first row of a CSV file that has a column of secrets.
struct Header(Vec<Secrecy>);

impl Header {
    fn read(line: &str) -> Option<Self> {
        let is_title = |cell: &str| {
            cell.starts_with(char::is_alphabetic)
                && cell.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(&byte))
        };
        // Indented, or with a space after the comma, it is a list in code or prose.
        if line.starts_with([' ', '\t'])
            || !line.contains(',')
            || line.contains(", ")
            || !cells(line).all(is_title)
        {
            return None;
        }
        let columns: Vec<_> = cells(line).map(secrecy).collect();
        columns.iter().any(|&column| column > Secrecy::None).then_some(Self(columns))
    }

    /// Nothing, if the table has ended.
    fn secrets_in<'a>(&self, row: &'a str) -> Option<Vec<&'a str>> {
        let is_secret = |&(cell, &column): &(&str, &Secrecy)| match column {
            Secrecy::None => false,
            Secrecy::Related => value::is_generated(cell),
            Secrecy::Key | Secrecy::Password => !value::is_stock(cell) && !placeholder::is_in(cell),
        };
        let is_row = cells(row).count() == self.0.len();
        is_row.then(|| cells(row).zip(&self.0).filter(is_secret).map(|(cell, _)| cell).collect())
    }
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let ends_cell = move |c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    };
    row.split(ends_cell).map(|cell| cell.trim_matches(['"', '\u{FEFF}']))
}

/// The last of the seven fields in the format of curl, wget and browser exports.
fn cookie_in(line: &str) -> Option<&str> {
    let (_, fields) = line.split_once('\t')?;
    let fields = fields.strip_prefix("TRUE\t").or(fields.strip_prefix("FALSE\t"))?;
    fields.split('\t').nth(4).filter(|cookie| cookie.len() >= 8)
}
