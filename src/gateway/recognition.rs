//! Keeping a gateway's catalog at hand, so that a request seldom waits for it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::catalog::{self, Catalog, NoCatalog};
use super::cause::Cause;
use super::endpoint::Endpoint;
use super::error_response::ErrorResponse;
use super::servers::{Capacity, NativeApi};

/// A context changes with each restart or model load, and such servers answer at once.
const SHORT_LIFE: Duration = Duration::from_secs(15);
/// Other gateways do not change, and may ask Tabbit for their list.
const LONG_LIFE: Duration = Duration::from_mins(10);
/// How long requests wait for a first catalog, and for a newer one.
const FIRST_WAIT: Duration = Duration::from_secs(3);
const RENEWAL_WAIT: Duration = Duration::from_millis(100);
/// One gateway starts a browser to answer. The lookup goes on when nobody waits any more.
const LOOKUP_TIMEOUT: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct Recognition(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    catalog: Arc<Catalog>,
    /// `None` before the first catalog, and once the gateway may be another.
    expires: Option<Instant>,
    lookup: Option<Lookup>,
    /// What the last lookup was told, if the gateway was still loading.
    loading: Option<ErrorResponse>,
    /// Models that were loaded for this catalog, whether or not that told us their context.
    preloaded: HashSet<String>,
}

#[derive(Clone)]
struct Lookup {
    done: CancellationToken,
    awaited_until: Instant,
}

impl Recognition {
    pub fn catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.0.lock().catalog)
    }

    pub fn is_fresh(&self) -> bool {
        self.0.lock().expires.is_some_and(|expires| Instant::now() < expires)
    }

    /// The gateway has restarted, or acted against its catalog. The next request waits for a new one.
    pub fn doubt(&self) {
        self.0.lock().expires = None;
    }

    pub fn store(&self, catalog: Catalog) {
        self.0.lock().store(catalog);
    }

    /// Renews a catalog that has expired. Fails only while the gateway is loading.
    pub async fn renew(&self, endpoint: &Endpoint) -> Result<(), ErrorResponse> {
        let lookup = {
            let mut state = self.0.lock();
            let wait = match state.expires {
                Some(expires) if Instant::now() < expires => return Ok(()),
                Some(_) => RENEWAL_WAIT,
                None => FIRST_WAIT,
            };
            state.lookup.get_or_insert_with(|| self.look_up(endpoint.clone(), wait)).clone()
        };
        match timeout_at(lookup.awaited_until, lookup.done.cancelled()).await {
            Ok(()) => self.0.lock().loading.clone().map_or(Ok(()), Err),
            Err(_) => Ok(()),
        }
    }

    /// Loads `model` if that is the only way to learn its context. The request would load it anyway.
    pub async fn preload(&self, endpoint: &Endpoint, model: &str) {
        let catalog = self.catalog();
        let can_load = catalog.server.capacity == Capacity::LoadedContext(NativeApi::Ollama);
        if !can_load || !catalog.lacks_context(model) || self.0.lock().preloaded.contains(model) {
            return;
        }
        // Whatever goes wrong here will go wrong for the chat request too, which reports it.
        let _ = catalog::preload(endpoint, model).await;
        self.reread(endpoint).await;
        self.0.lock().preloaded.insert(model.into());
    }

    /// Asks again now, and keeps the old catalog if that fails.
    pub async fn reread(&self, endpoint: &Endpoint) {
        if let Ok(catalog) = Catalog::fetch(endpoint, FIRST_WAIT).await {
            self.store(catalog);
        }
    }

    fn look_up(&self, endpoint: Endpoint, wait: Duration) -> Lookup {
        let lookup = Lookup { done: CancellationToken::new(), awaited_until: Instant::now() + wait };
        let (state, done) = (Arc::clone(&self.0), lookup.done.clone().drop_guard());
        tokio::spawn(async move {
            let outcome = Catalog::fetch(&endpoint, LOOKUP_TIMEOUT).await;
            state.lock().conclude(outcome);
            drop(done);
        });
        lookup
    }
}

impl State {
    fn store(&mut self, catalog: Catalog) {
        let life = if catalog.server.counts_tokens() { SHORT_LIFE } else { LONG_LIFE };
        tracing::info!(server = catalog.server_name(), models = catalog.names().len(), "gateway recognised");
        self.catalog = Arc::new(catalog);
        self.expires = Some(Instant::now() + life);
        self.preloaded.clear();
    }

    fn conclude(&mut self, outcome: Result<Catalog, NoCatalog>) {
        self.lookup = None;
        self.loading = None;
        match outcome {
            Ok(catalog) => self.store(catalog),
            Err(NoCatalog::Refused(response)) if response.cause() == Cause::Loading => {
                self.loading = Some(response);
                self.expires = None;
            }
            // The next request may bring a better key, or find the gateway up again.
            Err(NoCatalog::Refused(response)) if response.cause() == Cause::Key => self.expires = None,
            Err(NoCatalog::Unanswered(error)) if error.is_connect() => self.expires = None,
            Err(_) => self.expires = Some(Instant::now() + SHORT_LIFE),
        }
    }
}
