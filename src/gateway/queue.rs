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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn is_called(ticket: &Ticket<'_>) -> bool {
        ticket.turn().now_or_never().is_some()
    }

    #[test]
    fn places_are_called_in_order_and_a_leaver_holds_nobody_up() {
        let queue = Queue::default();
        let [first, second, third, fourth] = [1; 4].map(|limit| queue.join(limit));
        assert!(is_called(&first) && !is_called(&second));
        drop(second);
        assert!(!is_called(&third));
        drop(first);
        assert!(is_called(&third) && !is_called(&fourth));
    }

    #[test]
    fn a_new_limit_applies_to_those_already_waiting() {
        let queue = Queue::default();
        let [first, second, third] = [1, 1, 2].map(|limit| queue.join(limit));
        assert!(is_called(&second) && !is_called(&third));
        let _lowered = queue.join(1);
        drop(first);
        assert!(!is_called(&third));
        drop(second);
        assert!(is_called(&third));
    }
}
