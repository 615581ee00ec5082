//! "Checked" means that a check which can fail did not.

use super::rig::{Child, Parent, SANDBOXES, block};
use crate::failure::Result;

const BAD: &str = "echo (";
const GOOD: &str = "echo good";

fn project(sandboxed: bool) -> Parent {
    let mut parent = Parent::committed(&[("a.sh", "echo old # TODO\n"), ("plain", "echo plain\n")]);
    parent.sandboxed = sandboxed;
    parent
}

/// The account or the failure, and the number of requests.
async fn draft(parent: &Parent, checks: &[&str], replies: &[&str]) -> (Result<String>, usize) {
    let child = Child::saying(replies.iter().map(|text| block(text)));
    let outcome = parent.draft(&["a.sh"], checks, &child).await.map(|answer| answer.text);
    (outcome, child.asked.lock().len())
}

#[tokio::test]
async fn checks_that_pass_on_broken_files_land_nothing() {
    for sandboxed in SANDBOXES {
        let parent = project(*sandboxed);
        let elsewhere = format!("cd {} && bash -n a.sh", parent.quoted(""));
        for checks in [
            &[&*elsewhere][..],
            &["true", "bash plain"],
            &["bash a.sh || true"],
            &["test -s a.sh"],
            &["sed s/broken/mended/ a.sh > new && mv new a.sh"],
            &["git checkout -q -- .", "bash a.sh"],
            &["mkdir once"],
        ] {
            let (outcome, requests) = draft(&parent, checks, &[BAD]).await;
            let failure = outcome.unwrap_err();
            assert!(
                failure.message.to_string().contains("the checks prove nothing"),
                "{checks:?}: {failure}"
            );
            assert_eq!((requests, parent.saved(&failure)), (1, format!("{BAD}\n")));
            assert_eq!(parent.git("status --porcelain"), "");
        }
    }
}

#[tokio::test]
async fn an_unusable_reply_is_not_sent_back_if_the_checks_are_useless() {
    let child = Child::saying(["I cannot do that.".into()]);
    let failure = project(false).draft(&["a.sh"], &["true"], &child).await.unwrap_err();
    assert!(
        failure.message.to_string().contains("prove nothing") && child.asked.lock().len() == 1,
        "{failure}"
    );
}

#[tokio::test]
async fn a_new_file_must_be_noticed_too() {
    let (parent, child) = (project(false), Child::saying([block(GOOD)]));
    let failure = parent.draft(&["new/b.sh"], &["bash a.sh"], &child).await.unwrap_err();
    assert!(failure.message.to_string().contains("prove nothing"), "{failure}");
    parent.draft(&["new/b.sh"], &["for file in */*.sh; do bash -n $file; done"], &child).await.unwrap();
}

#[tokio::test]
async fn the_account_names_the_blind_checks_and_no_others() {
    for sandboxed in SANDBOXES {
        let checks =
            ["bash plain", "grep -q echo a.sh", "! grep -q TODO a.sh", "bash -n a.sh", "test -f a.sh"];
        let account = draft(&project(*sandboxed), &checks, &[GOOD]).await.0.unwrap();
        let is_blind = |check| account.contains(&format!("{check} (blind"));
        assert_eq!(checks.map(is_blind), [true, false, false, false, true], "{account}");
    }
}

#[tokio::test]
async fn the_broken_text_is_refused_by_parsers_of_code_and_data() {
    for (name, check) in [
        ("b.js", "node --check b.js"),
        ("b.py", "python3 -m py_compile b.py"),
        ("b.json", "python3 -m json.tool b.json"),
    ] {
        let outcome = project(false).draft(&[name], &[check], &Child::saying([block("1")])).await;
        outcome.unwrap_or_else(|failure| panic!("{name}: {failure}"));
    }
}

#[tokio::test]
async fn a_failure_anywhere_in_a_check_counts() {
    for check in [
        "bash a.sh 2>&1 | tail -20",
        "bash a.sh\necho done",
        "bash a.sh\r\necho done\r\n",
        "bash a.sh; echo \"exit $?\"",
        "cd . && bash a.sh && echo passed\necho done",
        "! bash -c '! bash a.sh'\necho done",
        "said=$(bash a.sh | cat)\necho $said",
        "(bash a.sh; echo done) | cat",
        "try() { bash $1; echo done; }; try a.sh",
        "{ seq 200000; bash a.sh; } | head -1",
        "{ seq 200000; bash a.sh; } | grep -q 1",
        "cat <<END | bash\nbash a.sh\nEND\necho done",
        "if true\nthen\n  bash \\\n    a.sh\n  echo done\nfi # a comment",
        "true &&\n  bash a.sh |\n  cat",
        "printf 'plain\\na.sh\\n' | while read -r file; do head -1 $file; bash $file; done",
    ] {
        let (outcome, requests) = draft(&project(false), &[check], &[BAD, GOOD]).await;
        assert!(outcome.is_ok() && requests == 2, "{check}: {requests} requests, {outcome:?}");
    }
}

