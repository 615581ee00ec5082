//! Which models to try for a turn, and which have lately been unable to answer.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::address::Address;
use crate::failure::{Failure, Kind};
use crate::settings::Settings;
use crate::words::say;

const REMEMBERED_FOR: Duration = Duration::from_mins(10);

/// By gateway and model.
static OUTAGES: Lazy<Mutex<HashMap<(Address, String), Outage>>> = Lazy::new(Mutex::default);

#[derive(Clone, Copy)]
struct Outage {
    reason: &'static str,
    since: Instant,
}

/// One turn's way through the model that was asked for and `fallbackModels`.
pub struct Candidates {
    gateway: Address,
    /// In order of preference, each with why it could not answer lately, if so.
    models: Vec<(String, Option<&'static str>)>,
    /// Places in `models`, the next one last.
    untried: Vec<usize>,
}

impl Candidates {
    pub fn new(settings: &Settings, asked: &str) -> Self {
        let gateway = settings.gateway_url.clone();
        let mut outages = OUTAGES.lock();
        outages.retain(|_, outage| outage.since.elapsed() < REMEMBERED_FOR);
        let mut models = Vec::new();
        for model in [asked].into_iter().chain(settings.fallback_models.iter().map(String::as_str)) {
            if models.iter().all(|(known, _)| known != model) {
                let outage = outages.get(&(gateway.clone(), model.to_owned()));
                models.push((model.to_owned(), outage.map(|outage| outage.reason)));
            }
        }
        // A model that failed lately goes last rather than not at all, so that one is always tried.
        let mut untried: Vec<_> = (0..models.len()).collect();
        untried.sort_by_key(|&place| models[place].1.is_some());
        untried.reverse();
        Self { gateway, models, untried }
    }

    pub fn current(&self) -> &str {
        &self.models[self.place()].0
    }

    /// Moves on after a failure. Returns false if no model is left, or if another would fail alike.
    pub fn pass_over(&mut self, kind: Kind) -> bool {
        let reason = match kind {
            Kind::QuotaSpent => "quota spent",
            Kind::ModelUnavailable => "unavailable",
            Kind::Declined => "code 492, probably quota",
            _ => return false,
        };
        OUTAGES.lock().insert(self.key(), Outage { reason, since: Instant::now() });
        if self.untried.len() == 1 {
            return false;
        }
        let place = self.place();
        self.models[place].1 = Some(reason);
        self.untried.pop();
        true
    }

    pub fn confirm(&self) {
        OUTAGES.lock().remove(&self.key());
    }

    /// The preferred models that gave way to the current one, each with its reason.
    pub fn passed_over(&self) -> Option<String> {
        let preferred = self.models[..self.place()].iter();
        let reasons = preferred.filter_map(|(model, reason)| Some(format!("{model} ({})", (*reason)?)));
        Some(reasons.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
    }

    /// Says that it was a fallback that failed, if it was.
    pub fn account_for(&self, mut failure: Failure) -> Failure {
        let Some(passed_over) = self.passed_over() else { return failure };
        // The task fits the model that was asked for, so it must stay for another try.
        if failure.kind == Kind::TooLarge {
            failure.kind = Kind::NoAnswer;
        }
        failure.within(say!("after-fallback", passed_over, model = self.current()))
    }

    fn place(&self) -> usize {
        *self.untried.last().expect("the last model is never passed over")
    }

    fn key(&self) -> (Address, String) {
        (self.gateway.clone(), self.current().into())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn candidates(port: u16) -> Candidates {
        let settings = json!({ "gatewayUrl": port.to_string(), "fallbackModels": "b, a, c, b" });
        Candidates::new(&Settings::parse(&settings).unwrap(), "a")
    }

    /// The models that are tried when each fails with `kind`.
    fn tried(port: u16, kind: Kind) -> String {
        let mut candidates = candidates(port);
        let mut tried = candidates.current().to_owned();
        while candidates.pass_over(kind) {
            tried += candidates.current();
        }
        tried
    }

    #[test]
    fn each_model_is_tried_once_even_when_all_failed_lately() {
        assert_eq!(tried(1, Kind::Interrupted), "a");
        assert_eq!(tried(1, Kind::QuotaSpent), "abc");
        assert_eq!(tried(1, Kind::QuotaSpent), "abc");
    }

    #[test]
    fn a_model_that_failed_lately_goes_last_and_is_accounted_for() {
        assert!(candidates(2).pass_over(Kind::QuotaSpent));
        assert_eq!(candidates(2).passed_over().as_deref(), Some("a (quota spent)"));
        assert_eq!(candidates(3).current(), "a");
        assert_eq!(tried(2, Kind::ModelUnavailable), "bca");
    }
}
