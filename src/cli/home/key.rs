//! The gateway's key, looked for in DSH's order.

use std::collections::HashMap;
use std::path::PathBuf;
use std::{env, fs};

use async_trait::async_trait;

use super::{Home, yaml};
use crate::failure::Result;

const HEADLESS: &str = "@deepseek-ai/dsh-headless";

/// The parser of `.env` files that DSH uses, which is Node's.
#[async_trait]
pub trait Dotenv: Send + Sync {
    async fn parse(&self, text: String) -> Result<HashMap<String, String>>;
}

/// Why the newest DSH would not send the key that older ones, and the program, do.
#[derive(Clone, Copy)]
pub enum KeyDoubt {
    /// It prefers the stored key to the exported one.
    StoredWins,
    /// Its headless profile reads no stored key.
    StoreUnread,
}

impl Home {
    /// The value of the credential `name`, and where it was found.
    pub async fn key(&self, name: &str, dotenv: &dyn Dotenv) -> Result<Option<(String, String)>> {
        if let Some(key) = exported_key(name) {
            return Ok(Some((key, "the environment".into())));
        }
        if let Some(key) = self.stored_key(name)? {
            return Ok(Some((key, self.credentials_file().display().to_string())));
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

    /// Nothing in a home tells those releases from the few just before them.
    pub fn key_doubt(&self, name: &str) -> Option<KeyDoubt> {
        let stored = self.stored_key(name).ok()?.filter(|_| self.keeps_settings_in_rows())?;
        let is_headless = self.profile().is_some_and(|profile| self.bundles(profile, HEADLESS));
        match exported_key(name) {
            None if is_headless => Some(KeyDoubt::StoreUnread),
            Some(exported) if !is_headless && exported != stored => Some(KeyDoubt::StoredWins),
            _ => None,
        }
    }

    fn stored_key(&self, name: &str) -> Result<Option<String>> {
        let file = self.credentials_file();
        let stored = yaml::read(&file)?;
        // Newer releases keep them under `refs`.
        let Some(key) = stored["refs"].get(name).or(stored.get(name)) else { return Ok(None) };
        let unquoted = || yaml::malformed(&file, &format!("has no quoted text for {name}"));
        Ok(Some(key.as_str().ok_or_else(unquoted)?.into()))
    }

    fn credentials_file(&self) -> PathBuf {
        self.folder.join(".credentials.yaml")
    }
}

fn exported_key(name: &str) -> Option<String> {
    env::var(name).ok().filter(|key| !key.is_empty())
}
