use std::collections::BTreeSet;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use dsh_tabbit_brain::failure::{Failure, Result};
use dsh_tabbit_brain::gateway::{Chat, Completion, Delta, Gateway, Message, Role};
use dsh_tabbit_brain::settings::Settings;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// On a port that no other test has had, since the client remembers addresses.
pub fn listener(ip: &str) -> TcpListener {
    static USED: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    loop {
        let listener = TcpListener::bind((ip, 0)).unwrap();
        if USED.lock().insert(listener.local_addr().unwrap().port()) {
            return listener;
        }
    }
}

pub fn free_port() -> u16 {
    listener("127.0.0.1").local_addr().unwrap().port()
}

pub fn merged(mut settings: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("settings are a map") };
    settings.as_object_mut().unwrap().extend(more);
    settings
}

pub fn gateway(url: &str) -> Gateway {
    gateway_with(url, json!({}), None)
}

pub fn gateway_with(url: &str, settings: Value, key: Option<&str>) -> Gateway {
    from_settings(&merged(json!({ "gatewayUrl": url }), settings), key)
}

pub fn from_settings(settings: &Value, key: Option<&str>) -> Gateway {
    Gateway::new(Arc::new(Settings::parse(settings).unwrap()), key.map(String::from))
}

pub fn chat(messages: &[Message]) -> Chat<'_> {
    Chat { model: "brain", messages, conversation: "child-1", max_tokens: None }
}

pub async fn ask(gateway: &Gateway, task: &str) -> Result<Completion> {
    listen(gateway, task, |_| {}).await
}

pub async fn listen(
    gateway: &Gateway,
    task: &str,
    on_delta: impl FnMut(Delta<'_>) + Send,
) -> Result<Completion> {
    gateway.chat(chat(&[Message::new(Role::User, task)]), on_delta).await
}

#[track_caller]
pub fn assert_says(failure: &Failure, phrases: &[&str]) {
    for phrase in phrases {
        assert!(failure.summary().to_string().contains(phrase), "no {phrase:?} in: {failure}");
    }
}

pub async fn until(mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_mins(1), wait).await.expect("the condition came to hold");
}

const CHILD_SETTINGS: &str = "GATEWAY_TEST_SETTINGS";

/// Runs the current test again in a process of its own, where [`in_child`] gives it these settings.
pub fn rerun(settings: &Value, variables: &[(&str, &str)]) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .env(CHILD_SETTINGS, settings.to_string())
        .envs(variables.iter().copied())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn in_child() -> Option<Value> {
    env::var(CHILD_SETTINGS).ok().map(|settings| settings.parse().unwrap())
}

/// Reads the child's output to its end, which hangs if a launched gateway has inherited the pipe.
pub async fn assert_passes(child: Child) {
    let output = tokio::task::spawn_blocking(|| child.wait_with_output()).await.unwrap().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}
