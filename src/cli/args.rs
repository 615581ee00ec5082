//! The command line, and with it the text of `--help`.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use serde_json::{Map, Value};

use crate::failure::{Failure, Kind, Result};
use crate::settings::Settings;

/// Some settings, by name.
pub type Values = Map<String, Value>;

const EXAMPLES: &str = "\
Examples:
  dsh-tabbit-brain setup --url 127.0.0.1:8080 --model qwen3
  dsh-tabbit-brain doctor
  git diff | dsh-tabbit-brain ask \"Review this change\"

Exit codes: 0 fine, 1 failed, 2 wrong usage, 130 cancelled.";

#[derive(Parser)]
#[command(version, bin_name = "dsh-tabbit-brain", after_help = EXAMPLES)]
#[command(about = "Set up, check and use the gateway behind DSH's subagent_tabbit tool")]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Brief(Brief),
    /// Serve the tool to an MCP client, on standard input and output
    Mcp,
}

// The commands that do one thing and end.
#[derive(Subcommand)]
pub enum Brief {
    /// Save the settings given as flags in DSH's own settings
    Setup(Wishes),
    /// Check whether a delegation would work, and say how to fix what would not
    Doctor {
        /// Also send one short question, launching the gateway if auto-start is on
        #[arg(long)]
        ask: bool,
    },
    /// Put a task to the gateway, as the tool would, with whatever is piped in
    Ask(Question),
    /// List the gateway's models
    Models,
    /// See, start or stop the gateway
    #[command(subcommand)]
    Gateway(Action),
}

#[derive(clap::Args)]
pub struct Wishes {
    /// Also write an editable copy of the child's preset
    #[arg(long)]
    pub preset: bool,
    /// Replace values and preset files that are already there
    #[arg(long)]
    pub force: bool,
    /// Show the change and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(clap::Args)]
pub struct Question {
    /// What the model is to do
    #[arg(value_parser = not_blank)]
    pub task: String,
    /// Attach a file, lines (a.rs:10-80), a tail (a.log:-100), a folder, a quoted glob, matches (grep:TEXT)
    /// or standard input however late it comes (-), or leave files out (!PATTERN); repeatable.
    /// It may be outside the current folder. Credential files are never sent
    #[arg(long = "file", short, value_name = "PATH", value_parser = not_blank)]
    pub files: Vec<String>,
    /// Let the model search and read a file, a folder or a quoted glob of any size, in up to 4 requests; repeatable
    #[arg(long, value_name = "PATH", value_parser = not_blank, conflicts_with = "split")]
    pub explore: Vec<String>,
    /// Have material that is over the limit read in parts, and the answers merged
    #[arg(long)]
    pub split: bool,
    /// The system prompt, as text or as @preset:ID
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    pub persona: Option<String>,
    /// Show each part's size against the limit and send nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, Subcommand)]
pub enum Action {
    /// Say whether it is up; exits with 1 if it is not
    Status,
    /// Launch it with the start command, unless it is up
    Start,
    /// End a gateway that this plugin launched, with its children
    Stop,
    /// Print what it has written since this plugin launched it
    Logs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Options {
    /// Print one JSON object instead of text
    #[arg(long, global = true)]
    json: bool,
    /// The DSH profile whose settings to use
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Also read this overlay, as `dsh --patch` does; repeatable
    #[arg(long, global = true, value_name = "FILE")]
    pub patch: Vec<PathBuf>,
    /// The gateway's address (gatewayUrl)
    #[arg(long, global = true, value_parser = not_blank)]
    url: Option<String>,
    /// The model (agentModel). With ask, "a, b" asks each
    #[arg(long, short, global = true, value_parser = not_blank)]
    model: Option<String>,
    /// The shell command that starts the gateway (gatewayStartCommand); turns auto-start on
    #[arg(long, global = true, value_name = "COMMAND", value_parser = not_blank)]
    start_command: Option<String>,
    /// Any other setting, such as inputLimitChars=8000; repeatable
    #[arg(long, global = true, value_name = "NAME=VALUE")]
    set: Vec<String>,
}

impl Options {
    /// The settings that were given as flags, checked and in their plain form.
    pub fn settings(&self) -> Result<Values> {
        let named = [
            ("gatewayUrl", self.url.as_deref()),
            ("agentModel", self.model.as_deref()),
            ("gatewayAutoStart", self.start_command.as_ref().map(|_| "true")),
            ("gatewayStartCommand", self.start_command.as_deref()),
        ];
        let named = named.into_iter().filter_map(|(name, value)| Some(Some((name, value?))));
        let typed = named.chain(self.set.iter().map(|pair| pair.split_once('=')));
        let typed: Values = typed
            .map(|pair| pair.map(|(name, value)| (name.trim().to_owned(), value.into())))
            .collect::<Option<_>>()
            .ok_or_else(|| {
                Failure::new(Kind::Usage, "--set takes NAME=VALUE.").help("Example: --set maxConcurrency=1")
            })?;
        let mut plain = Settings::normalize(&typed.clone().into())?;
        plain.retain(|name, _| typed.contains_key(name));
        Ok(plain)
    }
}

/// An unset shell variable must not stand for the default.
fn not_blank(typed: &str) -> Result<String, &'static str> {
    if typed.trim().is_empty() { Err("it is empty") } else { Ok(typed.into()) }
}
