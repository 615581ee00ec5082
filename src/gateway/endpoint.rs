//! Where requests go, and with which key.

use std::sync::Arc;

use reqwest::{Method, RequestBuilder};
use url::Url;

use super::key::Key;
use super::network::Route;
use crate::address::Address;
use crate::failure::Result;
use crate::settings::Settings;

#[derive(Clone)]
pub struct Endpoint {
    pub settings: Arc<Settings>,
    pub key: Key,
}

impl Endpoint {
    pub fn address(&self) -> &Address {
        &self.settings.gateway_url
    }

    /// Refuses a key that no request could carry.
    pub fn check_key(&self) -> Result<()> {
        self.key.check(&self.settings.gateway_api_key_env)
    }

    pub async fn request(&self, method: Method, url: Url) -> reqwest::Result<RequestBuilder> {
        let client = Route::to(self.address()).await.client()?;
        Ok(self.key.sign(client.request(method, url)))
    }
}
