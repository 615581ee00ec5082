//! Would a delegation work? Each step of one is tried, short of launching anything or spending quota.

use tokio_util::sync::CancellationToken;

use super::{Check, Report, Status};
use crate::dsh::plugin::HostSnapshot;
use crate::engine::Engine;
use crate::engine::answer::ModelClient;
use crate::engine::direct::DirectClient;
use crate::engine::route::{Route, RouteOverride};
use crate::engine::spec::{ChildSpec, Overrides};
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::gateway::{Gateway, Offer, State};
use crate::secrets::Filter;
use crate::text::{closest, count, figure};

const QUESTION: &str = "Reply with the one word: ready";
const TRY_IT: &str = "To be sure, send a test question: doctor --ask.";

/// With `ask`, the gateway is launched if the settings allow, and gets one short question.
/// `host` is `None` outside DSH. Fails only when cancelled.
pub async fn examine(
    engine: Result<Engine>,
    host: Option<&HostSnapshot>,
    ask: bool,
    cancel: &CancellationToken,
) -> Result<Report> {
    let engine = match engine {
        Ok(engine) => engine,
        Err(failure) => return Ok(Report::new(None, vec![Check::fail("settings", failure)])),
    };
    let checks = until_cancelled(cancel, async { Ok(checks(&engine, host, ask, cancel).await) }).await?;
    Ok(Report::new(Some(engine.settings.gateway_url.to_string()), checks))
}

async fn checks(
    engine: &Engine,
    host: Option<&HostSnapshot>,
    ask: bool,
    cancel: &CancellationToken,
) -> Vec<Check> {
    let Engine { settings, gateway, .. } = engine;
    let route = Route::choose(settings, RouteOverride::default());
    let mut checks = vec![Check::ok("settings", "Every setting is valid.")];
    if let Some(check) = through_dsh(host, &route) {
        checks.push(check);
    } else if ask && let Err(failure) = gateway.prepare(None).await {
        checks.push(Check::fail("gateway", failure));
    } else {
        checks.extend(reach(gateway).await);
    }
    let spec = engine.spec(Overrides::default());
    checks.push(
        (spec.clone().and_then(|spec| preset(engine, &spec)))
            .unwrap_or_else(|failure| Check::fail("preset", failure)),
    );
    if ask
        && !checks.iter().any(Check::failed)
        && let Ok(spec) = &spec
    {
        checks.push(answer(DirectClient { engine, spec, secrets: Filter::default() }, cancel).await);
    }
    checks
}

/// What only DSH can settle: whether it can isolate a child, and whether it has the model's provider.
/// `None` if all now depends on the gateway.
fn through_dsh(host: Option<&HostSnapshot>, route: &Route) -> Option<Check> {
    let detail = format!("Children run on {route}, through DSH. The gateway is not used.");
    Some(match host.map(|host| host.check(route)) {
        Some(Err(failure)) => Check::fail(if failure.kind == Kind::Host { "DSH" } else { "model" }, failure),
        _ if route.is_gateway() => return None,
        Some(Ok(())) => Check::ok("model", detail),
        None => Check::warn("model", detail, "Only DSH knows its providers: run /tabbit doctor there."),
    })
}

/// The gateway, the key and the model.
async fn reach(gateway: &Gateway) -> Vec<Check> {
    let (status, listed) = tokio::join!(Status::of(gateway), gateway.models());
    let found = Check::ok("gateway", status.to_string());
    match (status.state, listed) {
        (_, Ok(_)) => {
            let key = gateway
                .check_key()
                .await
                .map_or_else(|refusal| Check::fail("key", refusal), |()| key(gateway));
            let found = Check::ok("gateway", format!("{status} {}", limits(gateway)));
            [found, key, model(gateway)].into_iter().chain(fallbacks(gateway)).collect()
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

/// What kind of gateway it is, and the limits in force.
fn limits(gateway: &Gateway) -> String {
    let (catalog, model, automatic) = (gateway.catalog(), gateway.model(), gateway.settings().automatic);
    let context = match (catalog.reported_context(&model), catalog.context(&model)) {
        (Some(tokens), _) => format!(", with a context of {} tokens", figure(tokens)),
        (None, Some(tokens)) => {
            format!("; until the model is loaded, its context counts as {} tokens", figure(tokens))
        }
        (None, None) => String::new(),
    };
    let origin = |is_automatic| if is_automatic { "" } else { " (your setting)" };
    let limit = gateway.input_limit(&model, []).map_or("none".into(), |limit| count(limit, "character"));
    format!(
        "It is {}{context}. Input limit: {limit}{}. Requests at once: {}{}.",
        catalog.server_name().unwrap_or("of no kind that this plugin knows"),
        origin(automatic.input_limit),
        gateway.concurrency(),
        origin(automatic.concurrency),
    )
}

fn model(gateway: &Gateway) -> Check {
    let (catalog, wanted) = (gateway.catalog(), gateway.model());
    let listed = catalog.names();
    match catalog.offer(&wanted) {
        Offer::Listed => Check::ok(
            "model",
            format!("{wanted} is in the gateway's list of {}.", count(listed.len(), "model")),
        ),
        Offer::Perhaps if listed.is_empty() => {
            Check::warn("model", format!("The gateway lists no models, so {wanted} is untested."), TRY_IT)
        }
        Offer::Perhaps => {
            Check::warn("model", format!("{wanted} is not listed, but this gateway may serve it."), TRY_IT)
        }
        Offer::Missing => {
            let help = match closest(&wanted, listed.iter().map(String::as_str)) {
                Some(meant) => format!("Set agentModel to one of those, perhaps {meant}."),
                None => "Set agentModel to one of those.".into(),
            };
            Check::fail("model", Failure::new(Kind::Settings, catalog.describe_missing(&wanted)).help(help))
        }
    }
}

fn fallbacks(gateway: &Gateway) -> Option<Check> {
    let catalog = gateway.catalog();
    let missing =
        gateway.settings().fallback_models.iter().find(|name| catalog.offer(name) == Offer::Missing)?;
    Some(Check::warn("fallbacks", catalog.describe_missing(missing), "Correct fallbackModels."))
}

fn preset(engine: &Engine, spec: &ChildSpec) -> Result<Check> {
    let budget = engine.budget(spec, []);
    budget.admit(QUESTION, Vec::new, "Shorten the preset's persona.")?;
    let origin = if spec.preset.is_some() { "" } else { " (built in)" };
    let room = match budget.limit() {
        Some(limit) => format!("leaves {} of {} characters for a task", figure(budget.room()), figure(limit)),
        None => "is in use, with no limit on a task's size".into(),
    };
    Ok(Check::ok("preset", format!("{}{origin} {room}.", spec.preset_id())))
}

async fn answer(child: DirectClient<'_>, cancel: &CancellationToken) -> Check {
    if !child.spec.route.is_gateway() {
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
