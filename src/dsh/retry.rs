//! "Change the model, and try again." A child keeps its model, so that advice needs an exception: one whose last
//! turn failed takes up the model of the settings, if that has been changed since.
//!
//! DSH unloads a child between messages, and its log does not say what the setting was. So that is kept on disk.

use crate::engine::route::{Route, RouteOverride};
use crate::fingerprint::fingerprint;
use crate::settings::Settings;
use crate::store::failed_children;

/// `settings` are those under which the turn began.
pub fn note_turn(child: &str, settings: &Settings, has_failed: bool) {
    if !has_failed {
        return failed_children().remove(&fingerprint(child));
    }
    if let Err(error) = failed_children().put(&fingerprint(child), &settings.agent_model) {
        tracing::warn!(%error, "a child's failure could not be stored");
    }
}

/// The route on which a child goes on. It never leaves the gateway.
pub fn next_route(child: &str, last: Route, settings: &Settings) -> Route {
    let usual = Route::choose(settings, RouteOverride::default());
    let was_changed = failed_children().get(&fingerprint(child)).is_some_and(|model| model != usual.model);
    if was_changed && usual.is_gateway() { Route { model: usual.model, ..last } } else { last }
}
