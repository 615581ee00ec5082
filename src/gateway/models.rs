//! The models that a gateway lists.

use std::time::Duration;

use serde::Deserialize;

use super::Gateway;
use super::complaint::Complaint;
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
        let request = async {
            let client = Route::to(self.address()).await.client()?;
            self.key.sign(client.get(self.address().models())).timeout(TIMEOUT).send().await
        };
        let response = match request.await {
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
            _ => Err(self.refused(&Complaint::read(response).await)),
        }
    }
}
