//! Passing an answer on as it arrives, although its first words may turn out to be reasoning.

use std::mem;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::listener::{Event, Listener};
use crate::fingerprint::fingerprint;
use crate::store::retractors;

/// Text that arrives within this time is passed on as one piece.
const TICK: Duration = Duration::from_millis(5);

pub struct LiveText<'a> {
    listener: &'a dyn Listener,
    /// Names the gateway and the model in the store.
    source: String,
    text: Mutex<Text>,
    arrived: Notify,
}

#[derive(Default)]
struct Text {
    passed_on: String,
    held: String,
}

impl<'a> LiveText<'a> {
    pub fn new(listener: &'a dyn Listener, source: &str) -> Self {
        Self { listener, source: fingerprint(source), text: Mutex::default(), arrived: Notify::new() }
    }

    /// Runs `work`, which calls `push` and `restart`. All text is out when this returns.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let outcome = tokio::select! { outcome = work => outcome, never = self.keep_up() => never };
        self.pass_on();
        outcome
    }

    pub fn push(&self, piece: &str) {
        let held = &mut self.text.lock().held;
        if held.is_empty() {
            self.arrived.notify_one();
        }
        held.push_str(piece);
    }

    pub fn restart(&self) {
        let Text { passed_on, .. } = mem::take(&mut *self.text.lock());
        if !passed_on.is_empty() {
            self.listener.hear(Event::Restart);
            // At worst the next answer is streamed too.
            let _ = retractors().put(&self.source, "");
        }
    }

    /// What the listener has heard of the answer.
    pub fn passed_on(self) -> String {
        self.text.into_inner().passed_on
    }

    /// Never returns.
    async fn keep_up<T>(&self) -> T {
        self.arrived.notified().await;
        if let Some(hold) = self.listener.hold() {
            sleep(hold.max(TICK)).await;
            if retractors().get(&self.source).is_some() {
                return std::future::pending().await;
            }
        }
        loop {
            self.pass_on();
            self.arrived.notified().await;
            sleep(TICK).await;
        }
    }

    fn pass_on(&self) {
        let Text { passed_on, held } = &mut *self.text.lock();
        if !held.is_empty() {
            self.listener.hear(Event::Text(held));
            passed_on.push_str(held);
            held.clear();
        }
    }
}
