//! Fetches the model's files from Hugging Face.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::NamedTempFile;
use ureq::tls::{RootCerts, TlsConfig};

pub const MODEL: &str = "SmolLM2-135M-Instruct";

pub struct Files {
    pub config: PathBuf,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
}

pub fn download(cache: &Path) -> Result<Files> {
    let folder = cache.join(MODEL);
    let get = |name| {
        let path = folder.join(name);
        if !path.exists() {
            fetch(name, &folder).with_context(|| format!("cannot download {}", path.display()))?;
        }
        anyhow::Ok(path)
    };
    Ok(Files {
        config: get("config.json")?,
        tokenizer: get("tokenizer.json")?,
        weights: get("model.safetensors")?,
    })
}

// Not hf-hub: its light client ignores the system's certificates, and 1.0 is slow to build.
fn fetch(name: &str, folder: &Path) -> Result<()> {
    let url = format!("https://huggingface.co/HuggingFaceTB/{MODEL}/resolve/main/{name}");
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let request = ureq::get(url).config().tls_config(tls.build()).build();
    let body = request.call()?.into_body();

    let style = ProgressStyle::with_template("{msg:17} {wide_bar} {bytes}/{total_bytes}")?;
    let bar = ProgressBar::new(body.content_length().unwrap_or(0)).with_style(style);
    bar.set_message(name.to_owned());

    // Only a whole file gets its real name, so an interrupted download never counts as cached.
    fs::create_dir_all(folder)?;
    let mut partial = NamedTempFile::new_in(folder)?;
    io::copy(&mut bar.wrap_read(body.into_reader()), &mut partial)?;
    partial.persist(folder.join(name))?;
    bar.finish();
    Ok(())
}
