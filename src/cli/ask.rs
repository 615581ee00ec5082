//! `ask`: the tool's path to the gateway, without DSH.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::args::Question;
use super::console::Console;
use super::live::LiveText;
use super::{Exit, Program, files};
use crate::doctor::printable;
use crate::engine::answer::{Answer, ModelClient, Receipt};
use crate::engine::budget::Budget;
use crate::engine::direct::DirectClient;
use crate::engine::route::GATEWAY_ALIAS;
use crate::engine::spec::{ChildSpec, Overrides};
use crate::engine::split::{FINAL_MERGE, Part, WHOLE};
use crate::engine::{Plan, Request};
use crate::failure::{Failure, Kind, Result, blocking, until_cancelled};
use crate::gateway::{Delta, Readiness};
use crate::material::Task;
use crate::secrets::Filter;
use crate::text::figure;

const TOO_LARGE: &str = "Send less, or pass --split to have it read in parts.";

/// Reports each request as it is sent, and streams the answer.
struct Narrator<'a> {
    client: DirectClient<'a>,
    budget: Budget,
    console: &'a Console,
    has_streamed: AtomicBool,
}

impl Program<'_> {
    pub(super) async fn ask(
        &self,
        Question { task, files, explore, split, dry_run }: Question,
    ) -> Result<Exit> {
        let (engine, _) = self.engine(&self.flags).await?;
        let here = std::env::current_dir().unwrap_or_default();
        let secrets = Filter::new(Some(&here), &[]);
        let mut spec = engine.spec(Overrides {
            workspace: here.to_str(),
            secrets: secrets.clone(),
            ..Overrides::default()
        })?;
        on_gateway(&spec)?;

        let task = blocking(move || Ok(Task::new(&task, files::gather(&files, secrets)?))).await?;
        let is_model_named = self.flags.contains_key("agentModel");
        if dry_run {
            // This tells the limit and launches nothing. If it fails, the default holds.
            let _ = until_cancelled(self.cancel, engine.gateway.models()).await;
        } else if engine.prepare(&mut spec, is_model_named).await? == Some(Readiness::Started) {
            self.console.note(&format!("Launched the gateway at {}.", engine.settings.gateway_url));
        }
        let budget = engine.budget(&spec, task.texts());
        let previewed = dry_run.then(|| task.clone());
        let plan = engine.plan(request(task, split, &explore)?, &spec).await;
        if let Some(task) = previewed {
            return self.preview(&task, plan, budget);
        }
        let plan = plan?;
        let client = DirectClient { engine: &engine, spec: &spec, secrets: plan.notes.secrets.clone() };
        let narrator =
            Narrator { client, budget, console: self.console, has_streamed: AtomicBool::new(false) };
        // An answer that nobody reads is not worth the quota.
        match self.console.closed.run_until_cancelled(plan.run(&narrator, self.cancel)).await {
            Some(outcome) => narrator.conclude(outcome),
            None => Ok(Exit::Fine),
        }
    }

    fn preview(&self, task: &Task, plan: Result<Plan>, budget: Budget) -> Result<Exit> {
        let (notes, parts, refusal) = match plan {
            Ok(plan) => (plan.notes.for_receipt(), plan.first_requests()?, None),
            Err(refusal) if refusal.kind == Kind::TooLarge => (
                task.material.notes(),
                vec![Part { label: WHOLE.into(), message: task.message() }],
                Some(refusal),
            ),
            Err(failure) => return Err(failure),
        };
        let mut shares = task.shares();
        shares.insert(0, ("the persona".into(), budget.size("")));
        let requests: Vec<_> = parts.iter().map(|part| (&part.label, budget.size(&part.message))).collect();

        let contents = shares.iter().map(|(name, size)| format!("{:>9}  {name}", figure(*size)));
        let sent =
            requests.iter().map(|(label, size)| format!("{:>9}{}  {label}", figure(*size), of(budget)));
        let lines: Vec<_> = ["Contents, in characters:".into()]
            .into_iter()
            .chain(contents)
            .chain(["Requests:".into()])
            .chain(sent)
            .collect();
        self.console.styled(&printable(&lines.join("\n")));
        self.console.data(&json!({
            "ok": refusal.is_none(),
            "limit": budget.limit(),
            "contents": shares.iter().map(|(name, size)| json!({ "name": name, "size": size })).collect::<Vec<_>>(),
            "requests": requests.iter().map(|(name, size)| json!({ "name": name, "size": size })).collect::<Vec<_>>(),
        }));
        let verdict = refusal.as_ref().map_or("Nothing was sent.".into(), Failure::summary);
        self.console.note(&[notes, vec![verdict]].concat().join(". "));
        Ok(Exit::fine_if(refusal.is_none()))
    }
}

