//! What reaches the gateway, when, and how often.

use dsh_tabbit_brain::diagnostics;
use dsh_tabbit_brain::failure::Kind;
use dsh_tabbit_brain::gateway::{Chat, Delta, Message, Role};
use futures_util::future::join_all;
use serde_json::json;

use crate::mock::{Mock, Step, answer, data, delta, done, finish, http, recorded, stream, text, with_header};
use crate::support::{
    ask, assert_passes, assert_says, chat, from_settings, gateway, gateway_with, in_child, listen, rerun,
    until,
};

#[tokio::test]
async fn a_request_arrives_intact_and_in_ascii() {
    let mock = Mock::replying([answer("ok")]);
    let gateway = gateway(&mock.url());
    let messages = |task: &str| [Message::new(Role::System, "persona"), Message::new(Role::User, task)];
    let task = "😀中\"\n".repeat(3_795);

    gateway.chat(Chat { max_tokens: Some(9), ..chat(&messages(&task)) }, |_| {}).await.unwrap();
    let request = &mock.chats()[0];
    assert!(request.body.is_ascii());
    assert_eq!(request.route, "POST /v1/chat/completions");
    assert_eq!(
        request.json(),
        json!({
            "model": "brain", "stream": true, "stream_options": { "include_usage": true }, "max_tokens": 9,
            "messages": [{ "role": "system", "content": "persona" }, { "role": "user", "content": task }],
        })
    );
}

#[tokio::test]
async fn each_conversation_has_a_stable_id_that_hides_its_own() {
    let mock = Mock::replying([answer("ok")]);
    for conversation in ["child-1", "child-2", "child-1"] {
        gateway(&mock.url()).chat(Chat { conversation, ..chat(&[]) }, |_| {}).await.unwrap();
    }
    let ids: Vec<_> =
        mock.chats().iter().map(|chat| chat.headers["x-brain-conversation-id"].clone()).collect();
    assert!(ids[0] == ids[2] && ids[0] != ids[1] && !ids[0].contains("child"), "{ids:?}");
}

#[tokio::test]
async fn a_key_is_sent_as_pasted_keys_are_meant_and_never_to_the_health_check() {
    let bearer = Some("Bearer sk-1");
    for (key, header) in [(" sk-1\r\n", bearer), ("bearer  sk-1", bearer), ("\"sk-1\"", bearer), (" ", None)]
    {
        let mock = Mock::replying([answer("ok")]);
        ask(&gateway_with(&mock.url(), json!({}), Some(key)), "task").await.unwrap();
        for request in mock.requests() {
            let expected = header.filter(|_| request.route != "GET /healthz");
            assert_eq!(request.headers.get("authorization").map(String::as_str), expected);
        }
    }
}

