//! Landings can be undone, are all or none, and are checked together with whatever landed before them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::Notify;

use super::mirrored::contents;
use super::rig::{Child, Parent, SANDBOXES, block};
use crate::engine::draft::delivery::{Delivery, Outcome};
use crate::engine::draft::file::TargetFile;
use crate::engine::draft::recover;
use crate::engine::shell::{ParentTools, Tools};
use crate::material::Workspace;
use crate::secrets::Filter;

/// Lands these bytes with no model, and gives the command that undoes it.
async fn land(parent: &Parent, texts: &[(&str, &[u8])]) -> String {
    let workspace = Workspace::open(&parent.root).unwrap();
    let target = |name| TargetFile {
        place: workspace.locate(name).unwrap(),
        before: fs::read(parent.path(name)).ok(),
    };
    let files = texts.iter().map(|(name, _)| target(name)).collect();
    let delivery = Delivery::prepare(workspace, files, Vec::new(), Filter::default(), parent).unwrap();
    let texts = texts.iter().map(|(_, text)| text.to_vec()).collect();
    let outcome = delivery.deliver(texts, &|_, _, _| None, &Tools::new(parent, &parent.cancel, "")).await;
    let Outcome::Landed(landed) = outcome.unwrap() else { panic!("there are no checks to fail") };
    landed.undo.unwrap().split_once(": ").unwrap().1.to_owned()
}

#[tokio::test]
async fn any_encoding_lands_and_the_account_s_command_brings_the_old_bytes_back() {
    for shell in ["bash", "pwsh"] {
        for sandboxed in SANDBOXES {
            let mut parent =
                Parent::with(&[("src/it's [a]", "\u{FEFF}old\r\n"), (".hidden", "old"), ("src/other", "")]);
            (parent.tools, parent.sandboxed) = (vec!["read", "write", shell], *sandboxed);
            fs::write(parent.path("wide"), b"\xFF\xFEo\0").unwrap();
            fs::set_permissions(parent.path("wide"), Permissions::from_mode(0o751)).unwrap();
            let before = contents(&parent.root);
            let texts: [(_, &[u8]); 4] = [
                ("src/it's [a]", b"new"),
                (".hidden", b"new"),
                ("-new [b]", b"new"),
                ("wide", b"\xFF\xFEn\0"),
            ];
            let undo = land(&parent, &texts).await;
            assert!(texts.iter().all(|(name, text)| fs::read(parent.path(name)).unwrap() == *text));
            assert_eq!(parent.path("wide").metadata().unwrap().permissions().mode() & 0o777, 0o751);

            let arguments = json!({ "command": undo, "workdir": parent.root });
            let result = parent.call(shell, arguments, &parent.cancel).await.unwrap();
            assert_eq!(contents(&parent.root), before, "{undo}: {result}");
        }
    }
}

#[tokio::test]
async fn the_command_that_undoes_many_new_files_stays_short() {
    for shell in ["bash", "pwsh"] {
        let mut parent = Parent::with(&[("a", "old")]);
        parent.tools = vec!["read", "write", shell];
        let before = contents(&parent.root);
        let names: Vec<_> = (0..40).map(|number| format!("新 file {number}")).chain(["a".into()]).collect();
        let undo =
            land(&parent, &names.iter().map(|name| (name.as_str(), &b"new"[..])).collect::<Vec<_>>()).await;
        assert!(undo.len() < 250, "{undo}");
        parent.call(shell, json!({ "command": undo, "workdir": parent.root }), &parent.cancel).await.unwrap();
        assert_eq!(contents(&parent.root), before);
    }
}

/// Drops a landing of `a`, `new/b`, `c` and `d` when it reaches `d`. As after a kill, its lock is free and none of its code runs.
async fn interrupted() -> Parent {
    let mut parent = Parent::committed(&[("a", "old"), ("c", "old"), ("d", "old")]);
    let reached = Arc::new(Notify::new());
    let (signal, c) = (reached.clone(), parent.path("c"));
    parent.hook = Box::new(move |_, arguments| {
        if arguments["file_path"].as_str().unwrap().ends_with("/d") {
            fs::write(&c, "a later edit").unwrap();
            signal.notify_one();
        }
        None
    });
    let texts: [(_, &[u8]); 4] = [("a", b"new"), ("new/b", b"new"), ("c", b"new"), ("d", b"new")];
    tokio::select! {
        biased;
        () = reached.notified() => {}
        _ = land(&parent, &texts) => panic!("it was to be interrupted"),
    }
    parent
}

#[tokio::test]
async fn the_next_start_reverts_an_interrupted_landing_but_not_a_later_edit() {
    let parent = interrupted().await;
    // Another test's draft may hold the lock, to do the same.
    for _ in 0..500 {
        recover();
        if !parent.path("new").exists() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    assert_eq!(["a", "c", "d"].map(|name| parent.get(name)), ["old", "a later edit", "old"]);
    assert!(!parent.path("new").exists());
}

#[tokio::test]
async fn a_landing_in_progress_is_not_taken_for_an_interrupted_one() {
    let mut parent = Parent::with(&[("a", "old"), ("b", "old")]);
    parent.hook = Box::new(|_, _| {
        recover();
        None
    });
    land(&parent, &[("a", b"new"), ("b", b"new")]).await;
    recover();
    assert_eq!([parent.get("a"), parent.get("b")], ["new", "new"]);
}

#[tokio::test]
async fn a_draft_is_checked_again_if_another_landed_meanwhile() {
    let parent = Parent::committed(&[("lib", "greet() { :; }\n"), ("main", ": nothing\n")]);
    let [waiting, go] = ["../waiting", "../go"].map(|name| parent.quoted(name));
    let check = "source lib; source main";
    let slow = format!("{check}; touch {waiting}; until [ -e {go} ]; do sleep 0.01; done");
    let (renames, calls) =
        (Child::saying([block("hello() { :; }")]), Child::saying(["greet", "hello"].map(block)));
    let first = async {
        while !parent.path("../waiting").exists() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        parent.draft(&["lib"], &[check], &renames).await.unwrap();
        parent.put("../go", "");
    };
    let ((), second) = tokio::join!(first, async { parent.draft(&["main"], &[&slow], &calls).await });
    second.unwrap();
    assert!(calls.asked.lock()[1].contains("greet: command not found"));
    assert_eq!(parent.get("main"), "hello\n");
}
