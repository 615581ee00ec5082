//! What each kind of gateway sends, and what the caller gets.

use std::time::Duration;

use dsh_tabbit_brain::failure::{Failure, Kind, Result};
use dsh_tabbit_brain::gateway::{Completion, Delta, State, Usage};
use serde_json::json;

use crate::mock::{Mock, Step, answer, data, delta, done, finish, http, raw, recorded, stream, text};
use crate::support::{ask, assert_says, gateway, gateway_with, listen, until};

/// The outcome of a reply that must not be asked for twice.
async fn outcome(reply: Vec<Step>) -> Result<Completion> {
    let mock = Mock::replying([reply]);
    let outcome = ask(&gateway(&mock.url()), "task").await;
    assert_eq!(mock.chats().len(), 1);
    outcome
}

async fn failure(reply: Vec<Step>) -> Failure {
    outcome(reply).await.unwrap_err()
}

#[tokio::test]
async fn llama_cpp_streams_text_up_to_its_token_limit() {
    let failure = failure(recorded("stream")).await;
    assert_says(&failure, &["token limit"]);
    assert!(
        failure.partial.starts_with("The capital of France is Paris.") && failure.partial.ends_with("2.5")
    );
}

#[tokio::test]
async fn llama_cpp_streams_json_exactly_and_names_its_own_model() {
    let completion = outcome(recorded("json-schema-stream")).await.unwrap();
    assert!(completion.text.parse::<serde_json::Value>().unwrap().is_object());
    assert_eq!(completion.model.as_deref(), Some("smol"));
}

#[tokio::test]
async fn llama_cpp_refusals_name_the_setting_to_change() {
    let overlong = failure(recorded("overlong-stream")).await;
    assert_eq!(overlong.kind, Kind::TooLarge);
    assert_says(&overlong, &["exceeds the available context size", "inputLimitChars"]);
    assert_says(
        &failure(recorded("nokey-chat")).await,
        &["Invalid API Key", "No key was sent", "TABBIT_API_KEY"],
    );
    for name in ["length", "unknown-model"] {
        let cut_short = failure(recorded(name)).await;
        assert_says(&cut_short, &["token limit"]);
        assert_eq!(cut_short.partial, "The capital of");
    }
}

#[tokio::test]
async fn llama_cpp_is_loading_and_then_up_with_a_list() {
    let loading = gateway(&Mock::new(|_| recorded("loading-chat")).url());
    assert_eq!(loading.status().await.state, State::Loading);
    assert_says(&loading.models().await.unwrap_err(), &["Loading model"]);

    let mock = Mock::new(|request| {
        recorded(if request.route == "GET /v1/models" { "ready-models" } else { "ready-healthz" })
    });
    let ready = gateway(&mock.url());
    assert_eq!(ready.status().await.state, State::Up);
    assert_eq!(ready.models().await.unwrap().unwrap(), ["smol"]);
}

#[tokio::test]
async fn a_missing_list_differs_from_a_refused_key() {
    let models = async |status, body| gateway(&Mock::new(move |_| http(status, body)).url()).models().await;
    assert_eq!(models(404, "").await, Ok(None));
    assert_eq!(models(200, r#"{"error":"Unexpected endpoint"}"#).await, Ok(None));
    assert_says(&models(401, "").await.unwrap_err(), &["401", "TABBIT_API_KEY"]);
}

#[tokio::test]
async fn tabbit_toy_may_repeat_or_omit_its_stop() {
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 4, "prompt_cache_hit_tokens": 2,
        "completion_tokens_details": { "reasoning_tokens": 1 } });
    let usage = data(json!({ "choices": [], "usage": usage }));
    for stops in 0..3 {
        let frames = [
            vec![delta("role", "assistant"), text("Hi")],
            vec![finish("stop"); stops],
            vec![usage.clone(), done()],
        ];
        let completion = outcome(stream(frames.concat())).await.unwrap();
        assert_eq!(completion.text, "Hi");
        assert_eq!(completion.notes.concat().contains("no finish reason"), stops == 0);
        assert_eq!(completion.usage, Some(Usage { input: 7, output: 4, cached: 2, reasoning: 1 }));
    }
}

