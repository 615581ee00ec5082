//! The models that a gateway lists.

use std::time::Duration;

use reqwest::{Response, StatusCode};
use serde::Deserialize;
use url::Url;

use super::Gateway;
use super::error_response::ErrorResponse;
use super::health::{Absence, probe};
use super::network::{Route, body_start, root_cause};
use crate::failure::Result;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
struct List {
    data: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    id: String,
}

impl Gateway {
    /// `None` when this gateway has no list. Launches nothing.
    pub async fn models(&self) -> Result<Option<Vec<String>>> {
        self.key.check(&self.settings.gateway_api_key_env)?;
        let response = match self.get(self.address().models()).await {
            Ok(response) => response,
            Err(error) => {
                let absence = probe(self.address()).await.err();
                return Err(self.unreachable(&absence.unwrap_or(Absence::Obstructed(root_cause(&error)))));
            }
        };
        match response.status().as_u16() {
            200..300 => {
                let list = serde_json::from_slice::<List>(&body_start(response, MAX_BYTES, TIMEOUT).await);
                Ok(list.ok().map(|list| list.data.into_iter().map(|model| model.id).collect()))
            }
            404 | 405 | 501 => Ok(None),
            _ => Err(self.refused(&ErrorResponse::read(response).await)),
        }
    }

    /// Fails if the key is refused, without a chat request. llama.cpp shows its list to anyone, but wants the key
    /// for a single entry, even one that it does not have.
    pub async fn check_key(&self) -> Result<()> {
        match self.get(self.address().unlisted_model()).await {
            // Not 403, which proxies answer for any path that they do not know.
            Ok(response) if response.status() == StatusCode::UNAUTHORIZED => {
                Err(self.refused(&ErrorResponse::read(response).await))
            }
            _ => Ok(()),
        }
    }

    async fn get(&self, url: Url) -> reqwest::Result<Response> {
        let client = Route::to(self.address()).await.client()?;
        self.key.sign(client.get(url)).timeout(TIMEOUT).send().await
    }
}
