//! Finding the gateway: probes, proxies, redirects and address families.

use std::time::Duration;

use dsh_tabbit_brain::address::Address;
use dsh_tabbit_brain::failure::Kind;
use dsh_tabbit_brain::gateway::{Readiness, State, Status, ping};
use futures_util::future::join_all;
use serde_json::json;

use crate::mock::{Mock, Step, answer, http, with_header};
use crate::support::{
    ask, assert_passes, assert_says, free_port, from_settings, gateway, gateway_with, in_child, rerun,
};

#[tokio::test]
async fn any_http_response_is_a_ping_and_nothing_else_is() {
    let pings = async |url: String, ms| ping(&Address::parse(&url).unwrap(), Duration::from_millis(ms)).await;
    for status in [200, 302, 401, 404, 503] {
        assert!(pings(Mock::new(move |_| http(status, "")).url(), 60_000).await);
    }
    assert!(!pings(Mock::new(|_| vec![Step::Hold]).url(), 50).await);
    assert!(!pings(Mock::new(|_| vec![]).url(), 60_000).await);
    assert!(!pings(free_port().to_string(), 60_000).await);
}

#[tokio::test]
async fn callers_share_one_probe_and_then_its_result() {
    let mock = Mock::replying([answer("ok")]);
    let gateway = gateway(&mock.url());
    for readiness in join_all((0..8).map(|_| gateway.ensure())).await {
        assert_eq!(readiness, Ok(Readiness::AlreadyRunning));
    }
    assert_eq!(gateway.ensure().await, Ok(Readiness::Cached));
    assert!(mock.requests().len() <= 1);
}

#[tokio::test]
async fn a_gateway_that_is_down_is_named_with_the_settings_to_change() {
    let url = format!("http://127.0.0.1:{}", free_port());
    let gateway = gateway(&url);
    for failure in [ask(&gateway, "task").await.unwrap_err(), gateway.models().await.unwrap_err()] {
        assert_eq!(failure.kind, Kind::Unreachable);
        assert_says(&failure, &[&url, "gatewayAutoStart", "gatewayStartCommand", "gatewayUrl"]);
    }
    assert_eq!(gateway.status().await, Status { state: State::Down, pid: None });
}

#[tokio::test]
async fn localhost_finds_a_listener_of_either_family() {
    for ip in ["127.0.0.1", "::1"] {
        let mock = Mock::replying_on(ip, [answer("ok")]);
        assert_eq!(ask(&gateway(&format!("localhost:{}", mock.port)), "task").await.unwrap().text, "ok");
    }
}

#[tokio::test]
async fn a_local_gateway_needs_neither_the_proxy_nor_the_trust_store() {
    if let Some(settings) = in_child() {
        assert_eq!(ask(&from_settings(&settings, Some("sk-1")), "task").await.unwrap().text, "direct");
        return;
    }
    let (mock, proxy) = (Mock::replying([answer("direct")]), Mock::replying([answer("proxied")]));
    let url = proxy.url();
    let proxies =
        ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY", "all_proxy"].map(|name| (name, &*url));
    let cleared = ["NO_PROXY", "no_proxy"].map(|name| (name, ""));
    let no_trust = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(|name| (name, "missing"));
    for host in ["127.0.0.1", "localhost"] {
        let settings = json!({ "gatewayUrl": format!("{host}:{}", mock.port) });
        assert_passes(rerun(&settings, &[&proxies[..], &cleared, &no_trust].concat())).await;
    }
    assert!(proxy.requests().is_empty());
}

#[tokio::test]
async fn a_redirect_takes_neither_key_nor_task_elsewhere() {
    let elsewhere = Mock::replying([answer("ok")]);
    for status in [301, 302, 307, 308] {
        let location = format!("Location: {}/v1/chat/completions?token=abc", elsewhere.url());
        let mock = Mock::new(move |_| with_header(status, &location));
        let gateway = gateway_with(&mock.url(), json!({}), Some("sk-1"));
        let failure = ask(&gateway, "task").await.unwrap_err();
        assert_says(&failure, &[&elsewhere.url(), "gatewayUrl"]);
        assert!(!failure.message.to_string().contains("token"));
        gateway.models().await.unwrap_err();
    }
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn a_redirect_within_the_gateway_is_followed() {
    let mock = Mock::replying([with_header(307, "Location: /llm/v1/chat/completions/"), answer("ok")]);
    assert_eq!(ask(&gateway(&format!("{}/llm", mock.url())), "task").await.unwrap().text, "ok");
    let chats = mock.chats();
    assert_eq!((&*chats[0].route, &chats[0].body), ("POST /llm/v1/chat/completions", &chats[1].body));
}
