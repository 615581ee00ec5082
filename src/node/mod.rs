//! The only code that knows napi. It converts, calls and converts back; `host/wire.d.ts` types the data.

#![expect(clippy::needless_pass_by_value, reason = "napi hands over owned values")]

pub mod checks;
pub mod child;
pub mod cli;
pub mod exports;
pub mod plugin;
mod port;
pub mod provider;
pub mod reply;
pub mod threads;
pub mod tool;

use napi_derive::napi;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::failure::Failure;

/// An `AbortSignal`'s counterpart.
#[napi]
#[derive(Default)]
pub struct Cancel(CancellationToken);

#[napi]
impl Cancel {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

impl From<Failure> for napi::Error {
    fn from(failure: Failure) -> Self {
        Self::from_reason(failure.to_string())
    }
}

fn from_js<T: DeserializeOwned>(value: Value) -> napi::Result<T> {
    Ok(serde_json::from_value(value)?)
}

fn to_js(data: impl Serialize) -> Value {
    serde_json::to_value(data).expect("our own data has only text keys")
}
