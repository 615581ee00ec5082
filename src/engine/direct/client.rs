//! The gateway itself as a model client.

use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::listener::{Event, Listener, News};
use super::live::LiveText;
use crate::engine::Engine;
use crate::engine::answer::{Answer, ModelClient};
use crate::engine::spec::ChildSpec;
use crate::engine::split::{FINAL_MERGE, WHOLE};
use crate::engine::turn::Turn;
use crate::failure::{Kind, Result, until_cancelled};
use crate::fingerprint::random_id;
use crate::gateway::Delta;
use crate::secrets::Filter;

/// Makes each question the first turn of a new conversation.
pub struct DirectClient<'a> {
    pub engine: &'a Engine,
    pub spec: &'a ChildSpec,
    pub secrets: Filter,
}

/// Reports each request as it is sent, and streams the reply that will be the answer.
pub(super) struct Narrator<'a> {
    pub client: DirectClient<'a>,
    pub listener: &'a dyn Listener,
    /// Several models cannot stream at once.
    pub is_alone: bool,
    pub has_streamed: AtomicBool,
}

impl DirectClient<'_> {
    fn turn(&self, message: &str) -> Result<Turn> {
        Turn::new(self.engine, self.spec, &random_id(), Vec::new(), message, &self.secrets)
    }
}

#[async_trait]
impl ModelClient for DirectClient<'_> {
    async fn ask(&self, _label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        Ok(until_cancelled(cancel, self.turn(&message)?.run(|_| {})).await?.0)
    }
}

#[async_trait]
impl ModelClient for Narrator<'_> {
    async fn ask(&self, label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        let DirectClient { engine, spec, .. } = self.client;
        let report = |news: News<'_>| self.listener.hear(Event::News(news));
        let (model, budget) = (&spec.route.model, engine.budget(spec, [&*message]));
        let turn = self.client.turn(&message)?;
        report(News::Asking { model, label, size: budget.size(&message), limit: budget.limit() });

        let is_answer = self.is_alone && matches!(label, WHOLE | FINAL_MERGE);
        let live = LiveText::new(self.listener, &format!("{} {model}", engine.settings.gateway_url));
        let mut is_silent = true;
        let on_delta = |delta: Delta<'_>| {
            match delta {
                Delta::Queued => return report(News::Queued),
                Delta::Sent => return,
                Delta::Reasoning(_) if is_answer && is_silent => report(News::Reasoning),
                Delta::Text(text) if is_answer => live.push(text),
                Delta::Restart => live.restart(),
                _ => {}
            }
            is_silent = false;
        };
        let outcome = live.during(Box::pin(until_cancelled(cancel, turn.run(on_delta)))).await;
        let streamed = live.passed_on();
        self.has_streamed.fetch_or(!streamed.is_empty(), Ordering::Relaxed);
        match outcome {
            Ok((answer, _)) => Ok(answer),
            Err(failure) if failure.kind == Kind::Cancelled => Err(failure.partial(streamed)),
            Err(failure) => Err(failure),
        }
    }
}
