//! Printing an answer as it arrives, although its first words may turn out to be reasoning.

use std::future::pending;
use std::io::{self, IsTerminal};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::console::Console;
use crate::fingerprint::fingerprint;
use crate::store::retractors;

/// A pipe cannot take text back, so it gets none for this long after the first.
const HOLD: Duration = Duration::from_secs(1);

pub struct LiveText<'a> {
    console: &'a Console,
    /// Names the gateway and the model in the store.
    source: String,
    /// `None` once text goes straight out.
    held: Mutex<Option<String>>,
    begun: Notify,
}

impl<'a> LiveText<'a> {
    pub fn new(console: &'a Console, source: &str) -> Self {
        let held = Mutex::new((!io::stdout().is_terminal()).then(String::new));
        Self { console, source: fingerprint(source), held, begun: Notify::new() }
    }

    /// Runs `work`, which calls `push` and `restart`. All text is out when this returns.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let timer = async {
            self.begun.notified().await;
            sleep(HOLD).await;
            if retractors().get(&self.source).is_none() {
                self.release();
            }
            pending().await
        };
        let outcome = tokio::select! { outcome = work => outcome, never = timer => never };
        self.release();
        outcome
    }

    pub fn push(&self, text: &str) {
        self.begun.notify_one();
        match &mut *self.held.lock() {
            Some(held) => held.push_str(text),
            None => self.console.stream(text),
        }
    }

    pub fn restart(&self) {
        if let Some(held) = &mut *self.held.lock() {
            return held.clear();
        }
        self.console.note("The text above is not part of the answer, which follows.");
        // At worst the next answer is streamed too.
        let _ = retractors().put(&self.source, "");
    }

    fn release(&self) {
        self.console.stream(&self.held.lock().take().unwrap_or_default());
    }
}
