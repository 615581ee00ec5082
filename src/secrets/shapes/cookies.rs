//! Cookies, whatever their names: in headers, and in the jars of curl, wget and browser exports.

use std::ops::Range;

use memchr::memmem;

use super::assignments::bare;
use super::range_in;
use crate::secrets::value;

pub fn find(text: &str, names: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut read = 0;
    for name in names.iter().filter(|name| text[(*name).clone()].ends_with("ookie")) {
        if name.start >= read
            && let Some(header) = header(&text[name.end..])
        {
            read = range_in(text, header).end;
            found.extend(in_header(header).map(|cookie| range_in(text, cookie)));
        }
    }
    // A line of a jar ends with a flag, a time, the name and the value.
    for flag in ["\tTRUE\t", "\tFALSE\t"] {
        for start in memmem::find_iter(text.as_bytes(), flag) {
            found.extend(in_jar(&text[start + flag.len()..]).map(|cookie| range_in(text, cookie)));
        }
    }
    found
}

fn header(after_name: &str) -> Option<&str> {
    let rest = after_name.trim_start_matches(['"', '\'']).strip_prefix(':')?;
    rest.trim_start_matches([' ', '"', '\'']).split(['\r', '\n', '"', '\'']).next()
}

fn in_header(header: &str) -> impl Iterator<Item = &str> {
    let cookies = header.split(';').filter_map(|cookie| cookie.split_once('='));
    cookies.map(|(_, cookie)| bare(cookie, false)).filter(|cookie| value::is_generated(cookie))
}

fn in_jar(after_flag: &str) -> Option<&str> {
    let (expires, rest) = after_flag.split_once('\t')?;
    expires.parse::<f64>().ok()?;
    let (name, rest) = rest.split_once('\t')?;
    rest.split(['\t', '\r', '\n']).next().filter(|cookie| cookie.len() >= 8 && !name.contains('\n'))
}
