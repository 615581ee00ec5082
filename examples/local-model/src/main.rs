//! A small language model behind an OpenAI-compatible API.

mod hub;
mod model;
mod server;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about)]
struct Cli {
    /// The folder that keeps the model's files
    #[arg(long, global = true, value_name = "DIR", default_value = "target/models")]
    cache: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Fetch the model from Hugging Face, unless it is cached
    Download,
    /// Serve the model on 127.0.0.1, fetching it first if needed
    Serve {
        /// 0 picks a free port
        #[arg(long, default_value_t = 8787)]
        port: u16,
    },
}

fn main() -> Result<()> {
    // Without this variable, candle counts the cores anew for every matrix product: a third of its time.
    let threads = candle_core::utils::get_num_threads();
    // SAFETY: no other thread has started yet.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", threads.to_string()) };

    let cli = Cli::parse();
    let files = hub::download(&cli.cache)?;
    match cli.command {
        Command::Download => Ok(()),
        // The model loads before the port opens, so an open port means ready.
        Command::Serve { port } => server::serve(model::Model::load(&files)?, port),
    }
}
