//! The only code that knows napi. It converts, calls and converts back; `native.d.ts` is generated from it.

#![expect(clippy::needless_pass_by_value, reason = "napi hands over owned values")]

pub mod ask;
pub mod cli;
pub mod doctor;
pub mod exports;
pub mod log;
pub mod plugin;
pub mod port;
pub mod provider;
pub mod registry;
pub mod reply;
pub mod tool;

use napi_derive::napi;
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

fn convert_all<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}
