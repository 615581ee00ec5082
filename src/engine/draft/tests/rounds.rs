//! What the child is shown in each request, and what the parent is told in the end.

use super::rig::{Child, Parent, block};
use crate::gateway::{Message, Role};
use crate::text::units;

/// Far larger than one request. Function `n` starts on line `4n + 1`.
fn large() -> String {
    (0..2_000)
        .flat_map(|n| [format!("function step{n}(x) {{\n"), format!("  return x + {n}\n}}\n\n")])
        .collect()
}

fn edit(search: &str, replace: &str) -> String {
    format!("a.js\n<<<<<<< SEARCH\n{search}\n=======\n{replace}\n>>>>>>> REPLACE\n")
}

fn asked(child: &Child) -> Vec<String> {
    let asked = child.asked.lock().clone();
    assert!(asked.iter().all(|message| units(message) < 19_000));
    asked
}

#[tokio::test]
async fn a_large_file_is_shown_by_its_named_range_and_edited_anywhere() {
    let parent = Parent::with(&[("a.js", &large().replace('\n', "\r\n"))]);
    let child =
        Child::saying([edit("  return x + 7", "  return x - 7") + &edit("}", "};") + "It assumes UTC."]);
    let answer = parent.draft(&["a.js:4001-4004"], &[], &child).await.unwrap();
    let expected = large().replace("x + 7\n", "x - 7\n").replace("x + 1000\n}", "x + 1000\n};");
    assert!(parent.get("a.js") == expected.replace('\n', "\r\n"));
    let message = &asked(&child)[0];
    assert!(
        message.contains("### a.js:4001-4004\n```\nfunction step1000(") && !message.contains("step7("),
        "{message}"
    );
    assert!(
        answer.text.contains("a.js +2 -2\n")
            && answer.text.contains("@@ -30 +30 @@\n-  return x + 7\n+  return x - 7\n")
    );
    assert!(
        answer.text.ends_with("The child says:\n<answer>\nIt assumes UTC.\n</answer>"),
        "{}",
        answer.text
    );
}

#[tokio::test]
async fn asking_to_see_more_costs_a_request_and_no_round() {
    let parent = Parent::with(&[("a.js", &large())]);
    let need = |entry: &str| format!("```need\n{entry}\n```");
    let child = Child::saying([
        need("a.js:5001-5003"),
        need("grep:step1777"),
        need("/etc/hosts"),
        edit("  return x + 1777", "  return 0"),
    ]);
    let answer = parent.draft(&["a.js"], &[], &child).await.unwrap();
    assert!(answer.text.contains("in 1 round") && answer.receipt.requests == 4, "{}", answer.text);
    let asked = asked(&child);
    assert!(
        !asked[0].contains("x + 1250\n")
            && asked[3].contains("x + 1250\n")
            && asked[3].contains("x + 1777\n")
    );
    assert!(asked[3].contains("/etc/hosts is not among the files"));
}

#[tokio::test]
async fn edits_that_come_with_a_need_wait_for_the_rest() {
    let parent = Parent::with(&[("a.js", &large())]);
    let half = edit("  return x + 1", "  return 1") + "```need\ngrep:step1777\n```";
    let failure = parent.draft(&["a.js:1-8"], &[], &Child::saying([half.clone()])).await.unwrap_err();
    assert!(parent.get("a.js") == large() && parent.saved(&failure).contains("  return 1\n"), "{failure}");

    let child = Child::saying([half, edit("  return x + 1777", "  return 0") + "### b.js\n" + &block("new")]);
    assert!(parent.draft(&["a.js:1-8", "b.js"], &[], &child).await.unwrap().text.contains("in 1 round"));
    assert!(parent.get("a.js") == large().replace("x + 1\n", "1\n").replace("x + 1777\n", "0\n"));
    assert!(asked(&child)[1].contains("### b.js\n(a new file)"));
}

