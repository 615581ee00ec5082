//! What `/tabbit` tells of the work since DSH started: one entry for each delegation, however many requests it takes.

use std::collections::VecDeque;
use std::time::Duration;

use crate::engine::progress::Tally;
use crate::failure::{Failure, Kind};
use crate::words::Words;

const MAX_ENDED: usize = 10;

#[derive(Clone, Default)]
pub struct Activity {
    /// Oldest first.
    pub open: Vec<Entry>,
    /// The latest few, newest first.
    pub ended: VecDeque<Entry>,
    pub totals: Totals,
}

#[derive(Clone)]
pub struct Entry {
    pub label: String,
    pub standing: Standing,
    pub tally: Tally,
    pub elapsed: Duration,
}

#[derive(Clone)]
pub enum Standing {
    Running,
    /// Behind the gateway's other requests, or its child's earlier messages.
    Queued,
    Answered,
    Landed,
    /// To another provider's background child, whose end we do not hear of.
    HandedOver,
    Stopped,
    /// It could not be done as it was asked for, and cost no request.
    Refused(Words),
    Failed(Words),
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub done: usize,
    pub not_done: usize,
    /// Characters that the parent was spared. Work that failed spared it none.
    pub read: usize,
    pub written: usize,
}

impl Activity {
    pub fn add_ended(&mut self, entry: Entry) {
        match entry.standing {
            Standing::Answered | Standing::Landed => {
                self.totals.done += 1;
                self.totals.read += entry.tally.read;
                self.totals.written += entry.tally.written;
            }
            Standing::HandedOver => {}
            _ => self.totals.not_done += 1,
        }
        self.ended.push_front(entry);
        self.ended.truncate(MAX_ENDED);
    }
}

impl Standing {
    pub fn after(failure: &Failure, tally: &Tally) -> Self {
        let cause = failure.message.opening();
        match failure.kind {
            Kind::Cancelled => Self::Stopped,
            Kind::Usage | Kind::TooLarge | Kind::Settings if tally.requests == 0 => Self::Refused(cause),
            _ => Self::Failed(cause),
        }
    }
}
