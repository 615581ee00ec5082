//! What the program, `/tabbit` and the settings card know of the plugin's health.

pub mod command;
mod examine;
mod report;

use std::fmt;

use serde::Serialize;

pub use self::examine::examine;
pub use self::report::{Check, Report, Verdict, printable};
use crate::gateway::{Gateway, State};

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
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match self.state {
            State::Up => "up",
            State::Loading => "loading",
            State::Down => "down",
        };
        write!(f, "The gateway at {} is {state}", self.url)?;
        if let Some(pid) = self.pid {
            write!(f, " (launched by this plugin, process {pid})")?;
        }
        f.write_str(".")
    }
}
