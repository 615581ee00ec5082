use std::collections::VecDeque;

use parking_lot::Mutex;
use serde_json::json;

use super::*;
use crate::dsh::brain::HostSnapshot;
use crate::dsh::child::Ending;
use crate::dsh::lifecycle::Newcomer;
use crate::engine::conversation::Incoming;

/// Plays DSH: it announces the child that it creates, and ends each turn with the next scripted reply.
struct FakeHost {
    brain: Arc<PluginState>,
    isolates: bool,
    replies: Mutex<VecDeque<(&'static str, &'static str)>>,
    calls: Mutex<Vec<String>>,
}

#[async_trait]
impl Host for FakeHost {
    async fn create(&self, blueprint: &Blueprint<'_>, _: &CancellationToken) -> Result<String> {
        let Blueprint { depth, options, .. } = blueprint;
        self.calls
            .lock()
            .push(format!("create at depth {depth} on {}", options.wish.model.as_ref().unwrap()));
        if self.isolates {
            self.brain.adopt(Newcomer {
                id: "child".into(),
                options: options.clone(),
                ..Newcomer::default()
            })?;
        }
        Ok("child".into())
    }

    async fn send(&self, message: &str, _: &CancellationToken) -> Result<()> {
        self.calls.lock().push(message.into());
        let child = self.brain.roster.get("child").unwrap();
        let incoming = Incoming { source: "user".into(), text: message.into(), attachments: 0 };
        self.brain.admit(&child, Vec::new(), &[incoming])?;
        let (reason, text) = self.replies.lock().pop_front().unwrap();
        self.brain.conclude(&child, Ending { reason: reason.into(), error: None, text: text.into() });
        Ok(())
    }

    async fn dispose(&self) -> Result<()> {
        self.calls.lock().push("dispose".into());
        Ok(())
    }

    async fn check_preset(&self, _: &str) -> Result<()> {
        Ok(())
    }
}

impl FakeHost {
    fn replying(replies: &[(&'static str, &'static str)]) -> Self {
        let brain = PluginState::new(json!({ "agentProvider": "other", "agentModel": "m" }));
        brain.set_scene(HostSnapshot { model_providers: vec!["other".into()], ..HostSnapshot::default() });
        let replies = Mutex::new(replies.iter().copied().collect());
        Self { brain: Arc::new(brain), isolates: true, replies, calls: Mutex::default() }
    }

    async fn start(self: &Arc<Self>, request: Request) -> Result<Run> {
        let request = Request { prompt: "task".into(), ..request };
        self.brain.start(request, Arc::clone(self) as _, &CancellationToken::new()).await
    }

    async fn refusal(self: &Arc<Self>, request: Request) -> String {
        self.start(request).await.err().unwrap().to_string()
    }
}

fn wanting_a_number() -> Request {
    Request { output_schema: Some(json!({ "type": "object", "required": ["n"] })), ..Request::default() }
}

#[tokio::test]
async fn a_child_is_created_asked_and_disposed_of() {
    let host = Arc::new(FakeHost::replying(&[("completed", "answer")]));
    let run =
        host.start(Request { parent_depth: 1, max_depth: Some(2), ..Request::default() }).await.unwrap();
    let (answer, _) = run.result().await.unwrap();
    run.dispose().await.unwrap();

    assert_eq!((&*answer.text, &*answer.receipt.asked), ("answer", "other/m"));
    assert_eq!(*host.calls.lock(), ["create at depth 2 on m", "task", "dispose"]);
}

#[tokio::test]
async fn nothing_is_created_past_the_depth_limit_or_without_isolation() {
    let host = Arc::new(FakeHost::replying(&[]));
    let too_deep = Request { parent_depth: 2, max_depth: Some(2), ..Request::default() };
    assert!(host.refusal(too_deep).await.contains("depth 3 exceeds maxDepth 2"));

    host.brain.set_scene(HostSnapshot { lacks: vec!["tools.guard".into()], ..HostSnapshot::default() });
    assert!(host.refusal(Request::default()).await.contains("lacks tools.guard"));
    assert!(host.calls.lock().is_empty());
}

#[tokio::test]
async fn a_child_that_was_not_isolated_is_never_asked() {
    let host = Arc::new(FakeHost { isolates: false, ..FakeHost::replying(&[]) });
    assert!(host.refusal(Request::default()).await.contains("isolate"));
    assert_eq!(*host.calls.lock(), ["create at depth 1 on m", "dispose"]);
}

#[tokio::test]
async fn a_run_that_was_disposed_of_sends_nothing() {
    let host = Arc::new(FakeHost::replying(&[]));
    let run = host.start(Request::default()).await.unwrap();
    run.dispose().await.unwrap();
    assert_eq!(run.result().await.unwrap_err().kind, Kind::Cancelled);
}

#[tokio::test]
async fn a_cut_or_empty_answer_is_a_failure() {
    for (reply, cause) in [(("max-tokens", "half"), "token limit"), (("completed", " "), "empty")] {
        let host = Arc::new(FakeHost::replying(&[reply]));
        let failure = host.start(Request::default()).await.unwrap().result().await.unwrap_err();
        assert!(failure.message.contains(cause), "{failure}");
        assert_eq!(failure.partial, reply.1);
    }
}

#[tokio::test]
async fn structured_output_gets_one_repair() {
    let host = Arc::new(FakeHost::replying(&[("completed", "{}"), ("completed", r#"{"n": 1}"#)]));
    let (_, value) = host.start(wanting_a_number()).await.unwrap().result().await.unwrap();
    assert_eq!(value, Some(json!({ "n": 1 })));
    assert!(host.calls.lock()[2].contains("missing properties 'n'"));

    let host = Arc::new(FakeHost::replying(&[("completed", "no"), ("completed", "never")]));
    let failure = host.start(wanting_a_number()).await.unwrap().result().await.unwrap_err();
    assert!(failure.message.contains("after one repair") && failure.partial == "never", "{failure}");
}