impl Narrator<'_> {
    fn conclude(&self, answer: Result<Answer>) -> Result<Exit> {
        let has_streamed = self.has_streamed.load(Ordering::Relaxed);
        let Answer { text, receipt, .. } = answer.inspect_err(|failure| {
            // The findings of a split that failed have not been streamed.
            if !has_streamed {
                self.console.stream(&failure.partial);
            }
            if has_streamed || !failure.partial.is_empty() {
                self.console.note("The text above is not a whole answer.");
            }
        })?;
        let Receipt { asked, answered, requests, total, sent, limit, elapsed, notes } = &receipt;
        let data = json!({ "ok": true, "answer": text, "receipt": {
            "asked": asked, "answered": answered, "sent": sent, "limit": limit,
            "requests": requests, "total": total, "ms": elapsed.as_millis(), "notes": notes,
        }});
        self.console.result(if has_streamed { "" } else { &text }, &data);
        self.console.note(&receipt.to_string());
        Ok(Exit::Fine)
    }
}

#[async_trait]
impl ModelClient for Narrator<'_> {
    async fn ask(&self, label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        let (model, size) = (&self.client.spec.route, figure(self.budget.size(&message)));
        let piece = if label == WHOLE { String::new() } else { format!(" for {label}") };
        self.console.note(&format!("Asking {model}{piece}: {size}{} characters.", of(self.budget)));
        let is_final = matches!(label, WHOLE | FINAL_MERGE);
        let source = format!("{} {model}", self.client.engine.settings.gateway_url);
        let live = LiveText::new(self.console, &source);
        let mut is_silent = true;
        let on_delta = |delta: Delta<'_>| {
            match delta {
                Delta::Reasoning(_) if is_final && is_silent => self.console.note("The model is reasoning."),
                Delta::Text(text) if is_final => {
                    self.has_streamed.store(true, Ordering::Relaxed);
                    live.push(text);
                }
                Delta::Restart if is_final => live.restart(),
                Delta::Queued => return self.console.note("Queued behind other requests."),
                _ => {}
            }
            is_silent = false;
        };
        live.during(Box::pin(self.client.stream(&message, on_delta, cancel))).await
    }
}

fn request(task: Task, split: bool, explore: &[String]) -> Result<Request> {
    if !explore.is_empty() {
        let (workspace, entries) = files::scope(explore)?;
        return Ok(Request::Explore { task, workspace, entries });
    }
    Ok(if split { Request::Split(task) } else { Request::Ask { task, advice: TOO_LARGE } })
}

fn on_gateway(ChildSpec { route, .. }: &ChildSpec) -> Result<()> {
    if route.is_gateway() {
        return Ok(());
    }
    let message = format!("Nothing was sent: agentProvider is {}, which only DSH can reach.", route.provider);
    Err(Failure::new(Kind::Settings, message)
        .help(format!("To ask the gateway instead, pass --set agentProvider={GATEWAY_ALIAS}.")))
}

/// ` of 19,000`, unless the limit is lifted.
fn of(budget: Budget) -> String {
    budget.limit().map(|limit| format!(" of {}", figure(limit))).unwrap_or_default()
}
