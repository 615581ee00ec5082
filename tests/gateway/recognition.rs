//! What is learnt of a gateway without a chat request, and what follows from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use dsh_tabbit_brain::failure::Kind;
use dsh_tabbit_brain::gateway::{Chat, Gateway, Message, Role};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::mock::{Mock, Step, answer, http, recorded, recorded_from};
use crate::support::{ask, assert_says, chat, gateway, gateway_with, until};

fn list(entries: &[Value]) -> Vec<Step> {
    http(200, &json!({ "data": entries }).to_string())
}

fn listing(entries: &[Value]) -> Mock {
    let list = list(entries);
    Mock::new(move |request| match &*request.route {
        "GET /v1/models" => list.clone(),
        "GET /api/v1/models" => {
            let instances = json!([{ "config": { "context_length": 8_000 } }]);
            http(200, &json!({ "models": [{ "key": "m", "loaded_instances": instances }] }).to_string())
        }
        "POST /v1/chat/completions" => answer("ok"),
        _ => http(404, ""),
    })
}

/// Real Ollama's responses. Its model has a context of 1,024 tokens, and is not loaded at first.
fn ollama(reply: &'static str) -> Mock {
    let mut is_loaded = false;
    Mock::new(move |request| {
        is_loaded |= request.route.starts_with("POST");
        let name = match &*request.route {
            "GET /v1/models" => "models",
            "GET /api/ps" if is_loaded => "ps-loaded",
            "GET /api/ps" => "ps-idle",
            "POST /api/generate" => "load",
            "POST /v1/chat/completions" => reply,
            _ => return http(404, ""),
        };
        recorded_from("ollama", name)
    })
}

async fn prepared(mock: &Mock, settings: Value) -> Gateway {
    let gateway = gateway_with(&mock.url(), settings, None);
    gateway.prepare(None).await.unwrap();
    gateway
}

fn limits(gateway: &Gateway) -> (Option<usize>, usize) {
    (gateway.input_limit(&gateway.model(), []), gateway.concurrency())
}

fn lookups(mock: &Mock) -> usize {
    mock.requests().iter().filter(|request| request.route == "GET /v1/models").count()
}

fn hoinata() -> Value {
    json!({ "id": "m", "owned_by": "tabbit", "supports_streaming": true })
}

#[tokio::test]
async fn each_kind_of_gateway_brings_its_limits_unless_the_user_has_set_them() {
    let kinds = [
        (json!({ "id": "m", "owned_by": "tabbit" }), Some("tabbit-toy"), 19_000, 1),
        (json!({ "id": "tabbit/m", "owned_by": "tabbit" }), Some("hwttop5/tabbit2api"), 15_000, 1),
        (hoinata(), Some("hoinata/tabbit2api"), 7_900, 4),
        (
            json!({ "id": "m", "owned_by": "llamacpp", "meta": { "n_ctx": 4_000 } }),
            Some("llama.cpp"),
            9_000,
            4,
        ),
        (json!({ "id": "m", "max_model_len": 40_000 }), Some("vLLM"), 90_000, 4),
        (json!({ "id": "m", "owned_by": "organization_owner" }), Some("LM Studio"), 18_000, 4),
        (json!({ "id": "m:free", "owned_by": "somebody" }), None, 19_000, 4),
    ];
    for (entry, name, limit, concurrency) in kinds {
        let mock = listing(std::slice::from_ref(&entry));
        let automatic = prepared(&mock, json!({})).await;
        assert_eq!(
            (automatic.catalog().server_name(), limits(&automatic)),
            (name, (Some(limit), concurrency))
        );
        assert_eq!(automatic.model(), entry["id"]);

        let defaults =
            json!({ "inputLimitChars": 19_000, "maxConcurrency": 4, "agentModel": "DeepSeek-V4.1-Flash" });
        let explicit = prepared(&mock, defaults).await;
        assert_eq!((limits(&explicit), &*explicit.model()), ((Some(19_000), 4), "DeepSeek-V4.1-Flash"));
        assert!(mock.chats().is_empty());
    }
}

#[tokio::test]
async fn callers_share_one_lookup_and_later_requests_need_none() {
    for mock in [listing(&[hoinata()]), Mock::replying([answer("ok")])] {
        let gateway = gateway(&mock.url());
        gateway.ensure().await.unwrap();
        assert_eq!(lookups(&mock), 0);
        assert!(join_all((0..4).map(|_| ask(&gateway, "task"))).await.iter().all(Result::is_ok));
        ask(&gateway, "task").await.unwrap();
        assert_eq!(lookups(&mock), 1);
    }
}

#[tokio::test]
async fn a_slow_list_holds_no_answer_up_and_counts_once_it_comes() {
    let slow = [vec![Step::Hold], list(&[hoinata()])].concat();
    let mock =
        Mock::new(move |request| if request.route == "GET /v1/models" { slow.clone() } else { answer("ok") });
    let gateway = gateway(&mock.url());
    ask(&gateway, "task").await.unwrap();
    mock.release(1);
    until(async || limits(&gateway).0 == Some(7_900)).await;
}

