//! First come, first served, under a limit that each request brings along.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

/// A request that tolerates `n` in flight takes an `n`th of these, so the limit can change at any time.
const PERMITS: u32 = 1 << 20;
const NARROWED_FOR: Duration = Duration::from_mins(10);

pub struct Queue {
    permits: Semaphore,
    /// A lower limit that the gateway has shown it needs, and since when.
    narrowed: Mutex<Option<(usize, Instant)>>,
}

impl Default for Queue {
    fn default() -> Self {
        Self { permits: Semaphore::new(PERMITS as usize), narrowed: Mutex::default() }
    }
}

impl Queue {
    pub fn try_enter(&self, limit: usize) -> Option<SemaphorePermit<'_>> {
        self.permits.try_acquire_many(share(limit)).ok()
    }

    pub async fn enter(&self, limit: usize) -> SemaphorePermit<'_> {
        self.permits.acquire_many(share(limit)).await.expect("the semaphore is never closed")
    }

    pub fn is_full(&self, limit: usize) -> bool {
        self.permits.available_permits() < share(limit) as usize
    }

    /// `wanted`, or less for a while after `narrow`.
    pub fn limit(&self, wanted: usize) -> usize {
        let narrowed = self.narrowed.lock().filter(|(_, since)| since.elapsed() < NARROWED_FOR);
        narrowed.map_or(wanted, |(limit, _)| limit.min(wanted))
    }

    pub fn narrow(&self, limit: usize) {
        let limit = self.limit(limit.max(1));
        *self.narrowed.lock() = Some((limit, Instant::now()));
    }
}

fn share(limit: usize) -> u32 {
    PERMITS / u32::try_from(limit).unwrap_or(PERMITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exactly_the_limit_get_in() {
        for limit in 1..=256 {
            let queue = Queue::default();
            let inside: Vec<_> = std::iter::from_fn(|| queue.try_enter(limit)).collect();
            assert_eq!(inside.len(), limit);
        }
    }
}
