//! Waiting for room under a host's cap on live children.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::failure::{Kind, Result, until_cancelled};

/// For each parent, its one-shot children. A call waits only behind those: any other child could be waiting for it.
#[derive(Default)]
pub struct Slots(Mutex<HashMap<String, Weak<watch::Sender<Runs>>>>);

#[derive(Clone, Copy, Default)]
struct Runs {
    running: usize,
    ended: usize,
}

impl Slots {
    /// Runs a child. If the host is too busy for it, tries again each time that a sibling ends.
    pub async fn run<T, F>(&self, parent: &str, run: impl Fn() -> F, cancel: &CancellationToken) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let siblings = self.of(parent);
        loop {
            let ended = siblings.borrow().ended;
            siblings.send_modify(|runs| runs.running += 1);
            let outcome = run().await;
            let was_refused = outcome.as_ref().is_err_and(|failure| failure.kind == Kind::Busy);
            siblings.send_modify(|runs| {
                runs.running -= 1;
                runs.ended += usize::from(!was_refused);
            });
            let has_room = async {
                let mut changes = siblings.subscribe();
                let runs = changes.wait_for(|runs| runs.ended > ended || runs.running == 0).await;
                Ok(runs.is_ok_and(|runs| runs.ended > ended))
            };
            if !was_refused || !until_cancelled(cancel, has_room).await? {
                return outcome;
            }
        }
    }

    fn of(&self, parent: &str) -> Arc<watch::Sender<Runs>> {
        let mut parents = self.0.lock();
        parents.retain(|_, runs| runs.strong_count() > 0);
        let runs = parents.get(parent).and_then(Weak::upgrade).unwrap_or_default();
        parents.insert(parent.into(), Arc::downgrade(&runs));
        runs
    }
}
