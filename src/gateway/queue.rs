//! First come, first served, under a limit that can change while requests wait.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

#[derive(Default)]
pub struct Queue(Mutex<Line>);

/// Requests in order of arrival. The first `limit` of them may run.
#[derive(Default)]
struct Line {
    limit: usize,
    issued: u64,
    places: BTreeMap<u64, Arc<Notify>>,
}

/// A place in the line, given up when dropped.
pub struct Ticket<'a> {
    queue: &'a Queue,
    number: u64,
    called: Arc<Notify>,
}

impl Queue {
    /// The newest request has the newest settings, so its limit holds for everyone.
    pub fn join(&self, limit: usize) -> Ticket<'_> {
        let mut line = self.0.lock();
        line.limit = limit;
        line.issued += 1;
        let ticket = Ticket { queue: self, number: line.issued, called: Arc::default() };
        line.places.insert(ticket.number, Arc::clone(&ticket.called));
        line.call();
        ticket
    }
}

impl Line {
    fn call(&self) {
        self.places.values().take(self.limit).for_each(|place| place.notify_one());
    }
}

impl Ticket<'_> {
    pub async fn turn(&self) {
        self.called.notified().await;
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut line = self.queue.0.lock();
        line.places.remove(&self.number);
        line.call();
    }
}