#[tokio::test]
async fn a_key_that_no_header_can_carry_is_refused_unseen() {
    let mock = Mock::replying([answer("ok")]);
    for key in ["sk-one\nsk-two", "sk-密钥"] {
        let failure = ask(&gateway_with(&mock.url(), json!({}), Some(key)), "task").await.unwrap_err();
        assert_says(&failure, &["TABBIT_API_KEY"]);
        assert!(!failure.to_string().contains("sk-"));
    }
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn requests_take_turns_in_order_of_arrival() {
    let mock = Mock::replying([stream([text("ok"), Step::Hold, done()])]);
    let gateway = gateway_with(&mock.url(), json!({ "maxConcurrency": 2 }), None);
    gateway.prepare(None).await.unwrap();
    let tasks = ["0", "1", "2", "3", "4", "5"];
    let release_one_by_one = async {
        for in_flight_or_done in 2..=tasks.len() {
            until(async || mock.chats().len() >= in_flight_or_done).await;
            assert_eq!(mock.chats().len(), in_flight_or_done);
            mock.release(1);
        }
        mock.release(1);
    };
    let (answers, ()) = tokio::join!(join_all(tasks.map(|task| ask(&gateway, task))), release_one_by_one);
    assert!(answers.iter().all(Result::is_ok));
    let order: Vec<_> =
        mock.chats().iter().map(|chat| chat.json()["messages"][0]["content"].clone()).collect();
    assert_eq!(order[2..], tasks[2..]);
}

#[tokio::test]
async fn cancelling_closes_the_socket_frees_the_slot_and_spares_siblings() {
    for stalled in [vec![Step::Hold], stream([text("a"), Step::Hold])] {
        let mock = Mock::replying([stalled, answer("ok")]);
        let gateway = gateway_with(&mock.url(), json!({ "maxConcurrency": 1 }), None);
        gateway.prepare(None).await.unwrap();
        let [flying, queued, sibling] = ["flying", "queued", "sibling"].map(|task| {
            let gateway = gateway.clone();
            tokio::spawn(async move { ask(&gateway, task).await })
        });
        until(async || mock.chats().len() == 1).await;
        queued.abort();
        flying.abort();
        assert_eq!(sibling.await.unwrap().unwrap().text, "ok");
        until(async || mock.chats()[0].hung_up).await;
        assert_eq!(mock.chats().len(), 2);
    }
}

#[tokio::test]
async fn loading_and_rate_limits_are_waited_out() {
    let busy_frame = stream([data(json!({ "error": { "message": "slow down", "code": 429 } }))]);
    let loading = recorded("loading-chat");
    let mock = Mock::replying([
        loading.clone(),
        loading,
        busy_frame,
        with_header(429, "Retry-After: 0"),
        with_header(503, "Retry-After: 0"),
        answer("ok"),
    ]);
    assert_eq!(ask(&gateway(&mock.url()), "task").await.unwrap().text, "ok");
    assert_eq!(mock.chats().len(), 6);
}

#[tokio::test]
async fn every_wait_has_a_bound() {
    let mock = Mock::replying([recorded("loading-chat")]);
    let failure =
        ask(&gateway_with(&mock.url(), json!({ "gatewayStartTimeoutMs": 200 }), None), "task").await;
    assert_says(&failure.unwrap_err(), &["Loading model", "gatewayStartTimeoutMs"]);

    for (wait, sent, kind) in [(0, 5, Kind::Busy), (60, 1, Kind::Busy), (3600, 1, Kind::QuotaSpent)] {
        let mock = Mock::replying([with_header(429, &format!("Retry-After: {wait}"))]);
        let failure = ask(&gateway(&mock.url()), "task").await.unwrap_err();
        assert_says(&failure, &["429", "asks to wait"]);
        assert_eq!((failure.kind, mock.chats().len()), (kind, sent));
    }
}

#[tokio::test]
async fn nothing_is_sent_again_after_text_or_a_plain_error() {
    let busy = || data(json!({ "error": { "message": "slow down", "code": 429 } }));
    for reply in [stream([text("a"), busy()]), stream([delta("reasoning", "a"), busy()]), http(503, "down")] {
        let mock = Mock::replying([reply, answer("ok")]);
        ask(&gateway(&mock.url()), "task").await.unwrap_err();
        assert_eq!(mock.chats().len(), 1);
    }
}

#[tokio::test]
async fn a_request_that_is_dropped_unanswered_is_sent_once_more() {
    let mock = Mock::replying([vec![]]);
    assert_eq!(ask(&gateway(&mock.url()), "task").await.unwrap_err().kind, Kind::Unreachable);
    assert_eq!(mock.chats().len(), 2);
}

#[tokio::test]
async fn what_a_model_does_not_support_is_left_out_once_and_remembered() {
    let mock = Mock::new(|request| match &request.body {
        body if body.is_empty() => http(404, ""),
        body if body.contains("stream_options") => http(
            422,
            r#"{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}"#,
        ),
        body if body.contains("\"system\"") => http(400, "System role not supported"),
        _ => answer("ok"),
    });
    let messages = [Message::new(Role::System, "persona"), Message::new(Role::User, "task")];
    for sent in [3, 4] {
        assert_eq!(gateway(&mock.url()).chat(chat(&messages), |_| {}).await.unwrap().text, "ok");
        assert_eq!(mock.chats().len(), sent);
    }
    assert_eq!(mock.chats()[3].json()["messages"], json!([{ "role": "user", "content": "persona\n\ntask" }]));

    let stubborn = Mock::replying([http(400, "System role not supported")]);
    gateway(&stubborn.url()).chat(chat(&messages), |_| {}).await.unwrap_err();
    assert_eq!(stubborn.chats().len(), 2);
}

#[tokio::test]
async fn a_request_that_overflows_a_shared_context_is_sent_again_alone() {
    let mock = Mock::replying([
        stream([text("slow"), Step::Hold, finish("stop"), done()]),
        recorded("shared-context-stream"),
        answer("whole"),
    ]);
    let gateway = gateway(&mock.url());
    let mut heard = String::new();
    let second = async {
        until(async || mock.chats().len() == 1).await;
        let on_delta = |delta: Delta<'_>| match delta {
            Delta::Text(text) => heard.push_str(text),
            Delta::Restart => heard.clear(),
            _ => {}
        };
        listen(&gateway, "second", on_delta).await
    };
    let release = async {
        until(async || gateway.is_full()).await;
        assert_eq!(mock.chats().len(), 2);
        mock.release(1);
    };
    let (first, second, ()) = tokio::join!(ask(&gateway, "first"), second, release);
    assert_eq!([first.unwrap().text, second.unwrap().text, heard], ["slow", "whole", "whole"]);
    assert_eq!(gateway.concurrency(), 2);

    let small = Mock::replying([recorded("shared-context-stream")]);
    assert_eq!(
        ask(&gateway_with(&small.url(), json!({}), None), "task").await.unwrap_err().kind,
        Kind::TooLarge
    );
    assert_eq!(small.chats().len(), 2);
}

#[tokio::test]
async fn a_request_that_has_to_wait_says_so_at_once_and_in_its_notes() {
    let mock = Mock::replying([stream([text("ok"), Step::Hold, finish("stop"), done()]), answer("ok")]);
    let gateway = gateway_with(&mock.url(), json!({ "maxConcurrency": 1 }), None);
    let second = async {
        until(async || mock.chats().len() == 1).await;
        listen(&gateway, "second", |delta| mock.release(usize::from(delta == Delta::Queued))).await
    };
    let (first, second) = tokio::join!(ask(&gateway, "first"), second);
    assert!(first.unwrap().notes.is_empty());
    assert_eq!(second.unwrap().notes, ["queued behind other requests"]);
}

#[tokio::test]
async fn the_trace_has_sizes_but_neither_text_nor_keys() {
    if let Some(settings) = in_child() {
        let gateway = from_settings(&settings, Some("private-key"));
        diagnostics::log_to(gateway.settings().trace_log());
        ask(&gateway, "private task").await.unwrap();
        ask(&gateway, "private task").await.unwrap_err();
        return;
    }
    let mock = Mock::replying([answer("private answer"), http(400, "cannot do private task")]);
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("trace.log");
    assert_passes(rerun(
        &json!({ "gatewayUrl": mock.url(), "diagnostics": true, "diagnosticsPath": log }),
        &[],
    ))
    .await;
    let trace = std::fs::read_to_string(log).unwrap();
    assert!(trace.contains("chars=19") && trace.contains("request failed"), "{trace}");
    assert!(!trace.contains("private") && !trace.contains("child-1"), "{trace}");
}
