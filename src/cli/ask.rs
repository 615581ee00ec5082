//! `ask`: a delegation from the command line.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use super::args::Question;
use super::console::Console;
use super::input::{self, Input};
use super::{Exit, Program};
use crate::doctor::printable;
use crate::engine::Engine;
use crate::engine::arguments::models;
use crate::engine::direct::{DirectCall, Event, Inquiry, Listener, Preview};
use crate::engine::split::{Part, WHOLE};
use crate::failure::{Failure, Kind, Result};
use crate::material::Folders;
use crate::text::figure;
use crate::words::Reader;

const SILENT: &str = "standard input was silent, so it is not attached (--file - waits for it)";

/// A pipe cannot take text back, so it gets none for this long after the first.
const HOLD: Duration = Duration::from_secs(1);

/// One run of the command.
struct Asking<'a> {
    program: &'a Program<'a>,
    engine: Engine,
    dry_run: bool,
    has_printed: AtomicBool,
}

impl Program<'_> {
    pub(super) async fn ask(&self, question: Question) -> Result<Exit> {
        let Question { task: prompt, files, explore, split, persona, dry_run } = question;
        let named = self.flags.get("agentModel").and_then(|typed| typed.as_str());
        let models = models(named.unwrap_or_default())?;
        if named.is_some() && models.is_empty() {
            return Err(Failure::new(Kind::Usage, "--model holds no name.").help("Example: --model \"a, b\""));
        }
        let inquiry = Inquiry { prompt, files, explore, split, models, persona, input: None };
        let (engine, _) = self.engine(&self.flags).await?;
        let asking = Asking { program: self, engine, dry_run, has_printed: AtomicBool::new(false) };

        let input = if inquiry.files.iter().any(|entry| entry == Inquiry::INPUT) {
            Input::Text(input::required(self.console).await?)
        } else {
            input::offered(self.console).await?
        };
        match input {
            Input::Text(text) => asking.run(with_input(inquiry, text), None).await,
            Input::Absent => asking.run(inquiry, None).await,
            Input::Skipped(why) => asking.run(inquiry, Some(why)).await,
            Input::Silent(has_begun) => {
                match has_begun.run_until_cancelled(asking.run(inquiry.clone(), Some(SILENT))).await {
                    Some(exit) => exit,
                    None => asking.again_with_input(inquiry).await,
                }
            }
        }
    }
}

impl Asking<'_> {
    /// `remark` says why standard input is not attached.
    async fn run(&self, inquiry: Inquiry, remark: Option<&str>) -> Result<Exit> {
        let Program { console, cancel, .. } = *self.program;
        let call = DirectCall::new(self.engine.clone(), inquiry, Folders::around(Path::new(".")));
        if self.dry_run {
            return show(console, call.preview().await?, remark);
        }
        // An answer that nobody reads is not worth the quota.
        let Some(outcome) = console.closed.run_until_cancelled(call.run(self, cancel)).await else {
            return Ok(Exit::Fine);
        };
        let mut answer = outcome.inspect_err(|failure| self.disown(&failure.partial))?;
        answer.receipt.notes.extend(remark.map(Into::into));
        let mut data = answer.to_json();
        data.shift_insert(0, "ok".into(), true.into());
        console.result("", &data.into());
        if !console.closed.is_cancelled() {
            console.note(&answer.receipt.to_string());
        }
        Ok(Exit::Fine)
    }

    /// Standard input has begun, after the task was sent without it.
    async fn again_with_input(&self, inquiry: Inquiry) -> Result<Exit> {
        let console = self.program.console;
        if self.has_printed.load(Ordering::Relaxed) {
            self.disown("");
            return Err(Failure::new(Kind::Usage, "Standard input began only after the answer had.")
                .help("Pass --file - to wait for it."));
        }
        console.note("Standard input has begun after all. Asking again with it.");
        self.run(with_input(inquiry, input::required(console).await?), None).await
    }

    fn disown(&self, partial: &str) {
        let (console, has_printed) = (self.program.console, self.has_printed.load(Ordering::Relaxed));
        // The findings of a split that failed have not been streamed.
        if !has_printed {
            console.stream(partial);
        }
        if has_printed || !partial.is_empty() {
            console.note("The text above is not a whole answer.");
        }
    }
}

impl Listener for Asking<'_> {
    fn hear(&self, event: Event<'_>) {
        let console = self.program.console;
        match event {
            Event::News(news) => console.note(&news.to_string()),
            Event::Text(text) => {
                self.has_printed.store(true, Ordering::Relaxed);
                console.stream(text);
            }
            Event::Restart => console.note("The text above is not part of the answer, which follows."),
        }
    }

    fn hold(&self) -> Option<Duration> {
        (!io::stdout().is_terminal()).then_some(HOLD)
    }
}

fn with_input(mut inquiry: Inquiry, text: String) -> Inquiry {
    inquiry.files.push(Inquiry::INPUT.into());
    Inquiry { input: Some(text), ..inquiry }
}

fn show(console: &Console, Preview { task, budget, plan }: Preview, remark: Option<&str>) -> Result<Exit> {
    let (mut notes, parts, refusal) = match plan {
        Ok(plan) => (plan.notes.for_receipt(), plan.first_requests()?, None),
        Err(refusal) if refusal.kind == Kind::TooLarge => {
            let whole = Part { label: WHOLE.into(), message: task.message() };
            (task.material.notes(), vec![whole], Some(refusal))
        }
        Err(failure) => return Err(failure),
    };
    let mut contents = task.shares();
    contents.insert(0, ("the persona".into(), budget.size("")));
    let requests: Vec<_> = parts.into_iter().map(|part| (part.label, budget.size(&part.message))).collect();

    let limit = budget.limit().map(|limit| format!(" of {}", figure(limit))).unwrap_or_default();
    let mut lines = vec!["Contents, in characters:".into()];
    lines.extend(contents.iter().map(|(name, size)| format!("{:>9}  {name}", figure(*size))));
    lines.push("Requests:".into());
    lines.extend(requests.iter().map(|(label, size)| format!("{:>9}{limit}  {label}", figure(*size))));
    console.styled(&printable(&lines.join("\n")));

    let as_json = |sizes: &[(String, usize)]| -> Vec<_> {
        sizes.iter().map(|(name, size)| json!({ "name": name, "size": size })).collect()
    };
    let (ok, contents, requests) = (refusal.is_none(), as_json(&contents), as_json(&requests));
    console.data(&json!({ "ok": ok, "limit": budget.limit(), "contents": contents, "requests": requests }));
    notes.extend(remark.map(Into::into));
    notes.push(
        refusal.as_ref().map_or("Nothing was sent.".into(), |refusal| refusal.summary().to(Reader::Terminal)),
    );
    console.note(&notes.join(". "));
    Ok(Exit::fine_if(ok))
}
