//! Starting and stopping real processes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use dsh_tabbit_brain::failure::Kind;
use dsh_tabbit_brain::gateway::{Gateway, Readiness, State, Status};
use futures_util::future::join_all;
use serde_json::{Value, json};
use sysinfo::{Pid, ProcessStatus, ProcessesToUpdate, System};
use tempfile::TempDir;

use crate::mock::{Mock, Step};
use crate::support::{
    ask, assert_passes, assert_says, free_port, from_settings, in_child, merged, rerun, until,
};

/// A folder and a port for `launched.cjs`, which ends when the folder goes.
struct Site {
    folder: TempDir,
    settings: Value,
}

impl Site {
    fn new(mode: &str) -> Self {
        Self::running(free_port(), |start| format!("{start} {mode}"))
    }

    fn running(port: u16, command: impl FnOnce(&str) -> String) -> Self {
        let folder = TempDir::with_prefix("网关 gateway ").unwrap();
        let script = folder.path().join("launched.cjs");
        fs::write(&script, include_str!("launched.cjs")).unwrap();
        let settings = json!({
            "gatewayUrl": port,
            "gatewayAutoStart": true,
            "gatewayStartCommand": command(&format!("node \"{}\" {port}", script.display())),
            "gatewayStartCwd": folder.path(),
            "gatewayStartTimeoutMs": 120_000,
        });
        Self { folder, settings }
    }

    fn gateway(&self) -> Gateway {
        self.gateway_with(json!({}))
    }

    fn gateway_with(&self, settings: Value) -> Gateway {
        from_settings(&merged(self.settings.clone(), settings), None)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn signal(&self, name: &str) {
        fs::write(self.file(name), "").unwrap();
    }

    fn pids(&self, name: &str) -> Vec<u32> {
        fs::read_to_string(self.file(name))
            .unwrap_or_default()
            .lines()
            .map(|pid| pid.parse().unwrap())
            .collect()
    }

    fn launches(&self) -> Vec<u32> {
        self.pids("launches")
    }

    async fn launched(&self) {
        until(async || !self.launches().is_empty()).await;
    }

    async fn crash(&self) {
        let pid = *self.launches().last().unwrap();
        self.signal("crash");
        until(async || !is_alive(pid)).await;
    }
}

fn is_alive(pid: u32) -> bool {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes(ProcessesToUpdate::Some(&[pid]), true);
    system.process(pid).is_some_and(|process| process.status() != ProcessStatus::Zombie)
}

fn in_background(command: &str) -> String {
    if cfg!(windows) { format!("start /b {command}") } else { format!("{command} &") }
}

#[tokio::test]
async fn many_callers_launch_one_gateway() {
    let site = Site::new("");
    let gateways = ["127.0.0.1", "localhost"].map(|host| {
        site.gateway_with(json!({ "gatewayUrl": format!("{host}:{}", site.settings["gatewayUrl"]) }))
    });
    let outcomes = join_all(gateways.iter().cycle().take(16).map(Gateway::ensure)).await;
    assert!(outcomes.iter().all(Result::is_ok), "{outcomes:?}");
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == Ok(Readiness::Started)).count(), 1);
    assert_eq!(site.launches().len(), 1);
}

#[tokio::test]
async fn many_processes_launch_one_gateway_that_outlives_them() {
    if let Some(settings) = in_child() {
        from_settings(&settings, None).ensure().await.unwrap();
        return;
    }
    let site = Site::new("");
    let children = ["a", "b", "c", "d"].map(|home| rerun(&site.settings, &[("DSH_HOME", home)]));
    join_all(children.map(assert_passes)).await;
    assert_eq!(site.gateway().ensure().await, Ok(Readiness::AlreadyRunning));
    assert_eq!(site.launches().len(), 1);

    site.signal("chatter");
    let log = site.gateway().log_path();
    until(async || fs::read_to_string(&log).is_ok_and(|text| text.ends_with("the last line\n"))).await;
    assert!(fs::metadata(&log).unwrap().len() <= 1 << 20);

    site.gateway().stop().await.unwrap();
    assert!(!is_alive(site.launches()[0]));
}

#[tokio::test]
async fn a_launcher_that_dies_blocks_nobody() {
    if let Some(settings) = in_child() {
        from_settings(&settings, None).ensure().await.unwrap();
        return;
    }
    for gateway_dies_too in [false, true] {
        let site = Site::new("slow");
        let mut launcher = rerun(&site.settings, &[]);
        site.launched().await;
        launcher.kill().unwrap();
        launcher.wait().unwrap();
        if gateway_dies_too {
            site.crash().await;
        }
        let gateway = site.gateway();
        let (outcome, ()) = tokio::join!(gateway.ensure(), async { site.signal("go") });
        outcome.unwrap();
        assert_eq!(site.launches().len(), 1 + usize::from(gateway_dies_too));
    }
}

