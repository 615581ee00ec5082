//! The client of an OpenAI-compatible gateway. It knows nothing of DSH.
//!
//! Call `prepare` first. The getters for the model and the limits then answer from what it learnt, and never wait.

mod catalog;
mod cause;
mod chat;
mod endpoint;
mod error_response;
mod explain;
mod health;
mod key;
mod launch;
mod message;
mod network;
mod os;
mod queue;
mod recognition;
mod reply;
mod request;
mod retry;
mod servers;
mod tokens;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use tokio::time::sleep;

use self::catalog::NoCatalog;
pub use self::catalog::{Catalog, Offer};
use self::chat::Call;
pub use self::chat::requests_sent;
use self::endpoint::Endpoint;
use self::explain::Explainer;
use self::health::{Absence, Health};
pub use self::health::{Readiness, State, Status, listens, ping};
pub use self::key::Key;
use self::launch::Launcher;
pub use self::message::{Message, Role, request_size};
use self::queue::Queue;
use self::recognition::Recognition;
pub use self::reply::{Completion, Delta, Usage};
pub use self::request::Chat;
use self::request::Feature;
use self::retry::RetryPolicy;
use self::servers::Capacity;
use crate::address::Address;
use crate::failure::{Failure, Kind, Result};
use crate::secrets::Filter;
use crate::settings::Settings;
use crate::words::say;

/// For a list that somebody is waiting to see.
const LIST_TIMEOUT: Duration = Duration::from_secs(5);

/// Cheap to make for each request. Dropping any of its futures cancels the work.
#[derive(Clone)]
pub struct Gateway {
    endpoint: Endpoint,
    shared: Arc<Shared>,
}

/// What all of this process's callers of one address have in common.
#[derive(Default)]
struct Shared {
    health: Health,
    recognition: Recognition,
    queue: Queue,
    /// By model.
    unsupported: Mutex<HashMap<String, Vec<Feature>>>,
}

static SHARED: Lazy<Mutex<HashMap<Address, Arc<Shared>>>> = Lazy::new(Mutex::default);

impl Gateway {
    pub fn new(settings: Arc<Settings>, key: Option<String>) -> Self {
        let shared = Arc::clone(SHARED.lock().entry(settings.gateway_url.clone()).or_default());
        let key = key.map(|pasted| Key::new(&pasted)).unwrap_or_default();
        Self { endpoint: Endpoint { settings, key }, shared }
    }

    pub fn settings(&self) -> &Settings {
        &self.endpoint.settings
    }

    pub fn has_key(&self) -> bool {
        self.endpoint.key.value().is_some()
    }

    /// A filter that also knows this gateway's key.
    pub fn key_filter(&self) -> Filter {
        self.endpoint.key.filter()
    }

    /// Makes sure that the gateway is up, launching it if the settings allow.
    pub async fn ensure(&self) -> Result<Readiness> {
        let (health, launcher) = (&self.shared.health, self.launcher());
        if health.was_just_seen() {
            return Ok(Readiness::Cached);
        }
        let readiness = match health.probe_patiently(self.endpoint.address()).await {
            Ok(()) => Readiness::AlreadyRunning,
            Err(absence) => {
                self.doubt();
                if !launcher.is_enabled() {
                    return Err(self.explainer().unreachable(&absence));
                }
                launcher.start().await?
            }
        };
        health.confirm();
        if launcher.is_enabled() {
            launcher.journal().settle();
        }
        Ok(readiness)
    }

    /// As `ensure`, and then learns what the gateway is and how much `model` takes. `None` is the default model.
    pub async fn prepare(&self, model: Option<&str>) -> Result<Readiness> {
        self.endpoint.check_key()?;
        let (began, readiness) = (SystemTime::now(), self.ensure().await?);
        let mut retries = RetryPolicy::new(self.settings());
        while let Err(loading) = self.shared.recognition.renew(&self.endpoint).await {
            sleep(retries.pause(&loading, None).ok_or_else(|| self.explainer().refused(&loading))?).await;
        }
        // Launching it yet again would only repeat a crash, such as a model too large to load.
        if retries.has_seen_loading() && health::probe(self.endpoint.address()).await.is_err() {
            self.doubt();
            self.launcher().crash(began).await.map_or(Ok(()), Err)?;
        }
        let model = self.model_for(model.unwrap_or(&self.settings().agent_model));
        self.shared.recognition.preload(&self.endpoint, &model).await;
        Ok(readiness)
    }

    /// Sends one request, however large: keeping to `input_limit` is the caller's job.
    pub async fn chat(
        &self,
        chat: Chat<'_>,
        mut on_delta: impl FnMut(Delta<'_>) + Send,
    ) -> Result<Completion> {
        self.prepare(Some(chat.model)).await?;
        Call::new(self, chat).run(&mut on_delta).await
    }

    /// What is known of the gateway so far, which is nothing before the first request.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.shared.recognition.catalog()
    }

    /// The model for a caller who names none.
    pub fn model(&self) -> String {
        self.model_for(&self.settings().agent_model)
    }

    /// `asked`, unless that is merely the default and the gateway has only one model.
    pub fn model_for(&self, asked: &str) -> String {
        let is_default = self.settings().automatic.model && asked == self.settings().agent_model;
        self.catalog().only_model().filter(|_| is_default).unwrap_or(asked).into()
    }

