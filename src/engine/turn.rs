//! One model turn. Every request, on every path, is made and sent here.

use std::time::Instant;

use super::Engine;
use super::answer::{Answer, Receipt};
use super::conversation::{self, Exchange};
use super::route::Route;
use super::spec::ChildSpec;
use crate::failure::Result;
use crate::gateway::{Chat, Delta, Gateway, Message, Usage, request_size};
use crate::secrets::Filter;

/// A request that is masked and fits. Nothing can be added to it.
pub struct Turn {
    gateway: Gateway,
    route: Route,
    /// Stable for one conversation.
    child: String,
    messages: Vec<Message>,
    receipt: Receipt,
}

impl Turn {
    pub fn new(
        engine: &Engine,
        spec: &ChildSpec,
        child: &str,
        mut history: Vec<Exchange>,
        message: &str,
        secrets: &Filter,
    ) -> Result<Self> {
        for exchange in &mut history {
            exchange.question = secrets.mask(&exchange.question).into_owned();
        }
        let limit = spec.route.limit(&engine.settings);
        let fitted =
            conversation::fit(&secrets.mask(&spec.persona), &history, &secrets.mask(message), limit)?;
        let sent = request_size(&fitted.messages);
        let notes = fitted.left_out.iter().map(|omission| format!("left out {omission}")).collect();
        let asked = spec.route.to_string();
        Ok(Self {
            gateway: engine.gateway.clone(),
            route: spec.route.clone(),
            child: child.into(),
            messages: fitted.messages,
            receipt: Receipt { asked, requests: 1, total: sent, sent, limit, notes, ..Receipt::default() },
        })
    }

    /// What is known before the model is asked.
    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    /// Asks the gateway. Dropping the future cancels the request.
    pub async fn run(self, on_delta: impl FnMut(Delta<'_>) + Send) -> Result<(Answer, Option<Usage>)> {
        let started = Instant::now();
        let chat = Chat {
            model: &self.route.model,
            messages: &self.messages,
            conversation: &self.child,
            max_tokens: self.route.max_tokens,
        };
        let completion = self.gateway.chat(chat, on_delta).await?;
        let receipt = Receipt { answered: completion.model, elapsed: started.elapsed(), ..self.receipt };
        Ok((Answer { text: completion.text, receipt, child: self.child }, completion.usage))
    }
}
