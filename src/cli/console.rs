//! Everything that the program prints: results to standard output, and the rest to standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::Exit;
use crate::doctor::printable;
use crate::failure::{Failure, Kind};
use crate::words::Reader;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const NOTE: Style = Style::new().dimmed();

#[derive(Default)]
pub struct Console {
    json: bool,
    mid_line: AtomicBool,
    broken: OnceLock<io::Error>,
    /// Cancelled once standard output takes no more.
    pub closed: CancellationToken,
}

impl Console {
    pub fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    /// What a command came to: `text`, which came from elsewhere, or with `--json` the `data`.
    pub fn result(&self, text: &str, data: &Value) {
        self.stream(text);
        self.end_line();
        self.data(data);
    }

    /// The `--json` output.
    pub fn data(&self, data: &Value) {
        if self.json {
            self.watch(writeln!(io::stdout(), "{data:#}"));
        }
    }

    /// Lines of our own, whose colours only a terminal gets.
    pub fn styled(&self, lines: &str) {
        if !self.json {
            self.watch(writeln!(anstream::stdout(), "{lines}"));
        }
    }

    /// Text from elsewhere: exact for a pipe, and unable to command a terminal.
    pub fn stream(&self, text: &str) {
        if self.json || text.is_empty() {
            return;
        }
        let mut out = io::stdout().lock();
        let shown = if out.is_terminal() { &printable(text) } else { text };
        self.watch(out.write_all(shown.as_bytes()).and_then(|()| out.flush()));
        self.mid_line.store(!text.ends_with('\n'), Ordering::Relaxed);
    }

    pub fn note(&self, text: &str) {
        if !self.json {
            self.aside(&format!("{NOTE}{}{NOTE:#}", printable(text)));
        }
    }

    pub fn fail(&self, failure: &Failure, exit: Exit) -> Exit {
        self.data(&json!({ "ok": false, "error": failure.to_json(Reader::Terminal) }));
        if !self.json {
            let (message, help) = (failure.message.to(Reader::Terminal), failure.help.to(Reader::Terminal));
            let words = printable(&format!("{}\n{help}", message.trim_end()));
            self.aside(&format!("{ERROR}error:{ERROR:#} {}", words.trim_end()));
        }
        exit
    }

    /// `--help`, `--version` or a command line that makes no sense.
    pub fn usage(&self, refusal: &clap::Error) -> Exit {
        if !refusal.use_stderr() {
            self.watch(refusal.print());
            return Exit::Fine;
        }
        if self.json {
            return self.fail(&Failure::new(Kind::Usage, refusal.to_string()), Exit::WrongUsage);
        }
        self.aside(refusal.render().ansi().to_string().trim_end());
        Exit::WrongUsage
    }

    /// A reader that has left, as `head` does, has what it wanted. A full disk has lost output.
    pub fn finish(&self, exit: Exit) -> Exit {
        match self.broken.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            Some(error) => {
                self.aside(&format!("{ERROR}error:{ERROR:#} The output could not be written: {error}."));
                Exit::Failed
            }
            None => exit,
        }
    }

    fn aside(&self, line: &str) {
        self.end_line();
        // With standard error gone, there is nobody left to tell.
        let _ = writeln!(anstream::stderr(), "{line}");
    }

    fn end_line(&self) {
        if self.mid_line.load(Ordering::Relaxed) {
            self.stream("\n");
        }
    }

    fn watch(&self, written: io::Result<()>) {
        if let Err(error) = written {
            self.broken.get_or_init(|| error);
            self.closed.cancel();
        }
    }
}
