//! What a gateway says of itself, in requests that cost no quota: its kind, its models and their contexts.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::endpoint::Endpoint;
use super::error_response::ErrorResponse;
use super::network::body_start;
use super::servers::{Capacity, NativeApi, OLLAMA, Server, UNKNOWN};
use crate::text::{closest, one_line};
use crate::words::{Words, say};

const MAX_BYTES: usize = 8 << 20;
/// What Ollama and LM Studio give a model unless they are told otherwise.
const DEFAULT_CONTEXT: usize = 4_096;
const MAX_NAMES_SHOWN: usize = 12;
const MAX_NAME_CHARS: usize = 80;

pub struct Catalog {
    pub(super) server: &'static Server,
    /// `None` when the gateway has no list.
    pub models: Option<Vec<String>>,
    /// Whether a web page came in place of the list.
    pub is_website: bool,
    /// In tokens, by model.
    contexts: Vec<(String, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offer {
    Listed,
    /// There is no list, or the gateway may serve more than it lists.
    Perhaps,
    Missing,
}

pub enum NoCatalog {
    Unanswered(reqwest::Error),
    Refused(ErrorResponse),
}

impl Default for Catalog {
    fn default() -> Self {
        Self { server: &UNKNOWN, models: None, is_website: false, contexts: Vec::new() }
    }
}

impl Catalog {
    pub(super) async fn fetch(endpoint: &Endpoint, timeout: Duration) -> Result<Self, NoCatalog> {
        let list = get(endpoint, endpoint.address().models(), timeout).await?;
        let Some(entries) = list["data"].as_array() else {
            let is_website = list.as_str().is_some_and(|body| body.trim_start().starts_with('<'));
            return Ok(Self { is_website, ..Self::default() });
        };
        let models: Vec<String> =
            entries.iter().filter_map(|entry| entry["id"].as_str()).map(Into::into).collect();
        let mut server = Server::that_lists(entries);
        let native = async |path| get(endpoint, endpoint.address().native(path), timeout).await.ok();
        let contexts = match server.capacity {
            Capacity::ListedContext(pointer) => contexts(&list["data"], "id", pointer),
            Capacity::LoadedContext(NativeApi::LmStudio) => {
                let all = native("/api/v1/models").await.unwrap_or_default();
                contexts(&all["models"], "key", "/loaded_instances/0/config/context_length")
            }
            // Ollama gives its own name only to models from its library, but a tag to all.
            _ if server.name == OLLAMA.name || (server.name.is_none() && are_tagged(&models)) => {
                let running = native("/api/ps").await.unwrap_or_default();
                if running["models"].is_array() {
                    server = &OLLAMA;
                }
                contexts(&running["models"], "name", "/context_length")
            }
            _ => Vec::new(),
        };
        Ok(Self { server, models: Some(models), is_website: false, contexts })
    }

    /// The kind of gateway, if we know it.
    pub fn server_name(&self) -> Option<&'static str> {
        self.server.name
    }

    pub fn names(&self) -> &[String] {
        self.models.as_deref().unwrap_or_default()
    }

    pub fn only_model(&self) -> Option<&str> {
        match self.names() {
            [only] if !only.contains('*') => Some(only),
            _ => None,
        }
    }

    pub fn offer(&self, model: &str) -> Offer {
        let names = self.names();
        if names.iter().any(|listed| (self.server.is_same_model)(listed, model)) {
            Offer::Listed
        } else if names.is_empty()
            || self.server.serves_unlisted
            || names.iter().any(|listed| is_wildcard_for(listed, model))
        {
            Offer::Perhaps
        } else {
            Offer::Missing
        }
    }

    /// Says that `model` is missing. Of a long list it shows the likeliest name and the start.
    pub fn describe_missing(&self, model: &str) -> Words {
        let names = self.names().iter().map(String::as_str);
        let likeliest = closest(model, names.clone());
        let others = names.filter(|&name| Some(name) != likeliest);
        let shown = likeliest.into_iter().chain(others).take(MAX_NAMES_SHOWN);
        let shown: Vec<_> = shown.map(|name| one_line(name, MAX_NAME_CHARS)).collect();
        say!("no-such-model", model, names = shown.join(", "), more = self.names().len() - shown.len())
    }

    /// The context in tokens that the gateway reported for `model`.
    pub fn reported_context(&self, model: &str) -> Option<usize> {
        // A server with one model answers with it under any name.
        let model = self.only_model().unwrap_or(model);
        let reported = self.contexts.iter().find(|(name, _)| (self.server.is_same_model)(name, model));
        reported.map(|&(_, context)| context)
    }

    /// The context to plan with, also for a model that is not loaded.
    pub fn context(&self, model: &str) -> Option<usize> {
        let is_assumed = self.lacks_context(model);
        self.reported_context(model).or(is_assumed.then_some(DEFAULT_CONTEXT))
    }

    /// Whether loading `model` would tell us its context. Ollama's cloud models are never loaded.
    pub(super) fn lacks_context(&self, model: &str) -> bool {
        matches!(self.server.capacity, Capacity::LoadedContext(_))
            && self.reported_context(model).is_none()
            && !model.ends_with("cloud")
    }
}

/// Has Ollama load a model, which it does for a request without a prompt.
pub async fn preload(endpoint: &Endpoint, model: &str) -> reqwest::Result<()> {
    let request = endpoint.request(Method::POST, endpoint.address().native("/api/generate")).await?;
    let body = json!({ "model": model, "stream": false }).to_string();
    request.body(body).timeout(endpoint.settings.request_timeout).send().await.map(drop)
}

/// `null` for a route that the gateway lacks, and a string for a body that is not JSON.
pub async fn get(endpoint: &Endpoint, url: Url, timeout: Duration) -> Result<Value, NoCatalog> {
    let response = async { endpoint.request(Method::GET, url).await?.timeout(timeout).send().await };
    let response = response.await.map_err(NoCatalog::Unanswered)?;
    match response.status().as_u16() {
        200..300 => {
            let body = body_start(response, MAX_BYTES, timeout).await;
            Ok(serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into()))
        }
        404 | 405 | 501 => Ok(Value::Null),
        _ => Err(NoCatalog::Refused(ErrorResponse::read(response).await)),
    }
}

fn contexts(entries: &Value, name_field: &str, pointer: &str) -> Vec<(String, usize)> {
    let read = |entry: &Value| {
        let context = u32::try_from(entry.pointer(pointer)?.as_u64()?).ok().filter(|&tokens| tokens > 0)?;
        Some((entry[name_field].as_str()?.into(), context as usize))
    };
    entries.as_array().into_iter().flatten().filter_map(read).collect()
}

fn are_tagged(names: &[String]) -> bool {
    !names.is_empty() && names.iter().all(|name| name.contains(':'))
}

/// `*` or `openai/*`, as routers list them.
fn is_wildcard_for(listed: &str, model: &str) -> bool {
    listed.split_once('*').is_some_and(|(start, end)| model.starts_with(start) && model.ends_with(end))
}