    /// The most characters for a request that is made from `texts`. Dense text, such as Chinese, lowers it.
    pub fn input_limit<'a>(&self, model: &str, texts: impl IntoIterator<Item = &'a str>) -> Option<usize> {
        let (settings, catalog) = (self.settings(), self.catalog());
        match (catalog.server.capacity, catalog.context(model)) {
            _ if !settings.automatic.input_limit => settings.input_limit,
            (Capacity::Chars(limit), _) => Some(limit),
            (_, Some(context)) => Some(tokens::input_limit(context, texts)),
            (_, None) => settings.input_limit,
        }
    }

    /// Whether `prepare` cannot raise the input limit.
    pub fn is_limit_settled(&self) -> bool {
        let is_fixed = self.shared.recognition.is_fresh() && !self.catalog().server.counts_tokens();
        is_fixed || !self.settings().automatic.input_limit
    }

    /// How many requests may be in flight.
    pub fn concurrency(&self) -> usize {
        let settings = self.settings();
        let is_serial = settings.automatic.concurrency && self.catalog().server.one_at_a_time;
        self.shared.queue.limit(if is_serial { 1 } else { settings.max_concurrency })
    }

    /// Whether a request that is sent now would have to wait for others.
    pub fn is_full(&self) -> bool {
        self.shared.queue.is_full(self.concurrency())
    }

    /// Some gateways answer for a model that they do not have, so a caller's choice is checked against the list.
    pub async fn check_model(&self, model: &str) -> Result<()> {
        if self.catalog().offer(model) == Offer::Missing {
            self.shared.recognition.reread(&self.endpoint).await;
        }
        let catalog = self.catalog();
        if catalog.offer(model) != Offer::Missing {
            return Ok(());
        }
        let message = catalog.describe_missing(model);
        Err(Failure::new(Kind::Usage, message).help(say!("choose-listed-model")))
    }

    /// Refuses a gateway through which the child would see other code than there is.
    pub fn check_drafts(&self) -> Result<()> {
        let catalog = self.catalog();
        let Some(name) = catalog.server_name().filter(|_| catalog.server.damages_code) else { return Ok(()) };
        let message = say!("gateway-damages-code", name);
        Err(Failure::new(Kind::Usage, message).help("Leave `write_to` out and edit the files yourself."))
    }

    /// Asks for the list now, and so renews the catalog. `None` when there is no list. Launches nothing.
    pub async fn models(&self) -> Result<Option<Vec<String>>> {
        self.endpoint.check_key()?;
        match Catalog::fetch(&self.endpoint, LIST_TIMEOUT).await {
            Ok(catalog) => self.shared.recognition.store(catalog),
            Err(NoCatalog::Refused(response)) => return Err(self.explainer().refused(&response)),
            Err(NoCatalog::Unanswered(error)) => {
                let absence = health::probe(self.endpoint.address()).await.err();
                let absence = absence.unwrap_or(Absence::Obstructed(network::root_cause(&error)));
                return Err(self.explainer().unreachable(&absence));
            }
        }
        Ok(self.catalog().models.clone())
    }

    /// Fails if the key is refused, without a chat request. llama.cpp shows its list to anyone, but wants the key
    /// for a single entry, even one that it does not have.
    pub async fn check_key(&self) -> Result<()> {
        match catalog::get(&self.endpoint, self.endpoint.address().unlisted_model(), LIST_TIMEOUT).await {
            // Not 403, which proxies answer for any path that they do not know.
            Err(NoCatalog::Refused(response)) if response.status == Some(401) => {
                Err(self.explainer().refused(&response))
            }
            _ => Ok(()),
        }
    }

    /// Fails if `ensure` would, as far as that shows without launching anything.
    pub async fn rehearse(&self) -> Result<()> {
        match health::probe(self.endpoint.address()).await {
            Ok(()) => Ok(()),
            Err(Absence::Closed) if self.launcher().is_enabled() => self.launcher().start_folder().map(drop),
            Err(absence) => Err(self.explainer().unreachable(&absence)),
        }
    }

    pub async fn status(&self) -> Status {
        let launcher = self.launcher();
        let (state, pid) = tokio::join!(health::state(self.endpoint.address()), launcher.launched_pid());
        let is_starting = state == State::Down && pid.is_some() && launcher.journal().pending().is_some();
        Status { state: if is_starting { State::Loading } else { state }, pid }
    }

    /// Ends the gateway that we launched, with its children, and returns its process id.
    pub async fn stop(&self) -> Result<u32> {
        let stopped = self.launcher().stop().await;
        self.doubt();
        stopped
    }

    pub fn log_path(&self) -> PathBuf {
        self.launcher().journal().log()
    }

    /// The gateway may be gone, and whatever answers next may be another.
    fn doubt(&self) {
        self.shared.health.doubt();
        self.shared.recognition.doubt();
    }

    fn launcher(&self) -> Launcher<'_> {
        Launcher::new(&self.endpoint, &self.shared.health)
    }

    fn explainer(&self) -> Explainer<'_> {
        Explainer::new(&self.endpoint, self.catalog().server)
    }
}
