//! The gateway's key: how it is sent, and how it is kept out of messages.

use std::slice;

use reqwest::RequestBuilder;

use crate::failure::{Failure, Kind, Result};
use crate::secrets::Filter;
use crate::words::say;

#[derive(Clone, Default)]
pub struct Key(String);

impl Key {
    pub fn new(pasted: &str) -> Self {
        let bare = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{FEFF}');
        let pasted = pasted.trim_matches(bare);
        let key = match pasted.split_once(' ') {
            Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => key.trim_matches(bare),
            _ => pasted,
        };
        Self(key.into())
    }

    pub fn value(&self) -> Option<&str> {
        (!self.0.is_empty()).then_some(&self.0)
    }

    /// Refuses a key that no header can carry. `name` is where it came from.
    pub fn check(&self, name: &str) -> Result<()> {
        if self.0.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            return Ok(());
        }
        let key = say!("key-place", name);
        Err(Failure::new(Kind::Key, say!("key-unsendable", key = key.clone())).help(say!("key-alone", key)))
    }

    pub fn sign(&self, request: RequestBuilder) -> RequestBuilder {
        match self.value() {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    /// Masks what a gateway said or printed, which may repeat this key or any other secret.
    pub fn redact(&self, text: &str) -> String {
        self.filter().mask(text).into()
    }

    pub fn filter(&self) -> Filter {
        Filter::new(None, slice::from_ref(&self.0))
    }
}
