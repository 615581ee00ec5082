//! The `dsh-tabbit-brain` program.

mod args;
mod ask;
mod console;
mod doctor;
mod gateway;
mod home;
mod input;
mod mcp;
mod setup;

use std::sync::Arc;

use clap::Parser;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use self::args::{Args, Brief, Command, Values};
use self::console::Console;
pub use self::home::Dotenv;
use self::home::Home;
use crate::engine::Engine;
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::preset::PresetSources;
use crate::secrets::Filter;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Fine = 0,
    Failed = 1,
    WrongUsage = 2,
    /// What shells report for Ctrl-C.
    Interrupted = 130,
}

/// What every command works with.
struct Program<'a> {
    console: &'a Console,
    home: Home,
    /// The settings given as flags.
    flags: Values,
    dotenv: &'a dyn Dotenv,
    cancel: &'a CancellationToken,
}

/// Returns the exit code. `argv` starts with the program's own path.
pub async fn run(argv: &[String], dotenv: Arc<dyn Dotenv>, cancel: &CancellationToken) -> u8 {
    // Known before parsing, so that wrong usage is reported in JSON too.
    let wants_json = argv.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    let console = Console::new(wants_json);
    let exit = match Args::try_parse_from(argv) {
        Ok(parsed) => start(parsed, &argv[0], &console, dotenv, cancel).await,
        Err(refusal) => console.usage(&refusal),
    };
    console.finish(exit) as u8
}

async fn start(
    Args { command, options }: Args,
    own_path: &str,
    console: &Console,
    dotenv: Arc<dyn Dotenv>,
    cancel: &CancellationToken,
) -> Exit {
    let given = options.settings().and_then(|flags| {
        Ok((flags, Home::open(options.profile.as_deref(), own_path.as_ref(), options.patch)?))
    });
    match (command, given) {
        (Command::Mcp, given) => mcp::serve(given, dotenv, cancel).await,
        (Command::Brief(_), Err(failure)) => console.fail(&failure, Exit::WrongUsage),
        (Command::Brief(command), Ok((flags, home))) => {
            Program { console, home, flags, dotenv: &*dotenv, cancel }.run(command).await
        }
    }
}

impl Program<'_> {
    async fn run(&self, command: Brief) -> Exit {
        let Self { console, cancel, .. } = *self;
        let outcome = match command {
            Brief::Ask(question) => until_cancelled(cancel, Box::pin(self.ask(question))).await,
            Brief::Doctor { ask } => until_cancelled(cancel, Box::pin(self.doctor(ask))).await,
            Brief::Models => until_cancelled(cancel, self.models()).await,
            Brief::Gateway(action) => until_cancelled(cancel, self.gateway(action)).await,
            // Never interrupted, so that it leaves no lock behind.
            Brief::Setup(wishes) => self.setup(&wishes),
        };
        outcome.unwrap_or_else(|failure| match failure.kind {
            Kind::Cancelled => console.fail(&Failure::new(Kind::Cancelled, "Cancelled."), Exit::Interrupted),
            _ => console.fail(&failure.masked(&Filter::default()), Exit::Failed),
        })
    }

    fn keyless_engine(&self, flags: &Values) -> Result<Engine> {
        keyless_engine(&self.home, flags)
    }

    async fn engine(&self, flags: &Values) -> Result<(Engine, Option<String>)> {
        engine(&self.home, flags, self.dotenv).await
    }

    async fn models(&self) -> Result<Exit> {
        let (engine, _) = self.engine(&self.flags).await?;
        let models = engine.gateway.models().await?;
        let url = engine.settings.gateway_url.to_string();
        let listed = models.as_deref().unwrap_or_default();
        if listed.is_empty() {
            self.console.note(&format!("The gateway at {url} lists no models."));
        }
        self.console.result(&listed.join("\n"), &json!({ "ok": true, "url": url, "models": models }));
        Ok(Exit::Fine)
    }
}

/// The engine as DSH would set it up with `flags` on top, but without its key or presets.
fn keyless_engine(home: &Home, flags: &Values) -> Result<Engine> {
    Engine::standalone(&home.settings(flags)?.into(), None, PresetSources::default())
}

/// The engine as DSH would set it up, and where its key came from.
async fn engine(home: &Home, flags: &Values, dotenv: &dyn Dotenv) -> Result<(Engine, Option<String>)> {
    let settings = keyless_engine(home, flags)?.settings;
    let (key, source) = home.key(&settings.gateway_api_key_env, dotenv).await?.unzip();
    Ok((Engine::new(settings, key, home.presets()?.into()), source))
}

impl Exit {
    fn fine_if(is_fine: bool) -> Self {
        if is_fine { Self::Fine } else { Self::Failed }
    }
}
