//! The data of a Kubernetes `Secret`, whatever its keys are called.

use std::ops::Range;

use memchr::memmem;

use super::range_in;
use crate::secrets::value;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if memmem::find(text.as_bytes(), b"\nkind: Secret").is_none() && !text.starts_with("kind: Secret") {
        return found;
    }
    let is_secret = |document: &&str| document.lines().any(|line| line.trim_end() == "kind: Secret");
    for document in text.split("\n---").filter(is_secret) {
        let mut is_in_data = false;
        for line in document.lines() {
            if !line.starts_with(' ') {
                is_in_data = matches!(line.trim_end(), "data:" | "stringData:");
            } else if is_in_data && let Some((_, data)) = line.split_once(": ") {
                let data = data.trim().trim_matches(['"', '\'']);
                if data.len() >= value::SHORTEST_SECRET
                    && !value::is_stock(data)
                    && !value::is_reference(data)
                {
                    found.push(range_in(text, data));
                }
            }
        }
    }
    found
}
