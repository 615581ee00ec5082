//! A gateway's address, as people write or paste it.

use std::fmt;

use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(Url);

impl Address {
    pub fn parse(typed: &str) -> Option<Self> {
        let url = Url::parse(typed).ok()?;
        matches!(url.scheme(), "http" | "https").then_some(Self(url))
    }
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        Self::parse(&typed).ok_or("not an http or https address")
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}