#[tokio::test]
async fn an_error_frame_is_a_failure_even_when_a_normal_stop_follows() {
    let error = data(json!({ "error": { "message": "upstream reset" } }));
    let failure = failure(stream([text("Half an"), error, finish("stop"), done()])).await;
    assert_says(&failure, &["upstream reset", "agentModel"]);
    assert_eq!((failure.kind, &*failure.partial), (Kind::Interrupted, "Half an"));
}

#[tokio::test]
async fn code_492_is_never_sent_again_under_any_status() {
    let body = json!({ "error": { "message": "额度不足", "code": 492 } });
    let plain = [200, 429, 502, 503].map(|status| http(status, &body.to_string()));
    for reply in plain.into_iter().chain([stream([data(&body), finish("stop"), done()])]) {
        let failure = failure(reply).await;
        assert_eq!(failure.kind, Kind::Declined);
        assert_says(&failure, &["额度不足", "492", "quota", "inputLimitChars"]);
    }
}

#[tokio::test]
async fn an_expired_sign_in_is_named_in_each_gateways_way() {
    let replies = [
        http(502, r#"{"error":{"message":"Tabbit HTTP 401"}}"#),
        http(401, r#"{"error":{"message":"Login required"}}"#),
        stream([delta("role", "assistant"), finish("stop"), done()]),
        http(200, ""),
    ];
    for reply in replies {
        assert_says(&failure(reply).await, &["sign in to Tabbit again"]);
    }
}

#[tokio::test]
async fn hwttop5_may_split_a_surrogate_pair() {
    let piece = |escaped| {
        data(format!(r#"{{"model":"tabbit/x","choices":[{{"delta":{{"content":"{escaped}"}}}}]}}"#))
    };
    let completion = outcome(stream([piece(r"ok \ud83d"), piece(r"\ude00!"), done()])).await.unwrap();
    assert_eq!((&*completion.text, completion.model.as_deref()), ("ok 😀!", Some("tabbit/x")));
}

#[tokio::test]
async fn hoinata_names_no_model_and_complains_in_detail() {
    assert_eq!(
        outcome(answer("Hi")).await.unwrap(),
        Completion { text: "Hi".into(), ..Completion::default() }
    );
    assert_says(&failure(http(500, r#"{"detail":"no token left"}"#)).await, &["500", "\"no token left\""]);
}

#[tokio::test]
async fn reasoning_stays_out_of_the_answer() {
    let both = data(json!({ "choices": [{ "delta": { "reasoning": "hm", "reasoning_content": "hm" } }] }));
    for thought in
        [delta("reasoning_content", "hm"), delta("reasoning", "hm"), text("<think>hm</think>\n"), both]
    {
        let mock = Mock::replying([stream([thought, text("42"), done()])]);
        let mut deltas = Vec::new();
        let completion =
            listen(&gateway(&mock.url()), "task", |delta| deltas.push(format!("{delta:?}"))).await;
        assert_eq!(completion.unwrap().text, "42");
        assert_eq!(
            deltas,
            [Delta::Sent, Delta::Reasoning("hm"), Delta::Text("42")].map(|delta| format!("{delta:?}"))
        );
    }
}

#[tokio::test]
async fn text_is_passed_on_before_the_stream_ends() {
    let mock = Mock::replying([stream([text("a"), Step::Hold, text("b"), done(), Step::Hold, Step::Hold])]);
    let release = |delta: Delta<'_>| mock.release(usize::from(matches!(delta, Delta::Text(_))));
    assert_eq!(listen(&gateway(&mock.url()), "task", release).await.unwrap().text, "ab");
}

#[tokio::test]
async fn a_cut_stream_is_a_failure_with_its_partial_text() {
    let frame = "data: {\"choices\":[{\"delta\":{\"content\":\"Half\"}}]}\n\n";
    let chunked =
        format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n{frame}\r\n", frame.len());
    for reply in [stream([raw(frame)]), stream([raw(frame), raw("data: {\"cho")]), vec![raw(&chunked)]] {
        let failure = failure(reply).await;
        assert_says(&failure, &["broke off"]);
        assert_eq!(failure.partial, "Half");
    }
}

#[tokio::test]
async fn what_is_no_chat_completion_is_quoted() {
    for body in ["<html>\n<h1>Router</h1>", r#"{"status":"Router"}"#, r#"["Router"]"#] {
        assert_says(&failure(http(200, body)).await, &["not a chat completion", "Router", "gatewayUrl"]);
    }
    assert_says(&failure(http(200, r#"{"error":"Unexpected endpoint"}"#)).await, &["Unexpected endpoint"]);
}

#[tokio::test]
async fn silence_is_a_failure_before_and_after_the_headers() {
    for reply in [vec![Step::Hold], stream([Step::Hold])] {
        let mock = Mock::replying([reply]);
        let failure = ask(&gateway_with(&mock.url(), json!({ "requestTimeoutMs": 100 }), None), "task").await;
        assert_says(&failure.unwrap_err(), &["silent for 100 ms", "requestTimeoutMs"]);
    }
}

#[tokio::test]
async fn keep_alives_do_not_put_the_timeout_off() {
    for sign_of_life in
        [raw(": keep-alive\n\n"), data(": ping"), delta("role", "assistant"), text(""), text(" ")]
    {
        let drips = (0..3_000).flat_map(|_| [sign_of_life.clone(), Step::Pause(Duration::from_millis(10))]);
        let mock = Mock::replying([stream(drips.chain([text("late"), done()]))]);
        let failure = ask(&gateway_with(&mock.url(), json!({ "requestTimeoutMs": 200 }), None), "task").await;
        assert_says(&failure.unwrap_err(), &["silent for 200 ms"]);
    }
}

#[tokio::test]
async fn a_reply_that_is_compressed_unasked_is_read() {
    let plain = br#"{"choices":[{"message":{"content":"Hi"}}]}"#;
    let size = u8::try_from(plain.len()).unwrap();
    // A gzip header, one stored block, and the text's 0x9B8F_3857 and size.
    let header = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0, 1, size, 0, !size, 0xFF];
    let body = [&header[..], plain, &0x9B8F_3857_u32.to_le_bytes(), &[size, 0, 0, 0]].concat();
    let reply = vec![raw("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n"), Step::Send(body)];
    assert_eq!(outcome(reply).await.unwrap().text, "Hi");
}

#[tokio::test]
async fn a_model_that_declines_is_quoted() {
    let failure = failure(stream([delta("refusal", "I will"), delta("refusal", " not."), done()])).await;
    assert_says(&failure, &["declined the task: \"I will not.\"", "Reword"]);
}

#[tokio::test]
async fn code_492_is_put_down_to_size_only_above_what_tabbit_takes() {
    let mock = Mock::replying([http(502, r#"{"error":{"message":"no","code":492}}"#)]);
    for (size, kind) in [(18_000, Kind::Declined), (21_000, Kind::TooLarge)] {
        assert_eq!(ask(&gateway(&mock.url()), &"x".repeat(size)).await.unwrap_err().kind, kind);
    }
}

#[tokio::test]
async fn an_answer_may_take_longer_than_the_silence_limit() {
    let drips = (0..50).flat_map(|_| [text("."), Step::Pause(Duration::from_millis(50))]);
    let mock = Mock::replying([stream(drips.chain([done()]))]);
    let completion = ask(&gateway_with(&mock.url(), json!({ "requestTimeoutMs": 2000 }), None), "task").await;
    assert_eq!(completion.unwrap().text.len(), 50);
}

#[tokio::test]
async fn a_runaway_reply_is_ended() {
    let Step::Send(frame) = text(&"again ".repeat(5_000)) else { unreachable!() };
    let mock = Mock::replying([stream([Step::SendForever(frame)])]);
    let failure = ask(&gateway(&mock.url()), "task").await.unwrap_err();
    assert_says(&failure, &["runaway", "4 MiB"]);
    assert!(failure.partial.starts_with("again") && failure.partial.len() <= 4_000);
    until(async || mock.chats()[0].hung_up).await;
}

#[tokio::test]
async fn a_gateway_that_echoes_the_key_does_not_leak_it() {
    let key = "sk-se/cret-0123456789";
    let replies = [
        http(401, &json!({ "error": { "message": format!("Bad key {key}") } }).to_string()),
        http(500, &json!({ "headers": [key] }).to_string().replace('/', "\\/")),
        http(200, &format!("{}{key}", "x".repeat(590))),
        stream([text(&key[..8]), text(&key[8..])]),
    ];
    for reply in replies {
        let mock = Mock::replying([reply]);
        let failure =
            ask(&gateway_with(&mock.url(), json!({}), Some(key)), "task").await.unwrap_err().to_string();
        assert!(failure.contains("[masked") && !failure.contains("sk-se"), "{failure}");
    }
}
