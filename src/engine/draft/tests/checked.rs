//! The loop of checking and repairing, and what it leaves behind.

use std::fs;

use serde_json::{Value, json};

use super::rig::{Child, Parent, block};
use crate::failure::{Failure, Kind};
use crate::text::units;

const GOOD: &str = "grep -q good a || { echo \"$PWD/a is $(cat a)\"; exit 3; }";

fn is_check(arguments: &Value, check: &str) -> bool {
    arguments["command"].as_str().is_some_and(|command| command.contains(check))
}

fn project() -> Parent {
    Parent::committed(&[("a", "original\n"), ("b", "original\n"), (".gitignore", ".env\n")])
}

#[tokio::test]
async fn a_draft_is_repaired_and_then_lands() {
    let (parent, child) = (project(), Child::saying([block("bad"), block("good")]));
    let answer = parent.draft(&["a"], &["true", GOOD], &child).await.unwrap();
    let account = format!(
        "Landed 1 file, checked, in 2 rounds.\na +1 -1\nexit code 0: true (blind: it passes on broken files too)\nexit code 0: {GOOD}\n"
    );
    assert!(answer.text.starts_with(&account), "{}", answer.text);
    let repair = &child.asked.lock()[1];
    assert!(repair.contains("exit code 3") && repair.contains("```\na is bad\n```"), "{repair}");
    assert!(repair.contains("### a\n```\nbad\n```") && repair.contains("-original\n+bad"), "{repair}");
    assert_eq!(parent.git("status --porcelain --ignored"), " M a\n");
}

#[tokio::test]
async fn a_draft_that_never_passes_is_saved_and_the_workspace_is_untouched() {
    let (parent, child) = (project(), Child::saying(["one", "two", "three"].map(block)));
    let failure = parent.draft(&["a"], &["seq 50000; false", "touch never"], &child).await.unwrap_err();
    assert!(
        failure.message.to_string().contains("after 3 rounds")
            && failure.message.to_string().contains("49999\n50000"),
        "{failure}"
    );
    assert!(
        failure.to_string().len() < 2_000 && child.asked.lock().iter().all(|message| units(message) < 7_000)
    );
    assert_eq!(parent.saved(&failure), "three\n");
    assert_eq!(parent.git("status --porcelain"), "");
}

#[tokio::test]
async fn secrets_in_the_output_reach_neither_child_nor_parent() {
    let (parent, child) = (project(), Child::saying([block("bad")]));
    parent.put(
        ".env",
        "MODE=production\r\nexport DB_PASS='open sesame'\r\nHOOK=https://host.invalid/T0K3N\r\n",
    );
    let check = ". ./.env; echo $MODE $DB_PASS; echo $HOOK; env | grep DEPLOY_; false";
    let failure = parent.draft(&["a"], &[check], &child).await.unwrap_err();
    for text in [&child.asked.lock()[1], &failure.message.to_string()] {
        assert!(text.contains("production") && text.contains("DEPLOY_TOKEN=[masked"), "{text}");
        assert!(["sesame", "T0K3N", "only-in"].iter().all(|secret| !text.contains(secret)), "{text}");
    }
}

#[tokio::test]
async fn an_edit_made_during_the_checks_wins() {
    let parent = project();
    let failure = parent
        .draft(
            &["a"],
            &[GOOD, &format!("echo theirs > {}", parent.quoted("a"))],
            &Child::saying([block("good")]),
        )
        .await
        .unwrap_err();
    assert!(failure.message.to_string().starts_with("a changed"), "{failure}");
    assert_eq!([parent.get("a"), parent.saved(&failure)], ["theirs\n", "good\n"]);
}

#[tokio::test]
async fn what_lands_is_what_the_checks_last_saw() {
    let (parent, child) = (project(), Child::saying([block("bad")]));
    let answer =
        parent.draft(&["a"], &["grep -q -e bad -e formatted a", "echo formatted > a"], &child).await.unwrap();
    assert!(answer.text.contains("The checks rewrote the draft"));
    for (check, cause) in [
        ("echo more >> a", "keep changing"),
        ("rm a", "The checks remove a."),
        ("echo broken > a", "exit code 1"),
        ("sed s/x/y/ a > a", "The checks rewrote a, and their version"),
    ] {
        let failure = parent.draft(&["a"], &["grep -q bad a", check], &child).await.unwrap_err();
        assert!(failure.message.to_string().contains(cause), "{failure}");
    }
    assert_eq!(parent.get("a"), "formatted\n");
}

#[tokio::test]
async fn an_earlier_round_cannot_help_a_later_one_pass() {
    let child = Child::saying([block("echo good > b; false"), block("true")]);
    let failure = project().draft(&["a"], &["bash a && grep -q good b"], &child).await.unwrap_err();
    assert!(failure.to_string().starts_with("Nothing landed after 3 rounds"), "{failure}");
}

#[tokio::test]
async fn a_check_that_times_out_fails_and_is_stopped() {
    for result in
        [json!({ "exitCode": 0, "timedOut": true }), json!({ "kind": "promoted", "jobId": "bash-7" })]
    {
        let (mut parent, promoted) = (project(), result["jobId"].is_string());
        let killed = parent.path("killed");
        parent.hook = Box::new(move |tool, arguments| {
            if tool == "job_kill" {
                fs::write(&killed, arguments["job_id"].as_str().unwrap()).unwrap();
            }
            (tool == "job_kill" || is_check(arguments, "slow")).then(|| Ok(result.clone()))
        });
        let failure = parent.draft(&["a"], &["slow"], &Child::saying([block("good")])).await.unwrap_err();
        assert!(failure.message.to_string().contains("A check timed out: slow"), "{failure}");
        assert_eq!(fs::read_to_string(parent.path("killed")).ok(), promoted.then(|| "bash-7".into()));
    }
}

#[tokio::test]
async fn a_denied_check_is_not_blamed_on_the_child() {
    let (mut parent, child) = (project(), Child::saying([block("good")]));
    parent.hook = Box::new(|_, arguments| {
        is_check(arguments, GOOD).then(|| Err(Failure::new(Kind::Host, "Rejected.")))
    });
    let failure = parent.draft(&["a"], &[GOOD], &child).await.unwrap_err();
    assert_eq!(
        (failure.message.to_string().lines().next().unwrap(), child.asked.lock().len()),
        ("Your bash tool refused: Rejected.", 1)
    );
    assert_eq!(parent.get("a"), "original\n");
}
