//! What the program, `/tabbit` and the settings card know of the plugin's health.

pub mod command;
mod examine;
pub mod glance;
mod overview;
mod report;
pub mod review;

use serde::Serialize;

pub use self::examine::examine;
pub use self::report::{Check, Readiness, Report, Verdict, printable};
use crate::gateway::{Gateway, State};
use crate::words::{Words, say};

/// What `/tabbit` prints.
type Lines = Vec<Words>;

#[derive(Debug, Serialize)]
pub struct Status {
    pub url: String,
    pub state: State,
    /// Set while a gateway that we launched lives.
    pub pid: Option<u32>,
}

impl Status {
    pub async fn of(gateway: &Gateway) -> Self {
        let found = gateway.status().await;
        Self { url: gateway.settings().gateway_url.to_string(), state: found.state, pid: found.pid }
    }

    pub fn words(&self) -> Words {
        let state = match self.state {
            State::Up => "up",
            State::Loading => "loading",
            State::Down => "down",
        };
        let launched = self.pid.map(|pid| say!("launched-by-us", pid = pid.to_string()));
        say!("gateway-state", url = &self.url, state, launched)
    }
}
