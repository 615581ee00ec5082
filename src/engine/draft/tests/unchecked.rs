//! What every draft does, with or without checks: refusing, landing and rolling back.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::rig::{Child, Parent, block, put};
use crate::failure::{Failure, Kind};

fn is_write_to(name: &str, tool: &str, arguments: &Value) -> bool {
    tool == "write" && Path::new(arguments["file_path"].as_str().unwrap()).ends_with(name)
}

#[tokio::test]
async fn files_land_in_their_own_style_and_are_marked_unchecked() {
    let mut parent =
        Parent::with(&[("a", "\u{FEFF}keep\r\nold\r\n"), ("same", "same\n"), ("notes", "context")]);
    parent.files = vec![".".into()];
    let child = Child::writing(&[("new/b", "b"), ("a", "keep\nnew\nmore"), ("same", "same")]);
    let answer = parent.draft(&["a", "./a", r"new\b", "same"], &[], &child).await.unwrap();
    let lines: Vec<_> = answer.text.lines().filter(|line| !line.starts_with("To undo")).collect();
    assert_eq!(
        lines.join("\n"),
        "Landed 3 files, unchecked, in 1 round.\na +2 -1\nnew/b +1 (new)\nsame unchanged\n\
         Written by model as child kid for root > caller.\n\
         ### Changes\n```\n--- a\n@@ -2 +2 @@\n-old\n+new\n+more\n--- new/b\n@@ -1 +1 @@\n+b\n```"
    );
    assert_eq!([parent.get("a"), parent.get("new/b")], ["\u{FEFF}keep\r\nnew\r\nmore\r\n", "b\n"]);
    let asked = &child.asked.lock()[0];
    assert_eq!(asked.matches("keep").count(), 1, "a target that is also attached is shown once");
    assert!(asked.contains("### a\n```\nkeep\nold\n```") && asked.contains("context"), "{asked}");
}

#[test]
fn what_cannot_work_is_refused_before_the_model_is_asked() {
    let mut parent = Parent::with(&[("src/a", "a"), ("binary", "\0"), ("large", &"x".repeat(18_000))]);
    fs::write(parent.path("wide"), b"\xFF\xFE\x00\xD8a\0").unwrap();
    let refusal = |parent: &Parent, write_to: &[&str], checks: &[&str]| {
        parent.prepare(write_to, checks).err().unwrap().summary().to_string()
    };
    for (target, words) in [
        ("../out", "outside the workspace"),
        (".git/hooks/pre-commit", "git's own files"),
        (".env", "credential file"),
        (".tabbit-drafts/x", "where drafts are kept"),
        ("src", "is a folder"),
        ("src/*.rs", "not a plain file name"),
        ("src/a:2-3", "starts past the end of the file, which has 1 line"),
        ("src/new:1-2", "a file that does not exist"),
        ("a.js and b.js", "is not one path"),
        ("src/a/b", "inside a file"),
        ("binary", "not text"),
        ("wide", "not UTF-8"),
    ] {
        assert!(refusal(&parent, &[target], &[]).contains(words), "{target}");
    }
    assert!(refusal(&parent, &[], &["true"]).contains("names no file"));
    assert!(refusal(&parent, &["x", "x/y"], &[]).contains("cannot both be files"));
    assert!(refusal(&parent, &["x"], &[" "]).contains("`checks` is empty"));
    assert!(refusal(&parent, &["x"], &["true"]).contains("needs a git repository"));
    parent.files = vec!["large".into()];
    assert!(refusal(&parent, &["x"], &["true"]).contains("large (18,000), room for a failed check's output"));
    assert!(parent.prepare(&["x"], &[]).is_ok() && parent.prepare(&["large"], &[]).is_ok());

    parent.files.clear();
    parent.tools = vec!["read", "write"];
    assert!(refusal(&parent, &["x"], &["true"]).contains("needs a bash or pwsh tool"));
    assert!(parent.prepare(&["x"], &[]).is_ok());
    parent.tools.pop();
    assert!(refusal(&parent, &["x"], &[]).contains("no write tool"));
}

#[tokio::test]
async fn an_unusable_reply_is_sent_back() {
    let parent = Parent::with(&[("a", "old\n")]);
    let child = Child::saying([block("new\n// ... rest unchanged"), block("new")]);
    assert!(parent.draft(&["a"], &[], &child).await.unwrap().text.contains("in 2 rounds"));
    assert!(child.asked.lock()[1].contains("in place of 1 line"));
}

