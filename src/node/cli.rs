//! The program.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use napi::Status;
use napi::threadsafe_function::ThreadsafeFunction;
use napi_derive::napi;

use super::Cancel;
use crate::cli::{self, Dotenv};
use crate::failure::{Failure, Kind, Result};

type ParseEnv = ThreadsafeFunction<String, HashMap<String, String>, String, Status, false>;

/// Resolves to the exit code. `argv` starts with the program's own path.
#[napi(ts_args_type = "argv: string[], parseEnv: (text: string) => object, cancel: Cancel")]
pub async fn run_program(argv: Vec<String>, parse_env: ParseEnv, cancel: &Cancel) -> u8 {
    cli::run(&argv, Arc::new(parse_env), &cancel.0).await
}

#[async_trait]
impl Dotenv for ParseEnv {
    async fn parse(&self, text: String) -> Result<HashMap<String, String>> {
        self.call_async_catch(text).await.map_err(|error| {
            Failure::new(Kind::Host, format!("This Node cannot read .env files: {}.", error.reason))
                .help("Use Node 20.12 or newer.")
        })
    }
}