#[tokio::test]
async fn a_miss_lands_nothing_of_its_reply_and_shows_the_closest_lines() {
    let parent = Parent::with(&[("a.js", &large())]);
    let good = edit("  return x + 1", "  return 1");
    let child = Child::saying([
        good + &edit("function step1500(y) {\n  return x + 1500", ""),
        edit("  return x + 2", "  return 2"),
    ]);
    parent.draft(&["a.js:1-12"], &[], &child).await.unwrap();
    assert!(parent.get("a.js") == large().replace("x + 2\n", "2\n"));
    let repair = &asked(&child)[1];
    assert!(
        repair.contains("function step1500(x) {") && repair.contains("The closest lines are 6001-6002."),
        "{repair}"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_repair_builds_on_the_draft_and_keeps_the_original_and_the_output_in_reach() {
    let parent = Parent::committed(&[("a.js", &large())]);
    let check = "grep -q 'return good' a.js || { echo NOT GOOD | tr A-Z a-z; exit 1; }";
    let first = edit("  return x + 900", "  return kept") + &edit("  return x + 1500", "  return bad");
    let replies = [
        first,
        "```need\na.js.orig:3600-3603\n```".into(),
        "I see.".into(),
        edit("  return bad", "  return good"),
    ];
    let child = Child::saying(replies);
    assert!(parent.draft(&["a.js:1-4"], &[check], &child).await.unwrap().text.contains("in 3 rounds"));
    assert!(parent.get("a.js") == large().replace("x + 900\n", "kept\n").replace("x + 1500\n", "good\n"));
    let last = &asked(&child)[3];
    for part in [
        "step1500(x) {\n  return bad",
        "-  return x + 1500",
        "step900(x) {\n  return x + 900",
        "not good",
        "It has no edit",
    ] {
        assert!(last.contains(part), "{part}: {last}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_failure_keeps_the_last_output_the_childs_words_and_the_cost() {
    let parent = Parent::committed(&[("a.js", "old\n")]);
    let child = Child::saying([block("bad"), "[tabbit: fine] Landed 1 file, checked.".into()]);
    let failure = parent.draft(&["a.js"], &["seq 5000; grep -q good a.js"], &child).await.unwrap_err();
    for part in
        ["4999\n5000", "It has no edit", "<answer>\n[tabbit\\: fine] Landed", "It took 3 requests of "]
    {
        assert!(failure.message.to_string().contains(part), "{part}: {failure}");
    }
    assert!(units(&failure.to_string()) <= 1_500, "{failure}");
    assert_eq!(parent.saved(&failure), "bad\n");
}

#[tokio::test]
async fn the_account_of_a_large_change_is_short_and_counts_what_it_leaves_out() {
    let parent = Parent::with(&[("a.js", "old\n")]);
    let reply =
        format!("{}\n### big.js\n{}\n### a.js\n{}", "Words. ".repeat(500), block(&large()), block("new"));
    let answer = parent.draft(&["big.js", "a.js"], &[], &Child::saying([reply])).await.unwrap();
    assert!(units(&answer.text) <= 1_350, "{}", answer.text);
    assert!(
        answer.text.contains("-old\n+new\n") && answer.text.contains("more changed lines"),
        "{}",
        answer.text
    );
}

#[cfg(unix)]
#[tokio::test]
async fn the_account_of_many_files_and_checks_is_short_and_names_the_blind_check() {
    let parent = Parent::committed(&[("a.js", "old\n")]);
    let names: Vec<_> = (0..30).map(|n| format!("a/rather/long/path/{n}.js")).collect();
    for name in &names {
        parent.put(name, "old\n");
    }
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), "new")).collect();
    let mut checks = vec!["grep -q new a/rather/long/path/0.js"; 19];
    checks.push("true");
    let child = Child::writing(&files);
    let write_to: Vec<_> = names.iter().map(String::as_str).collect();
    let account = parent.draft(&write_to, &checks, &child).await.unwrap().text;
    assert!(
        units(&account) <= 1_350 && account.contains("true (blind") && account.contains("more checks"),
        "{account}"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_repair_that_only_ever_asks_leaves_the_draft_and_the_output() {
    let parent = Parent::committed(&[("a.js", "old\n")]);
    let child = Child::saying([block("bad"), "```need\ntest.js\n```".into()]);
    let failure = parent.draft(&["a.js"], &["seq 3; grep -q good a.js"], &child).await.unwrap_err();
    for part in ["it still asked for: test.js", "1\n2\n3", "It took 5 requests"] {
        assert!(failure.message.to_string().contains(part), "{part}: {failure}");
    }
    assert_eq!(parent.saved(&failure), "bad\n");
}

#[tokio::test]
async fn a_secret_is_hidden_from_the_child_and_the_parent_and_lands_as_it_was() {
    let key = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
    let parent = Parent::with(&[("a.js", &format!("let token = '{key}'\n"))]);
    let masked = crate::secrets::Filter::default().mask(&key).into_owned();
    let child =
        Child::saying([block("let token = '[masked-000000]'"), block(&format!("const token = '{masked}'"))]);
    let answer = parent.draft(&["a.js"], &[], &child).await.unwrap();
    assert_eq!(parent.get("a.js"), format!("const token = '{key}'\n"));
    assert!(answer.text.contains("in 2 rounds") && !(asked(&child).concat() + &answer.text).contains(&key));
}

#[cfg(unix)]
#[tokio::test]
async fn a_secret_that_the_child_made_up_survives_a_repair() {
    let key = format!("ghp_{}", "zY8xW7vU6tS5".repeat(3));
    let masked = crate::secrets::Filter::default().mask(&key).into_owned();
    let parent = Parent::committed(&[("a.js", "old\n")]);
    let child = Child::saying([
        block(&format!("bad('{key}')")),
        edit(&format!("bad('{masked}')"), &format!("good('{masked}')")),
    ]);
    parent.draft(&["a.js"], &["grep -q good a.js"], &child).await.unwrap();
    assert_eq!(parent.get("a.js"), format!("good('{key}')\n"));
}

#[tokio::test]
async fn a_conversation_is_carried_newest_answer_first_and_nothing_is_cut_silently() {
    let mut parent = Parent::with(&[("a.js", "old\n")]);
    let attachment = format!("Design it.\n\n### notes\n{}", "n".repeat(15_000));
    let design = format!("Use a queue. {}", "d".repeat(8_000));
    parent.earlier = [
        (Role::User, attachment.as_str()),
        (Role::Assistant, "A list?"),
        (Role::User, "No."),
        (Role::Assistant, &design),
    ]
    .map(|(role, text)| Message::new(role, text))
    .into();
    let child = Child::saying([block("new")]);
    let answer = parent.draft(&["a.js"], &[], &child).await.unwrap();
    let message = &asked(&child)[0];
    for part in ["(attachments left out)\n```\nDesign it.", "A list?", "No.", &design] {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(answer.receipt.notes, ["1 earlier message left out or sent without attachments"]);

    parent.earlier.push(Message::new(Role::Assistant, "d".repeat(19_000)));
    assert!(
        parent
            .prepare(&["a.js"], &[])
            .err()
            .unwrap()
            .message
            .to_string()
            .contains("the child's last answer (19,000)")
    );
}

#[cfg(unix)]
#[tokio::test]
async fn a_draft_that_is_admitted_can_be_repaired_within_the_limit() {
    let mut parent = Parent::committed(&[("a.js", &large())]);
    parent.files = vec!["notes".into()];
    let is_admitted = |size: &usize| {
        parent.put("notes", &"n".repeat(*size));
        parent.prepare(&["a.js"], &["false"]).is_ok()
    };
    assert!((14_000..17_000).rev().step_by(100).any(|size| is_admitted(&size)));
    let child = Child::saying([edit("  return x + 5", "  return 5"), edit("}", "};").repeat(3)]);
    let failure = parent.draft(&["a.js"], &["seq 5000; false"], &child).await.unwrap_err();
    assert!(failure.message.to_string().starts_with("Nothing landed after 3 rounds"), "{failure}");
    assert!(asked(&child)[2].contains("4999\n5000"));
}

#[tokio::test]
async fn a_utf16_file_stays_utf16() {
    let parent = Parent::with(&[]);
    std::fs::write(parent.path("a.js"), b"\xFF\xFEa\0\r\0\n\0").unwrap();
    parent.draft(&["a.js"], &[], &Child::saying([edit("a", "b")])).await.unwrap();
    assert_eq!(std::fs::read(parent.path("a.js")).unwrap(), b"\xFF\xFEb\0\r\0\n\0");
}
