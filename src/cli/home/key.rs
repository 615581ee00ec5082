//! The gateway's key, looked for in DSH's order.

use std::collections::HashMap;
use std::{env, fs};

use async_trait::async_trait;

use super::{Home, yaml};
use crate::failure::Result;

/// The parser of `.env` files that DSH uses, which is Node's.
#[async_trait]
pub trait Dotenv: Send + Sync {
    async fn parse(&self, text: String) -> Result<HashMap<String, String>>;
}

impl Home {
    /// The value of the credential `name`, and where it was found.
    pub async fn key(&self, name: &str, dotenv: &dyn Dotenv) -> Result<Option<(String, String)>> {
        if let Some(key) = env::var(name).ok().filter(|key| !key.is_empty()) {
            return Ok(Some((key, "the environment".into())));
        }
        let file = self.folder.join(".credentials.yaml");
        let stored = yaml::read(&file)?;
        // Newer releases keep them under `refs`.
        if let Some(key) = stored["refs"].get(name).or(stored.get(name)) {
            let key = key
                .as_str()
                .ok_or_else(|| yaml::malformed(&file, &format!("has no quoted text for {name}")))?;
            return Ok(Some((key.into(), file.display().to_string())));
        }
        for folder in [&env::current_dir().unwrap_or_default(), &self.folder] {
            let file = folder.join(".env");
            // DSH, too, goes on without one that it cannot read.
            let Ok(bytes) = fs::read(&file) else { continue };
            if let Some(key) = dotenv.parse(String::from_utf8_lossy(&bytes).into()).await?.remove(name) {
                return Ok((!key.is_empty()).then(|| (key, file.display().to_string())));
            }
        }
        Ok(None)
    }
}