#[tokio::test]
async fn a_gateway_that_is_still_starting_is_not_launched_twice() {
    for site in
        [Site::new("slow"), Site::running(free_port(), |start| in_background(&format!("{start} slow")))]
    {
        let hasty = site.gateway_with(json!({ "gatewayStartTimeoutMs": 50 }));
        assert_says(&hasty.ensure().await.unwrap_err(), &["within 50 ms", "gatewayStartTimeoutMs"]);
        site.launched().await;
        assert_says(&hasty.ensure().await.unwrap_err(), &["still running"]);
        assert_eq!(hasty.status().await.state, State::Loading);
        site.signal("go");
        assert_eq!(site.gateway().ensure().await, Ok(Readiness::AlreadyRunning));
        assert_eq!(site.launches().len(), 1);
    }
}

#[tokio::test]
async fn a_cancelled_caller_leaves_its_launch_to_the_next() {
    let site = Site::new("slow");
    let gateway = site.gateway();
    tokio::select! {
        outcome = gateway.ensure() => panic!("{outcome:?}"),
        () = site.launched() => {}
    }
    let (outcome, ()) = tokio::join!(gateway.ensure(), async { site.signal("go") });
    assert_eq!(outcome, Ok(Readiness::AlreadyRunning));
    assert_eq!(site.launches().len(), 1);
}

#[tokio::test]
async fn a_failing_command_is_reported_to_all_who_waited_and_tried_again_later() {
    let site = Site::new("failing");
    let gateway = site.gateway();
    for outcome in join_all((0..4).map(|_| gateway.ensure())).await {
        assert_says(&outcome.unwrap_err(), &["exit code 7", "\nbad cookie", "gatewayStartCommand"]);
    }
    assert_eq!(site.launches().len(), 1);
    gateway.ensure().await.unwrap_err();
    assert_eq!(site.launches().len(), 2);
}

#[tokio::test]
async fn an_unknown_program_and_a_missing_folder_are_named() {
    let site = Site::running(free_port(), |_| "no-such-gateway --serve".into());
    assert_says(&site.gateway().ensure().await.unwrap_err(), &["exit code", "no-such-gateway"]);
    let failure =
        site.gateway_with(json!({ "gatewayStartCwd": site.file("gone") })).ensure().await.unwrap_err();
    assert_eq!(failure.kind, Kind::Settings);
    assert_says(&failure, &[site.file("gone").to_str().unwrap(), "gatewayStartCwd"]);
}

#[tokio::test]
async fn a_pasted_command_may_have_prompts_and_several_lines() {
    let site = Site::running(free_port(), |start| format!("$ echo one>step\r\n\r\n$ {start}"));
    assert_eq!(site.gateway().ensure().await, Ok(Readiness::Started));
    assert_eq!(fs::read_to_string(site.file("step")).unwrap().trim(), "one");
}

#[tokio::test]
async fn the_gateway_gets_its_own_secrets_only_and_they_stay_out_of_failures() {
    if let Some(settings) = in_child() {
        let failure = from_settings(&settings, Some("own-key")).ensure().await.unwrap_err();
        assert_says(&failure, &["bad cookie [masked-", "] and key [masked-"]);
        return;
    }
    let site = Site::new("failing");
    let variables = [
        ("DEEPSEEK_API_KEY", "paid"),
        ("gh_token", "paid"),
        ("TABBIT_COOKIE", "gingerbread"),
        ("COLOUR", "red"),
    ];
    assert_passes(rerun(&site.settings, &variables)).await;
    let seen: Value = fs::read_to_string(site.file("environment")).unwrap().parse().unwrap();
    let names = ["DEEPSEEK_API_KEY", "gh_token", "TABBIT_COOKIE", "TABBIT_API_KEY", "COLOUR"];
    assert_eq!(
        names.map(|name| seen[name].as_str()),
        [None, None, Some("gingerbread"), Some("own-key"), Some("red")]
    );
}

