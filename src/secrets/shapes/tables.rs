//! Columns of secrets in CSV, as consoles and password managers export them.

use std::ops::Range;

use memchr::memrchr;

use super::range_in;
use crate::secrets::names::{Secrecy, secrecy};
use crate::secrets::{has_placeholder, value};

/// The secrets below those of the names that are a column's title.
pub fn find(text: &str, names: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut read = 0;
    for name in names {
        if name.start < read {
            continue;
        }
        let start = memrchr(b'\n', &text.as_bytes()[..name.start]).map_or(0, |end| end + 1);
        let mut lines = text[start..].lines();
        let first = lines.next().unwrap_or_default();
        read = start + first.len();
        let Some(header) = Header::read(first) else { continue };
        for row in lines.take_while(|row| cells(row).count() == header.0.len()) {
            read = range_in(text, row).end;
            found.extend(header.secrets_in(row).map(|cell| range_in(text, cell)));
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

    fn secrets_in<'a>(&self, row: &'a str) -> impl Iterator<Item = &'a str> {
        let is_secret = |&(cell, &column): &(&str, &Secrecy)| match column {
            Secrecy::None => false,
            Secrecy::Related => value::is_generated(cell),
            Secrecy::Key | Secrecy::Password => !value::is_stock(cell) && !has_placeholder(cell),
        };
        cells(row).zip(&self.0).filter(is_secret).map(|(cell, _)| cell)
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
