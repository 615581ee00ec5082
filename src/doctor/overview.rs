//! Plain `/tabbit`: the gateway, the work that is under way, what has ended, and the totals.

use super::Lines;
use super::glance::glance;
use crate::dsh::activity::{Activity, Entry, Standing, Totals};
use crate::dsh::plugin::PluginState;
use crate::engine::Engine;
use crate::engine::route::{Route, RouteOverride};
use crate::failure::Result;
use crate::gateway;
use crate::text::one_line;
use crate::words::{Reader, Words, say};

const MAX_CAUSE_CHARS: usize = 240;

/// Bad settings take the gateway's place on the first line. The work is listed all the same.
pub async fn overview(plugin: &PluginState, registration: Words, reader: Reader) -> Result<Lines, Lines> {
    let Activity { open, ended, totals } = plugin.registry.activity();
    let queued = open.iter().filter(|entry| matches!(entry.standing, Standing::Queued)).count();
    let under_way = (!open.is_empty()).then(|| say!("under-way", running = open.len() - queued, queued));
    let set_up = set_up(plugin).await;
    let (state, route) =
        set_up.clone().unwrap_or_else(|failure| (failure.summary(), say!("where-settings-are")));

    let mut lines = vec![state.then(under_way), route, registration];
    if open.is_empty() && ended.is_empty() {
        lines.push(say!("no-delegations"));
    }
    let Totals { done, not_done, read, written } = totals;
    lines.push(say!("totals", done, not_done, requests = gateway::requests_sent()));
    lines.extend((done > 0).then(|| say!("spared", read, written)));
    lines.extend((!open.is_empty()).then(|| say!("open-heading")));
    lines.extend(open.iter().map(|entry| line(entry, reader)));
    lines.extend((!ended.is_empty()).then(|| say!("ended-heading")));
    lines.extend(ended.iter().map(|entry| line(entry, reader)));
    if set_up.is_ok() { Ok(lines) } else { Err(lines) }
}

/// The gateway's state, and where children run.
async fn set_up(plugin: &PluginState) -> Result<(Words, Words)> {
    let Engine { settings, gateway, .. } = plugin.engine()?;
    // This also learns which model an automatic setting comes to.
    let state = glance(plugin, &settings.gateway_url.to_string()).await?.words();
    let (route, preset) = (Route::choose(&settings, RouteOverride::default()), &settings.preset_id);
    let children = if route.is_gateway() {
        say!("children-run-on", route = gateway.model(), preset)
    } else {
        say!("children-bypass", route = route.to_string(), preset)
    };
    Ok((state, children))
}

fn line(Entry { label, standing, tally, elapsed }: &Entry, reader: Reader) -> Words {
    let brief = |cause: &Words| one_line(&cause.to(reader), MAX_CAUSE_CHARS);
    let standing = match standing {
        Standing::Running => say!("entry-running"),
        Standing::Queued => say!("entry-queued"),
        Standing::Answered => say!("entry-answered"),
        Standing::Landed => say!("entry-landed"),
        Standing::HandedOver => say!("entry-handed-over"),
        Standing::Stopped => say!("entry-stopped"),
        Standing::Refused(cause) => say!("entry-refused", cause = brief(cause)),
        Standing::Failed(cause) => say!("entry-failed", cause = brief(cause)),
    };
    let mut parts =
        vec![label.into(), standing, say!("entry-time", seconds = format!("{:.1}", elapsed.as_secs_f64()))];
    if tally.requests > 0 {
        parts.push(say!("entry-cost", chars = tally.sent, requests = tally.requests));
    }
    if let Some((preset, route)) = &tally.child {
        parts.extend([route.into(), say!("entry-preset", preset)]);
    }
    format!("- {}", parts.iter().map(|part| part.to(reader)).collect::<Vec<_>>().join(" · ")).into()
}
