//! `ask`: the tool's path to the gateway, without DSH.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::args::Question;
use super::console::Console;
use super::{Exit, Program, files};
use crate::doctor::{Direct, printable};
use crate::dsh::brief::{ChildSpec, Overrides};
use crate::dsh::route::GATEWAY_ALIAS;
use crate::engine::answer::{Answer, ModelClient, Receipt};
use crate::engine::budget::Budget;
use crate::engine::split::{self, FINAL_MERGE, Part, WHOLE};
use crate::failure::{Failure, Kind, Result, blocking};
use crate::gateway::{Delta, Readiness};
use crate::material::Task;
use crate::text::figure;

/// Reports each request as it is sent, and streams the answer.
struct Narrator<'a> {
    child: Direct<'a>,
    budget: Budget,
    console: &'a Console,
    has_streamed: AtomicBool,
}

impl Program<'_> {
    pub(super) async fn ask(&self, Question { task, files, split, dry_run }: Question) -> Result<Exit> {
        let (brain, _) = self.brain(&self.flags).await?;
        let settings = brain.settings()?;
        let here = std::env::current_dir().unwrap_or_default();
        let brief = brain.brief(Overrides { workspace: here.to_str(), ..Overrides::default() })?;
        on_gateway(&brief)?;
        let budget = brief.budget(&settings);

        let material = blocking(move || files::gather(&files)).await?;
        let task = Task::new(&task, material);
        let parts = if split {
            split::plan(&task, budget)?
        } else {
            vec![Part { label: WHOLE.into(), message: task.message() }]
        };
        let advice = "Send less, or pass --split to have it read in parts.";
        let fits = budget.admit(&parts[0].message, || task.shares(), advice);
        if dry_run {
            return Ok(self.preview(&task, &parts, budget, fits.as_ref().err()));
        }
        fits?;

        if brain.gateway()?.ensure().await? == Readiness::Started {
            self.console.note(&format!("Launched the gateway at {}.", settings.gateway_url));
        }
        if self.flags.contains_key("agentModel") {
            brain.check_model(&brief.route.model).await?;
        }
        let child = Direct { brain: &brain, brief };
        let narrator =
            Narrator { child, budget, console: self.console, has_streamed: AtomicBool::new(false) };
        let answering = split::answer(&task, budget, settings.max_concurrency, &narrator, self.cancel);
        // An answer that nobody reads is not worth the quota.
        let Some(answer) = self.console.closed.run_until_cancelled(answering).await else {
            return Ok(Exit::Fine);
        };
        narrator.conclude(answer, &task)
    }

    fn preview(&self, task: &Task, parts: &[Part], budget: Budget, refusal: Option<&Failure>) -> Exit {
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
        let verdict = refusal.map_or("Nothing was sent.".into(), Failure::summary);
        let attached = task.material.note().map(|note| format!("{note}. ")).unwrap_or_default();
        self.console.note(&(attached + &verdict));
        Exit::fine_if(refusal.is_none())
    }
}

impl Narrator<'_> {
    fn conclude(&self, answer: Result<Answer>, task: &Task) -> Result<Exit> {
        let has_streamed = self.has_streamed.load(Ordering::Relaxed);
        let Answer { text, mut receipt, .. } = answer.inspect_err(|_| {
            if has_streamed {
                self.console.note("The text above is not a whole answer.");
            }
        })?;
        receipt.notes.extend(task.material.note());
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
        let (model, size) = (&self.child.brief.route, figure(self.budget.size(&message)));
        let piece = if label == WHOLE { String::new() } else { format!(" for {label}") };
        self.console.note(&format!("Asking {model}{piece}: {size}{} characters.", of(self.budget)));
        let is_final = matches!(label, WHOLE | FINAL_MERGE);
        let mut is_silent = true;
        let on_delta = |delta: Delta<'_>| {
            match delta {
                Delta::Reasoning(_) if is_final && is_silent => self.console.note("The model is reasoning."),
                Delta::Text(text) if is_final => {
                    self.has_streamed.store(true, Ordering::Relaxed);
                    self.console.stream(text);
                }
                _ => {}
            }
            is_silent = false;
        };
        self.child.stream(message, on_delta, cancel).await
    }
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
