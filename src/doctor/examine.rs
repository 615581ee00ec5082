//! Would a delegation work? Each step of one is tried, short of launching anything or spending quota.

use once_cell::sync::Lazy;
use regex::Regex;
use tokio_util::sync::CancellationToken;

use super::{Check, Report, Status, Verdict};
use crate::dsh::plugin::HostSnapshot;
use crate::engine::Engine;
use crate::engine::answer::{Answer, ModelClient};
use crate::engine::direct::DirectClient;
use crate::engine::route::{Route, RouteOverride};
use crate::engine::spec::{ChildSpec, Overrides};
use crate::failure::{Failure, Kind, Result, until_cancelled};
use crate::gateway::{Gateway, Offer, State};
use crate::text::{closest, one_line, regex};
use crate::words::{Words, say};

const QUESTION: &str = "Reply with the one word: ready";
const MAX_REPLY_SHOWN: usize = 300;

/// Some gateways pass their own errors off as the model's reply. Small models ramble, but not in these words.
static NOTICE: Lazy<Regex> = Lazy::new(|| {
    regex(concat!(
        r"(?i-u)expire|error|fail|invalid|denied|unauthori|forbidden|unavailable|not ready|quota|limit|credit|",
        r"(log|sign)[ -]?in|try again|(?u:过期|错误|失败|无效|登录|额度|余额|次数|上限|繁忙|重试)",
    ))
});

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
    let mut checks = vec![Check::ok("settings", say!("settings-valid"))];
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
    if ask && !route.is_gateway() {
        checks.push(Check::warn("answer", say!("questions-need-gateway"), say!("delegate-in-dsh")));
    } else if ask
        && !checks.iter().any(Check::failed)
        && let Ok(spec) = &spec
    {
        let answer =
            answer(DirectClient { engine, spec, secrets: engine.gateway.key_filter() }, cancel).await;
        // The question has now tested all that was in doubt.
        for check in checks
            .iter_mut()
            .filter(|check| check.fix == say!("try-it") || check.verdict == Verdict::Unconfirmed)
        {
            check.verdict = Verdict::Warn;
            check.fix = Words::default();
        }
        checks.push(answer);
    }
    checks
}

/// What only DSH can settle: whether it can isolate a child, and whether it has the model's provider.
/// `None` if all now depends on the gateway.
fn through_dsh(host: Option<&HostSnapshot>, route: &Route) -> Option<Check> {
    let detail = say!("runs-through-dsh", route = route.to_string());
    Some(match host.map(|host| host.check(route)) {
        Some(Err(failure)) => Check::fail(if failure.kind == Kind::Host { "DSH" } else { "model" }, failure),
        _ if route.is_gateway() => return None,
        Some(Ok(())) => Check::ok("model", detail),
        None => Check::unconfirmed("model", detail, say!("only-dsh-knows")),
    })
}

/// The gateway, the key and the model. Only a list of models shows that what answers is the right kind of API.
async fn reach(gateway: &Gateway) -> Vec<Check> {
    let (status, listed) = tokio::join!(Status::of(gateway), gateway.models());
    let url = &status.url;
    match (status.state, listed) {
        (State::Down, listed) => {
            let refusal = listed.err().filter(|failure| failure.kind == Kind::Key);
            vec![
                absent(&status, gateway).await,
                refusal.map_or_else(|| key(gateway), |refusal| Check::fail("key", refusal)),
            ]
        }
        (_, Ok(listed)) => {
            let key = gateway
                .check_key()
                .await
                .map_or_else(|refusal| Check::fail("key", refusal), |()| key(gateway));
            let found = match listed {
                Some(_) => Check::ok("gateway", status.words().then(limits(gateway))),
                None if gateway.catalog().is_website => {
                    let fix = say!("check-api").then(say!("try-it"));
                    Check::unconfirmed("gateway", say!("is-website", url), fix)
                }
                None => untested("gateway", say!("lists-nothing", url)),
            };
            [found, key, model(gateway)].into_iter().chain(fallbacks(gateway)).collect()
        }
        (_, Err(failure)) if failure.kind == Kind::Key => {
            vec![Check::ok("gateway", status.words()), Check::fail("key", failure)]
        }
        (State::Loading, Err(_)) => {
            vec![Check::unconfirmed("gateway", status.words(), say!("wait-for-loading"))]
        }
        // Delegations do not wait for a list, so one that is slow or broken off stops none.
        (State::Up, Err(failure)) if failure.kind == Kind::Unreachable => {
            vec![untested("gateway", say!("list-never-came", url))]
        }
        (State::Up, Err(failure)) if failure.kind.is_passing() => vec![untested("gateway", failure.message)],
        (State::Up, Err(failure)) => vec![Check::fail("gateway", failure)],
    }
}

