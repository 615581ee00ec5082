//! Whether a gateway is up, and making sure that it is.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::{Response, StatusCode};
use serde::Serialize;
use tokio::time::{sleep, timeout};

use super::error_response::ErrorResponse;
use super::network::{self, Route, root_cause};
use super::{Address, Gateway};
use crate::failure::Result;

const CACHE_WINDOW: Duration = Duration::from_secs(15);
/// Some gateways answer a health check only after asking Tabbit. Holding the connection is proof enough.
const SLOW: Duration = Duration::from_millis(250);
/// A process that is going down can accept one last connection.
const LAST_GASP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Readiness {
    Started,
    AlreadyRunning,
    Cached,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Status {
    pub state: State,
    /// Set while a gateway that we launched lives.
    pub pid: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Up,
    /// Loading its model, or launched and not yet listening.
    Loading,
    Down,
}

/// Why a probe found no gateway.
#[derive(Clone, Debug)]
pub(super) enum Absence {
    /// Nothing listens, so a launch could help.
    Closed,
    /// An unknown name, a bad certificate, a port that does not speak HTTP: a launch would change nothing.
    Obstructed(String),
}

/// Whether any HTTP response to a keyless `GET /healthz` arrives in time.
pub async fn ping(address: &Address, retries: Duration) -> bool {
    let answered = async {
        // Windows takes two seconds to report a closed port, unless we knock first.
        if cfg!(windows) {
            return matches!(ask(address, retries).await, Ok(Some(_)));
        }
        get_health(address, Route::to(address).await).await.is_ok()
    };
    timeout(retries, answered).await.unwrap_or(false)
}

pub(super) async fn probe(address: &Address) -> Result<(), Absence> {
    ask(address, SLOW).await.map(drop)
}

/// `None` when the port accepts connections but takes longer than `retries` to answer.
async fn ask(address: &Address, retries: Duration) -> Result<Option<Response>, Absence> {
    let route = Route::to(address).await;
    if route != Route::Proxy {
        let sockets =
            network::resolve(address).await.map_err(|error| Absence::Obstructed(error.to_string()))?;
        if !network::listens(&sockets).await {
            return Err(Absence::Closed);
        }
    }
    let response = timeout(retries, get_health(address, route)).await.ok().transpose();
    response.map_err(|error| Absence::Obstructed(root_cause(&error)))
}

async fn get_health(address: &Address, route: Route) -> reqwest::Result<Response> {
    route.client()?.get(address.health()).send().await
}

#[derive(Default)]
pub(super) struct Health {
    alive_at: Mutex<Option<Instant>>,
    last_probe: tokio::sync::Mutex<Option<(Instant, Result<(), Absence>)>>,
}

impl Health {
    pub fn confirm(&self) {
        *self.alive_at.lock() = Some(Instant::now());
    }

    pub fn doubt(&self) {
        *self.alive_at.lock() = None;
    }

    /// Callers who ask at the same time share one probe, since each may cost a call to Tabbit.
    pub async fn probe(&self, address: &Address) -> Result<(), Absence> {
        let asked = Instant::now();
        let mut last = self.last_probe.lock().await;
        match &*last {
            Some((ended, found)) if *ended > asked => found.clone(),
            _ => {
                let found = probe(address).await;
                *last = Some((Instant::now(), found.clone()));
                found
            }
        }
    }
}

impl Gateway {
    /// Makes sure that the gateway is up, launching it if the settings allow.
    pub async fn ensure(&self) -> Result<Readiness> {
        let health = &self.shared.health;
        if health.alive_at.lock().is_some_and(|seen| seen.elapsed() < CACHE_WINDOW) {
            return Ok(Readiness::Cached);
        }
        let mut found = health.probe(self.address()).await;
        if let Err(Absence::Obstructed(_)) = found {
            sleep(LAST_GASP).await;
            found = health.probe(self.address()).await;
        }
        let readiness = match found {
            Ok(()) => Readiness::AlreadyRunning,
            Err(_) if self.starts_itself() => self.start().await?,
            Err(absence) => return Err(self.unreachable(&absence)),
        };
        health.confirm();
        if self.starts_itself() {
            self.journal().settle();
        }
        Ok(readiness)
    }

    /// Fails if `ensure` would, as far as that shows without launching anything.
    pub async fn rehearse(&self) -> Result<()> {
        match probe(self.address()).await {
            Ok(()) => Ok(()),
            Err(Absence::Closed) if self.starts_itself() => self.start_folder().map(drop),
            Err(absence) => Err(self.unreachable(&absence)),
        }
    }

    pub async fn status(&self) -> Status {
        let (found, pid) = tokio::join!(ask(self.address(), SLOW), self.launched_pid());
        let state = match found {
            Ok(Some(response)) if response.status() == StatusCode::SERVICE_UNAVAILABLE => {
                if ErrorResponse::read(response).await.is_loading() {
                    State::Loading
                } else {
                    State::Up
                }
            }
            Ok(_) => State::Up,
            Err(_) if pid.is_some() && self.journal().pending().is_some() => State::Loading,
            Err(_) => State::Down,
        };
        Status { state, pid }
    }

    fn starts_itself(&self) -> bool {
        self.settings.gateway_auto_start && !self.settings.gateway_start_command.is_empty()
    }
}
