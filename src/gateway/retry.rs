//! Which refusals are worth waiting out, and for how long.

use std::time::Duration;

use tokio::time::Instant;

use super::cause::Cause;
use super::error_response::ErrorResponse;
use crate::settings::Settings;

const LOADING_PAUSE: Duration = Duration::from_millis(100);
const FIRST_BUSY_PAUSE: Duration = Duration::from_millis(500);
const BUSY_RETRIES: u32 = 4;
const LONGEST_BUSY_WAIT: Duration = Duration::from_secs(30);
/// Some gateways open their port before they have signed in.
const WARM_UP: Duration = Duration::from_secs(3);

/// One request's allowance.
pub struct RetryPolicy<'a> {
    settings: &'a Settings,
    loading_since: Option<Instant>,
    busy_retries: u32,
    busy_wait: Duration,
}

impl<'a> RetryPolicy<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, loading_since: None, busy_retries: 0, busy_wait: Duration::ZERO }
    }

    pub fn has_seen_loading(&self) -> bool {
        self.loading_since.is_some()
    }

    /// How long to wait before sending again, or `None` to give up.
    pub fn pause(&mut self, response: &ErrorResponse, since_launch: Option<Duration>) -> Option<Duration> {
        match response.cause() {
            Cause::Loading => {
                let waited = self.loading_since.get_or_insert_with(Instant::now).elapsed();
                let left = self.settings.gateway_start_timeout.checked_sub(waited)?;
                Some((waited / 20).max(LOADING_PAUSE).min(left))
            }
            Cause::Busy => {
                let backoff = FIRST_BUSY_PAUSE * 2_u32.pow(self.busy_retries);
                let pause = response.retry_after.unwrap_or(backoff);
                self.busy_retries += 1;
                self.busy_wait = self.busy_wait.saturating_add(pause);
                let bound = LONGEST_BUSY_WAIT.min(self.settings.request_timeout);
                (self.busy_retries <= BUSY_RETRIES && self.busy_wait <= bound).then_some(pause)
            }
            Cause::SignIn | Cause::Other if matches!(response.status, Some(502 | 503)) => {
                since_launch.filter(|&age| age < WARM_UP).map(|age| age.max(LOADING_PAUSE))
            }
            _ => None,
        }
    }
}