fn untested(name: &'static str, detail: Words) -> Check {
    Check::unconfirmed(name, detail, say!("try-it"))
}

/// A gateway that is down is no fault if a delegation would launch it.
async fn absent(status: &Status, gateway: &Gateway) -> Check {
    match gateway.rehearse().await {
        Ok(()) => untested("gateway", status.words().then(say!("will-launch"))),
        Err(failure) => Check::fail("gateway", failure),
    }
}

fn key(gateway: &Gateway) -> Check {
    let key = say!("key-place", name = &gateway.settings().gateway_api_key_env);
    Check::ok("key", if gateway.has_key() { say!("key-is-set", key) } else { say!("key-is-not-set", key) })
}

/// What kind of gateway it is, and the limits in force.
fn limits(gateway: &Gateway) -> Words {
    let (catalog, model, automatic) = (gateway.catalog(), gateway.model(), gateway.settings().automatic);
    let name = catalog.server_name().map_or_else(|| say!("unknown-kind"), Words::from);
    let context = match catalog.reported_context(&model) {
        Some(tokens) => Some(say!("with-context", tokens)),
        None => catalog.context(&model).map(|tokens| say!("with-assumed-context", tokens)),
    };
    let origin = |is_automatic: bool| (!is_automatic).then(|| say!("your-setting"));
    let limit = gateway.input_limit(&model, []);
    say!("gateway-kind", name, context).then(say!(
        "limits",
        limit = limit.map_or_else(|| say!("no-limit"), |count| say!("characters", count)),
        limit_origin = origin(automatic.input_limit),
        at_once = gateway.concurrency(),
        at_once_origin = origin(automatic.concurrency),
    ))
}

fn model(gateway: &Gateway) -> Check {
    let (catalog, model) = (gateway.catalog(), &gateway.model());
    let listed = catalog.names();
    match catalog.offer(model) {
        Offer::Listed => Check::ok("model", say!("model-listed", model, count = listed.len())),
        Offer::Perhaps if listed.is_empty() => untested("model", say!("model-unlisted", model)),
        Offer::Perhaps => Check::warn("model", say!("model-perhaps", model), say!("try-it")),
        Offer::Missing => {
            let help = match closest(model, listed.iter().map(String::as_str)) {
                Some(meant) => say!("choose-model-perhaps", model = meant),
                None => say!("choose-model"),
            };
            Check::fail("model", Failure::new(Kind::Settings, catalog.describe_missing(model)).help(help))
        }
    }
}

fn fallbacks(gateway: &Gateway) -> Option<Check> {
    let catalog = gateway.catalog();
    let missing =
        gateway.settings().fallback_models.iter().find(|name| catalog.offer(name) == Offer::Missing)?;
    let fix = say!("correct-setting", name = "fallbackModels");
    Some(Check::warn("fallbacks", catalog.describe_missing(missing), fix))
}

fn preset(engine: &Engine, spec: &ChildSpec) -> Result<Check> {
    let budget = engine.budget(spec, []);
    let admitted = budget.admit(QUESTION, Vec::new, say!("shorten-persona"));
    admitted.map_err(|refusal| Failure { message: refusal.message.opening(), ..refusal })?;
    let id = spec.preset_id();
    let preset = if spec.preset.is_some() { id.into() } else { say!("built-in", id) };
    let detail = match budget.limit() {
        Some(limit) => say!("preset-room", preset, room = budget.room(), limit),
        None => say!("preset-unlimited", preset),
    };
    Ok(Check::ok("preset", detail))
}

async fn answer(child: DirectClient<'_>, cancel: &CancellationToken) -> Check {
    let Answer { text, receipt, .. } = match child.ask("test", QUESTION.into(), cancel).await {
        Ok(answer) => answer,
        Err(failure) => return Check::fail("answer", failure),
    };
    let reply = one_line(&child.secrets.mask(&text), MAX_REPLY_SHOWN);
    let (model, seconds) = (receipt.answered.unwrap_or(receipt.asked), receipt.elapsed.as_secs_f64());
    let detail = say!("answered", model = one_line(&model, 100), seconds = format!("{seconds:.1}"), reply);
    if NOTICE.is_match(&text) {
        return Check::unconfirmed("answer", detail, say!("odd-reply"));
    }
    Check::ok("answer", detail)
}