#[tokio::test]
async fn a_reply_that_names_another_path_writes_nothing() {
    let parent = Parent::with(&[("a", "old\n")]);
    let failure = parent.draft(&["a"], &[], &Child::writing(&[("b.sh", "new")])).await.unwrap_err();
    assert!(
        failure.message.to_string().contains("names b.sh") && parent.saved(&failure).contains("new"),
        "{failure}"
    );
    assert!(parent.get("a") == "old\n" && !parent.path("b.sh").exists());
}

#[tokio::test]
async fn a_reply_that_was_cut_short_is_saved_and_not_pasted() {
    let parent = Parent::with(&[]);
    let child = Child::failing(Failure::new(Kind::NoAnswer, "Cut short.").partial(block("half")));
    let failure = parent.draft(&["a"], &[], &child).await.unwrap_err();
    assert_eq!((parent.saved(&failure), failure.partial.as_str()), (block("half"), ""));
    assert!(!parent.path("a").exists());
}

#[tokio::test]
async fn a_parent_that_may_not_write_gets_the_denial_and_the_text() {
    let mut parent = Parent::with(&[]);
    parent.hook =
        Box::new(|tool, _| (tool == "write").then(|| Err(Failure::new(Kind::Host, "read-only mode"))));
    let failure = parent.draft(&["a"], &[], &Child::saying([block("new")])).await.unwrap_err();
    assert!(
        failure.message.to_string().contains("read-only mode") && failure.partial.contains("new"),
        "{failure}"
    );
    assert_eq!(fs::read_dir(&parent.root).unwrap().count(), 0);
}

#[tokio::test]
async fn a_landing_that_is_denied_or_cancelled_midway_is_undone() {
    for cancelled in [false, true] {
        let mut parent = Parent::with(&[("a", "old\r\n"), ("c", "old\n")]);
        let cancel = parent.cancel.clone();
        parent.hook = Box::new(move |tool, arguments| {
            let last = is_write_to("c", tool, arguments);
            if last && cancelled {
                cancel.cancel();
            }
            (last && !cancelled).then(|| Err(Failure::new(Kind::Host, "denied")))
        });
        let child = Child::writing(&[("a", "new"), ("deep/er/b", "new"), ("c", "new")]);
        let failure = parent.draft(&["a", "deep/er/b", "c"], &[], &child).await.unwrap_err();
        assert_eq!(failure.kind, if cancelled { Kind::Cancelled } else { Kind::Host }, "{failure}");
        assert_eq!([parent.get("a"), parent.get("c")], ["old\r\n", "old\n"]);
        assert!(!parent.path("deep").exists());
    }
}

#[tokio::test]
async fn an_edit_made_while_landing_wins() {
    let mut parent = Parent::with(&[("a", "old\n"), ("b", "old\n")]);
    let b = parent.path("b");
    parent.hook = Box::new(move |tool, arguments| {
        if is_write_to("a", tool, arguments) {
            put(&b, "theirs\n");
        }
        None
    });
    let failure =
        parent.draft(&["a", "b"], &[], &Child::writing(&[("a", "new"), ("b", "new")])).await.unwrap_err();
    assert!(failure.message.to_string().starts_with("b changed"), "{failure}");
    assert_eq!([parent.get("a"), parent.get("b")], ["old\n", "theirs\n"]);
}

#[tokio::test]
async fn of_two_drafts_of_one_file_only_one_lands() {
    let parent = Parent::with(&[("a", "old\n")]);
    let children = ["first", "second"].map(|text| Child::saying([block(text)]));
    let (first, second) =
        tokio::join!(parent.draft(&["a"], &[], &children[0]), parent.draft(&["a"], &[], &children[1]));
    assert!(first.is_ok() && second.unwrap_err().message.to_string().starts_with("a changed"));
    assert_eq!(parent.get("a"), "first\n");
}

#[tokio::test]
async fn only_the_newest_failed_drafts_are_kept() {
    let parent = Parent::with(&[(".tabbit-drafts/not-ours/work/file", "")]);
    let old = |age: usize| format!(".tabbit-drafts/{age:018}/failed/a.txt");
    (0..12).for_each(|age| parent.put(&old(age), ""));
    let failure = parent.draft(&["a"], &[], &Child::saying(["No.".into()])).await.unwrap_err();
    assert_eq!(parent.saved(&failure), "No.");
    assert_eq!(
        (0..12).filter(|age| parent.path(&old(*age)).exists()).collect::<Vec<_>>(),
        (3..12).collect::<Vec<_>>()
    );
    assert!(parent.path(".tabbit-drafts/not-ours/work/file").exists());
}