#[tokio::test]
async fn a_reader_that_stops_early_and_a_failure_that_is_handled_do_not_count() {
    for check in [
        "yes | head -1",
        "seq 500000 | sed 1q\necho done",
        "python3 -c 'for n in range(200000): print(n)' | head -1",
        "node -e 'for (let n = 0; n < 50000; n++) console.log(n)' | grep -q 1",
        "false || echo handled",
        "printf 'false\\nuse() { false; true; }\\n' > setup; source ./setup; use",
        "set -euo pipefail\nif false; then exit 1; fi",
    ] {
        let (outcome, requests) = draft(&project(false), &["bash a.sh", check], &[GOOD]).await;
        assert!(outcome.is_ok() && requests == 1, "{check}: {outcome:?}");
    }
}

#[tokio::test]
async fn a_check_that_cannot_run_ends_the_draft_at_once() {
    for sandboxed in SANDBOXES {
        for (checks, reply, words) in [
            (&["no-such-program a.sh"][..], GOOD, "not found"),
            (&["./plain"], GOOD, "Permission denied"),
            (&["bash a.sh", "sh -c 'no-such-runner' 2>&1 | tail -5"], GOOD, "not found"),
            (&["bash a.sh", "echo 'unclosed"], BAD, "not valid shell syntax"),
        ] {
            let parent = project(*sandboxed);
            let (outcome, requests) = draft(&parent, checks, &[reply]).await;
            let failure = outcome.unwrap_err();
            assert!(
                failure.message.to_string().contains("cannot run")
                    && failure.message.to_string().contains(words),
                "{failure}"
            );
            assert_eq!((requests, parent.saved(&failure)), (1, format!("{reply}\n")));
        }
    }
}

#[tokio::test]
async fn a_draft_that_calls_a_missing_program_is_repaired() {
    for sandboxed in SANDBOXES {
        for check in ["bash a.sh", "source a.sh", "chmod +x a.sh && ./a.sh"] {
            let (outcome, requests) = draft(&project(*sandboxed), &[check], &["ehco good", GOOD]).await;
            assert!(outcome.is_ok() && requests == 2, "{check}: {outcome:?}");
        }
    }
}

#[tokio::test]
async fn the_child_sees_the_output_of_the_failed_check_alone() {
    for sandboxed in SANDBOXES {
        let (parent, child) = (project(*sandboxed), Child::saying([BAD, GOOD].map(block)));
        let checks = ["echo $((6 * 7)); touch built", "test -e built && echo $((7 * 8)) && bash a.sh"];
        parent.draft(&["a.sh"], &checks, &child).await.unwrap();
        let repair = &child.asked.lock()[1];
        assert!(
            repair.contains("56\n") && repair.contains("syntax error") && !repair.contains("42\n"),
            "{repair}"
        );
    }
}

#[tokio::test]
async fn a_formatter_rewrites_the_draft_but_a_check_may_not_discard_it() {
    for sandboxed in SANDBOXES {
        let parent = project(*sandboxed);
        parent.put("a.sh", "echo old # TODO\necho uncommitted\n");
        let reply = "echo old # TODO\necho uncommitted\necho   good";
        let failure = draft(&parent, &["bash a.sh && git checkout -q -- ."], &[reply]).await.0.unwrap_err();
        assert!(failure.message.to_string().contains("The checks rewrote a.sh"), "{failure}");
        draft(&parent, &["bash a.sh", "tr -s ' ' < a.sh > new; mv new a.sh"], &[reply]).await.0.unwrap();
        assert_eq!(parent.get("a.sh"), "echo old # TODO\necho uncommitted\necho good\n");
    }
}

#[tokio::test]
async fn what_was_built_from_broken_files_is_gone_or_out_of_date() {
    let build = "mkdir -p target; touch target/.rustc_info.json
        for out in out target/out; do [ $out -nt a.sh ] || cp a.sh $out; done
        bash out && bash target/out";
    let (outcome, requests) = draft(&project(false), &[build], &[BAD, GOOD]).await;
    assert!(outcome.is_ok() && requests == 2, "{outcome:?}");
}