#[tokio::test]
async fn nothing_is_launched_when_a_launch_cannot_help() {
    let slow = Site::running(Mock::new(|_| vec![Step::Hold]).port, str::to_owned);
    assert_eq!(slow.gateway().ensure().await, Ok(Readiness::AlreadyRunning));

    let not_http = Site::running(Mock::new(|_| vec![]).port, str::to_owned);
    let plain = Mock::replying([vec![]]).port;
    for url in [not_http.settings["gatewayUrl"].to_string(), format!("https://127.0.0.1:{plain}")] {
        let failure = ask(&not_http.gateway_with(json!({ "gatewayUrl": url })), "task").await.unwrap_err();
        assert_says(&failure, &["cannot be reached", "gatewayUrl"]);
    }

    let down = Site::new("");
    down.gateway().models().await.unwrap_err();
    assert_says(
        &down.gateway_with(json!({ "gatewayAutoStart": false })).ensure().await.unwrap_err(),
        &["turn on"],
    );
    assert!([slow, not_http, down].iter().all(|site| site.launches().is_empty()));
}

#[tokio::test]
async fn a_gateway_that_died_inside_the_cache_window_is_restarted_once() {
    let site = Site::new("");
    let gateway = site.gateway();
    gateway.ensure().await.unwrap();
    site.crash().await;
    assert_eq!(gateway.ensure().await, Ok(Readiness::Cached));
    for answer in join_all((0..6).map(|_| ask(&gateway, "task"))).await {
        assert_eq!(answer.unwrap().text, site.launches()[1].to_string());
    }
    assert_eq!(site.launches().len(), 2);
}

#[tokio::test]
async fn a_gateway_that_listens_before_it_is_ready_gets_a_moment() {
    let site = Site::new("cold");
    assert_eq!(ask(&site.gateway(), "task").await.unwrap().text, site.launches()[0].to_string());
}

#[tokio::test]
async fn a_gateway_that_dies_while_loading_is_reported_with_its_output() {
    let site = Site::new("doomed");
    assert_says(&ask(&site.gateway(), "task").await.unwrap_err(), &["exit code 7", "bad cookie"]);
    assert_eq!(site.launches().len(), 1);
}

#[tokio::test]
async fn stop_ends_the_whole_tree_however_it_was_started() {
    let daemon = Site::running(free_port(), |start| in_background(&format!("{start} parent")));
    for site in [Site::new("parent"), daemon] {
        let gateway = site.gateway();
        assert_eq!(gateway.ensure().await, Ok(Readiness::Started));
        until(async || !site.pids("worker").is_empty()).await;
        let Status { state: State::Up, pid: Some(pid) } = gateway.status().await else { panic!("not up") };
        assert_eq!(gateway.stop().await, Ok(pid));
        assert!(![pid, site.launches()[0], site.pids("worker")[0]].into_iter().any(is_alive));
        assert_eq!(gateway.status().await, Status { state: State::Down, pid: None });
        assert_eq!(gateway.ensure().await, Ok(Readiness::Started));
    }
}

#[tokio::test]
async fn stop_ends_a_gateway_that_ignores_the_request() {
    let site = Site::new("stubborn");
    site.gateway().ensure().await.unwrap();
    site.gateway().stop().await.unwrap();
    assert!(!is_alive(site.launches()[0]));
}

#[tokio::test]
async fn stop_releases_a_caller_who_waits_for_the_launch() {
    let site = Site::new("slow");
    let gateway = site.gateway();
    let stop = async {
        site.launched().await;
        gateway.stop().await.unwrap();
    };
    let failure = tokio::join!(gateway.ensure(), stop).0.unwrap_err();
    assert!(!failure.message.to_string().contains("did not answer"), "{failure}");
}

#[tokio::test]
async fn stop_spares_a_stranger_that_has_the_recorded_process_id() {
    let site = Site::new("");
    let gateway = site.gateway();
    gateway.ensure().await.unwrap();
    let ours = gateway.status().await.pid.unwrap();
    site.crash().await;
    until(async || !is_alive(ours)).await;

    let port = site.settings["gatewayUrl"].to_string();
    let mut stranger =
        Command::new("node").args(["launched.cjs", &port]).current_dir(&site.folder).spawn().unwrap();
    until(async || gateway.status().await.state == State::Up).await;
    let journal = gateway.log_path().with_file_name("launches.jsonl");
    let record = |pid| json!({ "shell": pid }).to_string();
    let events = fs::read_to_string(&journal).unwrap();
    assert!(events.contains(&record(ours)));
    fs::write(&journal, events.replace(&record(ours), &record(stranger.id()))).unwrap();

    assert_eq!(gateway.status().await.pid, None);
    assert_says(&gateway.stop().await.unwrap_err(), &["No gateway that this plugin launched"]);
    assert!(is_alive(stranger.id()));
    stranger.kill().unwrap();
    stranger.wait().unwrap();
}
