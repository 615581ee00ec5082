//! Would a delegation work? Each step of one is tried, short of launching anything or spending quota.

use tokio_util::sync::CancellationToken;

use super::{Check, Direct, Report, Status};
use crate::dsh::brain::{PluginState, unlisted};
use crate::dsh::brief::{ChildSpec, Overrides};
use crate::dsh::route::{Route, RouteOverride};
use crate::engine::answer::ModelClient;
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::gateway::{Gateway, State};
use crate::settings::Settings;
use crate::text::{closest, count, figure};

const QUESTION: &str = "Reply with the one word: ready";
const TRY_IT: &str = "To be sure, send a test question: doctor --ask.";

/// With `ask`, the gateway is launched if the settings allow, and gets one short question.
/// Fails only when cancelled.
pub async fn doctor(brain: &PluginState, ask: bool, cancel: &CancellationToken) -> Result<Report> {
    let gateway = match brain.gateway() {
        Ok(gateway) => gateway,
        Err(failure) => return Ok(Report::new(None, vec![Check::fail("settings", failure)])),
    };
    let checks = until_cancelled(cancel, async { Ok(examine(brain, &gateway, ask, cancel).await) }).await?;
    Ok(Report::new(Some(gateway.settings().gateway_url.to_string()), checks))
}

async fn examine(
    brain: &PluginState,
    gateway: &Gateway,
    ask: bool,
    cancel: &CancellationToken,
) -> Vec<Check> {
    let settings = gateway.settings();
    let route = Route::choose(settings, RouteOverride::default());
    let mut checks = vec![Check::ok("settings", "Every setting is valid.")];
    if !route.is_gateway() || !brain.scene().lacks.is_empty() {
        checks.push(through_dsh(brain, &route, cancel).await);
    } else if ask && let Err(failure) = gateway.ensure().await {
        checks.push(Check::fail("gateway", failure));
    } else {
        checks.extend(reach(gateway).await);
    }
    let brief = brain.brief(Overrides::default());
    checks.push(
        (brief.clone().and_then(|brief| preset(&brief, settings)))
            .unwrap_or_else(|failure| Check::fail("preset", failure)),
    );
    if ask
        && !checks.iter().any(Check::failed)
        && let Ok(brief) = brief
    {
        checks.push(answer(Direct { brain, brief }, cancel).await);
    }
    checks
}

/// What only DSH can settle: whether it can isolate a child, and whether it has the model's provider.
async fn through_dsh(brain: &PluginState, route: &Route, cancel: &CancellationToken) -> Check {
    let detail = format!("Children run on {route}, through DSH. The gateway is not used.");
    match brain.open(route, cancel).await {
        Ok(()) => Check::ok("model", detail),
        Err(failure) if failure.kind == Kind::Host => Check::fail("DSH", failure),
        Err(_) if brain.scene().model_providers.is_empty() => {
            Check::warn("model", detail, "Only DSH knows its providers: run /tabbit doctor there.")
        }
        Err(failure) => Check::fail("model", failure),
    }
}

/// The gateway, the key and the model.
async fn reach(gateway: &Gateway) -> Vec<Check> {
    let settings = gateway.settings();
    let (status, listed) = tokio::join!(Status::of(gateway), gateway.models());
    let found = Check::ok("gateway", status.to_string());
    match (status.state, listed) {
        (_, Ok(listed)) => {
            let key = gateway
                .check_key()
                .await
                .map_or_else(|refusal| Check::fail("key", refusal), |()| key(gateway));
            vec![found, key, model(&listed.unwrap_or_default(), settings)]
        }
        (state, Err(failure)) if failure.kind == Kind::Key => {
            let found = (state != State::Down).then_some(found);
            found.into_iter().chain([Check::fail("key", failure)]).collect()
        }
        (State::Loading, Err(_)) => {
            vec![Check::warn("gateway", status.to_string(), "Check again when it has loaded its model.")]
        }
        (State::Down, Err(_)) => vec![absent(&status, gateway).await, key(gateway)],
        // Delegations do not wait for a list, so one that is slow or broken off stops none.
        (State::Up, Err(failure)) if failure.kind == Kind::Unreachable => {
            vec![found, Check::warn("model", format!("No list of models came. {}", failure.message), TRY_IT)]
        }
        (State::Up, Err(failure)) => vec![Check::fail("gateway", failure)],
    }
}

/// A gateway that is down is no fault if a delegation would launch it.
async fn absent(status: &Status, gateway: &Gateway) -> Check {
    let detail = format!("{status} A delegation will launch it; its start command and model are untested.");
    match gateway.rehearse().await {
        Ok(()) => Check::warn("gateway", detail, TRY_IT),
        Err(failure) => Check::fail("gateway", failure),
    }
}

fn key(gateway: &Gateway) -> Check {
    let state = if gateway.has_key() { "is set" } else { "is not set, so no key is sent" };
    Check::ok("key", format!("{} {state}.", gateway.settings().gateway_api_key_env))
}

fn model(listed: &[String], settings: &Settings) -> Check {
    let wanted = &settings.agent_model;
    if listed.is_empty() {
        return Check::warn(
            "model",
            format!("The gateway lists no models, so {wanted} is untested."),
            TRY_IT,
        );
    }
    if listed.contains(wanted) {
        return Check::ok(
            "model",
            format!("{wanted} is in the gateway's list of {}.", count(listed.len(), "model")),
        );
    }
    let help = match closest(wanted, listed.iter().map(String::as_str)) {
        Some(meant) => format!("Set agentModel to one of those, perhaps {meant}."),
        None => "Set agentModel to one of those.".into(),
    };
    Check::fail("model", Failure::new(Kind::Settings, unlisted(wanted, listed)).help(help))
}

fn preset(brief: &ChildSpec, settings: &Settings) -> Result<Check> {
    let budget = brief.budget(settings);
    budget.admit(QUESTION, Vec::new, "Shorten the preset's persona.")?;
    let origin = if brief.preset.is_some() { "" } else { " (built in)" };
    let room = match budget.limit() {
        Some(limit) => format!("leaves {} of {} characters for a task", figure(budget.room()), figure(limit)),
        None => "is in use, with no limit on a task's size".into(),
    };
    Ok(Check::ok("preset", format!("{}{origin} {room}.", brief.preset_id())))
}

async fn answer(child: Direct<'_>, cancel: &CancellationToken) -> Check {
    if !child.brief.route.is_gateway() {
        return Check::warn("answer", "Test questions go only to the gateway.", "Delegate a task in DSH.");
    }
    match child.ask("test", QUESTION.into(), cancel).await {
        Ok(answer) => {
            let (model, seconds) = (answer.receipt.model(), answer.receipt.elapsed.as_secs_f64());
            Check::ok("answer", format!("{model} answered a test question in {seconds:.1} s."))
        }
        Err(failure) => Check::fail("answer", failure),
    }
}