#[tokio::test]
async fn a_loading_server_is_waited_for_and_a_restarted_one_is_read_again() {
    let context = Arc::new(AtomicUsize::new(4_000));
    let (served, mut lists) = (Arc::clone(&context), 0);
    let mock = Mock::new(move |request| {
        if request.route != "GET /v1/models" {
            return recorded("overlong-stream");
        }
        lists += 1;
        let entry = json!({ "id": "m", "meta": { "n_ctx": served.load(Ordering::Relaxed) } });
        if lists < 3 { recorded("loading-chat") } else { list(&[entry]) }
    });
    let gateway = prepared(&mock, json!({})).await;
    assert_eq!(limits(&gateway).0, Some(9_000));

    context.store(400, Ordering::Relaxed);
    assert_says(&ask(&gateway, "task").await.unwrap_err(), &["larger context"]);
    gateway.prepare(None).await.unwrap();
    assert_eq!(limits(&gateway).0, Some(900));
}

#[tokio::test]
async fn ollama_is_made_to_load_its_model_and_so_to_tell_the_context() {
    let mock = ollama("answer");
    let gateway = prepared(&mock, json!({})).await;
    assert_eq!((gateway.catalog().server_name(), limits(&gateway).0), (Some("Ollama"), Some(2_304)));
    assert!(gateway.input_limit("smol", ["汉".repeat(3_000).as_str()]) < Some(1_024));
    assert!(ask(&gateway, "What is the capital of France?").await.unwrap().text.contains("Paris"));
    assert_eq!(mock.chats().len(), 2);
}

#[tokio::test]
async fn an_answer_to_input_that_ollama_cut_is_a_failure() {
    let long = "apple ".repeat(1_500);
    let one_message = vec![Message::new(Role::User, &long)];
    let follow_up =
        [one_message.clone(), vec![Message::new(Role::Assistant, "Yes."), Message::new(Role::User, "Why?")]];
    for (reply, messages) in [("cut-message", one_message), ("dropped-messages", follow_up.concat())] {
        let gateway = gateway(&ollama(reply).url());
        let failure = gateway.chat(chat(&messages), |_| {}).await.unwrap_err();
        assert_says(&failure, &["cut the request", "OLLAMA_CONTEXT_LENGTH"]);
        assert_eq!((failure.kind, &*failure.partial), (Kind::TooLarge, ""));
    }
}

#[tokio::test]
async fn a_model_is_refused_only_if_the_gateway_surely_lacks_it() {
    let check = async |entries: &[Value], model| {
        prepared(&listing(entries), json!({})).await.check_model(model).await
    };
    assert_eq!(check(&[json!({ "id": "smol:latest" })], "smol").await, Ok(()));
    assert_eq!(check(&[json!({ "id": "tabbit/kimi" })], "kimi").await, Ok(()));
    assert_eq!(check(&[json!({ "id": "openai/*" })], "openai/new").await, Ok(()));
    assert_eq!(
        check(&[json!({ "id": "a", "owned_by": "openai", "created": 1_677_610_602 })], "b").await,
        Ok(())
    );
    check(&[json!({ "id": "openai/*" })], "other/new").await.unwrap_err();

    let many: Vec<_> = (0..213).map(|number| json!({ "id": format!("vendor/model-{number}") })).collect();
    let refusal = check(&many, "vendor/model-200x").await.unwrap_err();
    assert_says(&refusal, &["It lists: vendor/model-200, ", "201 more"]);
    assert!(refusal.summary().to_string().len() < 500);
}

#[tokio::test]
async fn a_model_that_was_added_since_the_lookup_is_found() {
    let is_added = Arc::new(AtomicBool::new(false));
    let served = Arc::clone(&is_added);
    let mock = Mock::new(move |_| {
        list(&[json!({ "id": if served.load(Ordering::Relaxed) { "new" } else { "old" } })])
    });
    let gateway = prepared(&mock, json!({})).await;
    is_added.store(true, Ordering::Relaxed);
    assert_eq!(gateway.check_model("new").await, Ok(()));
}

#[tokio::test]
async fn hoinata_gets_no_drafts_and_no_more_messages_than_it_keeps() {
    let mock = listing(&[hoinata()]);
    let gateway = prepared(&mock, json!({})).await;
    assert_says(&gateway.check_drafts().unwrap_err(), &["hoinata/tabbit2api", "write_to"]);

    let turns =
        (0..7).map(|turn| Message::new([Role::User, Role::Assistant][turn % 2], format!("Vec<{turn}>")));
    let messages: Vec<_> = [Message::new(Role::System, "persona")].into_iter().chain(turns).collect();
    let completion = gateway.chat(Chat { model: "m", ..chat(&messages) }, |_| {}).await.unwrap();
    assert!(completion.notes.concat().contains("between < and >"));
    let sent = &mock.chats()[0].json()["messages"];
    assert_eq!(sent[0]["content"], "[System]\npersona\n\n[User]\nVec<0>\n\n[Assistant]\nVec<1>");
    assert_eq!((sent.as_array().unwrap().len(), &sent[5]["content"]), (6, &json!("Vec<6>")));
}
