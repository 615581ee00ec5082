//! Whether a gateway is up.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::{Response, StatusCode};
use serde::Serialize;
use tokio::time::{sleep, timeout};

use super::cause::Cause;
use super::error_response::ErrorResponse;
use super::network::{self, Route, root_cause};
use crate::address::Address;

const CACHE_WINDOW: Duration = Duration::from_secs(15);
/// Some gateways answer a health check only after asking Tabbit. Holding the connection is proof enough.
const SLOW: Duration = Duration::from_millis(250);
/// A process that is going down can accept one last connection.
const SHUTDOWN_LAG: Duration = Duration::from_millis(50);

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
pub async fn ping(address: &Address, wait: Duration) -> bool {
    let answered = async {
        // Windows takes two seconds to report a closed port, unless we knock first.
        if cfg!(windows) {
            return matches!(ask(address, wait).await, Ok(Some(_)));
        }
        get_health(address, Route::to(address).await).await.is_ok()
    };
    timeout(wait, answered).await.unwrap_or(false)
}

/// Whether the port is open, without a request. Behind a proxy that cannot be seen, and counts as yes.
pub async fn listens(address: &Address) -> bool {
    knock(address, Route::to(address).await).await.is_ok()
}

pub(super) async fn probe(address: &Address) -> Result<(), Absence> {
    ask(address, SLOW).await.map(drop)
}

pub(super) async fn state(address: &Address) -> State {
    match ask(address, SLOW).await {
        Ok(Some(response)) if response.status() == StatusCode::SERVICE_UNAVAILABLE => {
            let is_loading = ErrorResponse::read(response).await.cause() == Cause::Loading;
            if is_loading { State::Loading } else { State::Up }
        }
        Ok(_) => State::Up,
        Err(_) => State::Down,
    }
}

/// `None` when the port accepts connections but takes longer than `wait` to answer.
async fn ask(address: &Address, wait: Duration) -> Result<Option<Response>, Absence> {
    let route = Route::to(address).await;
    knock(address, route).await?;
    let response = timeout(wait, get_health(address, route)).await.ok().transpose();
    response.map_err(|error| Absence::Obstructed(root_cause(&error)))
}

async fn knock(address: &Address, route: Route) -> Result<(), Absence> {
    if route == Route::Proxy {
        return Ok(());
    }
    let sockets = network::resolve(address).await.map_err(|error| Absence::Obstructed(error.to_string()))?;
    if network::listens(&sockets).await { Ok(()) } else { Err(Absence::Closed) }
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
    pub fn was_just_seen(&self) -> bool {
        self.alive_at.lock().is_some_and(|seen| seen.elapsed() < CACHE_WINDOW)
    }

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

    /// Probes twice if the first connection breaks.
    pub async fn probe_patiently(&self, address: &Address) -> Result<(), Absence> {
        let found = self.probe(address).await;
        if let Err(Absence::Obstructed(_)) = found {
            sleep(SHUTDOWN_LAG).await;
            return self.probe(address).await;
        }
        found
    }
}
