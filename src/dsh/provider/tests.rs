use std::collections::VecDeque;

use parking_lot::Mutex;
use serde_json::json;

use super::*;
use crate::dsh::history::{ChildMessage, Ending};
use crate::dsh::plugin::HostSnapshot;

/// A child on one of DSH's own providers, which ends each turn with the next scripted reply.
struct FakeChild {
    plugin: Arc<PluginState>,
    replies: Mutex<VecDeque<(&'static str, &'static str)>>,
    asked: Mutex<Vec<String>>,
}

#[async_trait]
impl Inbox for FakeChild {
    async fn send(&self, delegation: &str, text: &str) -> Result<()> {
        let message =
            ChildMessage { id: delegation.into(), source: "user".into(), text: text.into(), attachments: 0 };
        self.plugin.registry.queued("child", &message.id, &message.source, Some(delegation));
        self.asked
            .lock()
            .push(self.plugin.admit("child", None, Vec::new(), vec![message]).taken.unwrap()?.text);
        let (reason, text) = self.replies.lock().pop_front().unwrap();
        self.plugin
            .registry
            .turn_ended("child", Ending { reason: reason.into(), error: None, text: text.into() });
        Ok(())
    }
}

impl FakeChild {
    fn replying(replies: &[(&'static str, &'static str)]) -> Self {
        let plugin = PluginState::new(json!({ "agentProvider": "other", "agentModel": "m" }), Vec::new());
        plugin.set_host(HostSnapshot { model_providers: vec!["other".into()], ..HostSnapshot::default() });
        Self {
            plugin: plugin.into(),
            replies: Mutex::new(replies.iter().copied().collect()),
            asked: Mutex::default(),
        }
    }

    async fn prepare(&self, request: StartRequest) -> Result<Run> {
        let request = StartRequest { prompt: "task".into(), ..request };
        Run::prepare(Arc::clone(&self.plugin), request, &CancellationToken::new()).await
    }

    async fn run(&self, request: StartRequest) -> Result<(Answer, Option<Value>)> {
        let run = self.prepare(request).await?;
        self.plugin.registry.created("child", "", &run.delegation).unwrap();
        run.result(self, &CancellationToken::new()).await
    }
}

fn wanting_a_number() -> StartRequest {
    StartRequest {
        output_schema: Some(json!({ "type": "object", "required": ["n"] })),
        ..StartRequest::default()
    }
}

#[tokio::test]
async fn a_child_is_asked_on_the_route_of_the_settings() {
    let child = FakeChild::replying(&[("completed", "answer")]);
    let (answer, _) =
        child.run(StartRequest { depth: 2, max_depth: Some(2), ..StartRequest::default() }).await.unwrap();
    assert_eq!((&*answer.text, &*answer.receipt.asked), ("answer", "other/m"));
    assert_eq!(*child.asked.lock(), ["task"]);
}

#[tokio::test]
async fn no_child_is_due_past_the_depth_limit_or_without_isolation() {
    let child = FakeChild::replying(&[]);
    let too_deep = StartRequest { depth: 3, max_depth: Some(2), ..StartRequest::default() };
    assert!(
        child
            .prepare(too_deep)
            .await
            .err()
            .unwrap()
            .message
            .to_string()
            .contains("depth 3 exceeds maxDepth 2")
    );

    child.plugin.set_host(HostSnapshot { lacks: vec!["tools.guard".into()], ..HostSnapshot::default() });
    assert!(
        child
            .prepare(StartRequest::default())
            .await
            .err()
            .unwrap()
            .message
            .to_string()
            .contains("lacks tools.guard")
    );
}

#[tokio::test]
async fn a_child_that_was_not_isolated_or_was_cancelled_is_never_asked() {
    let (child, cancel) = (FakeChild::replying(&[]), CancellationToken::new());
    let run = child.prepare(StartRequest::default()).await.unwrap();
    assert_eq!(run.result(&child, &cancel).await.unwrap_err(), not_isolated());

    child.plugin.registry.created("child", "", &run.delegation).unwrap();
    cancel.cancel();
    assert_eq!(run.result(&child, &cancel).await.unwrap_err(), Failure::cancelled());
    assert!(child.asked.lock().is_empty());
}

#[tokio::test]
async fn structured_output_gets_one_repair() {
    let child = FakeChild::replying(&[("completed", "{}"), ("completed", r#"{"n": 1}"#)]);
    assert_eq!(child.run(wanting_a_number()).await.unwrap().1, Some(json!({ "n": 1 })));
    assert!(child.asked.lock()[1].contains("missing properties 'n'"));

    let child = FakeChild::replying(&[("completed", "no"), ("completed", "never")]);
    let failure = child.run(wanting_a_number()).await.unwrap_err();
    assert!(
        failure.message.to_string().contains("after one repair") && failure.partial == "never",
        "{failure}"
    );
}
