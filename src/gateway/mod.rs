//! The client of an OpenAI-compatible gateway. It knows nothing of DSH.

mod chat;
mod error_response;
mod explain;
mod health;
mod key;
mod launch;
mod message;
mod models;
mod network;
mod os;
mod queue;
mod reply;
mod retry;

use std::collections::HashMap;
use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

pub use self::chat::Chat;
pub use self::health::{Readiness, State, Status, ping};
pub use self::message::{Message, Role, request_size};
pub use self::reply::{Completion, Delta, Usage};
use self::{health::Health, key::Key, queue::Queue};
use crate::address::Address;
use crate::settings::Settings;

/// Cheap to make for each request. Dropping any of its futures cancels the work.
#[derive(Clone)]
pub struct Gateway {
    settings: Arc<Settings>,
    key: Key,
    shared: Arc<Shared>,
}

/// What all of this process's callers of one address have in common.
#[derive(Default)]
struct Shared {
    health: Health,
    queue: Queue,
}

static SHARED: Lazy<Mutex<HashMap<Address, Arc<Shared>>>> = Lazy::new(Mutex::default);

impl Gateway {
    pub fn new(settings: Arc<Settings>, key: Option<String>) -> Self {
        let shared = Arc::clone(SHARED.lock().entry(settings.gateway_url.clone()).or_default());
        Self { settings, key: key.map(|pasted| Key::new(&pasted)).unwrap_or_default(), shared }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn has_key(&self) -> bool {
        self.key.value().is_some()
    }

    fn address(&self) -> &Address {
        &self.settings.gateway_url
    }
}
