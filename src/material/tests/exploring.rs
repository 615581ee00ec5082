use std::sync::Arc;

use super::*;
use crate::text::units;

fn first_view(scope: &Scope, room: usize) -> String {
    let mut view = View::numbered(room);
    scope.fill(&mut view, &[]);
    view.to_string()
}

fn served(scope: Scope, entries: &[&str]) -> String {
    let entries: Vec<_> = entries.iter().map(ToString::to_string).collect();
    let mut view = View::numbered(9_000);
    view.supply(&Library { texts: Vec::new(), scope: Some(Arc::new(scope)) }.look_up(&entries));
    view.to_string()
}

/// Two hundred files that are alike, and a few that are not.
fn haystack() -> Project {
    let filler = "export function handle(request) {\n  return respond(request);\n}\n".repeat(20);
    let project = Project::with(&[
        ("src/net/backoff.ts", &format!("{filler}export function retryDelay(n) {{\n  return 2 ** n;\n}}\n")),
        ("test/backoff.test.ts", &"assert(retryDelay(1)); // the retry delay\n".repeat(30)),
        (
            "src/pay.ts",
            &format!("{filler}// 计算订单的退款金额\nfunction f(order) {{\n  return order.paid;\n}}\n"),
        ),
    ]);
    for n in 0..200 {
        project.write(&format!("src/routes/r{n}.ts"), &filler);
    }
    project
}

#[test]
fn the_first_view_leads_with_what_the_prompt_points_to() {
    let project = haystack();
    for (prompt, file, line) in [
        ("Why do retries have the wrong delay?", "src/net/backoff.ts", "62|  return 2 ** n;"),
        ("退款金额是在哪里计算的？", "src/pay.ts", "63|  return order.paid;"),
        ("TypeError at handle (C:\\app\\routes\\r77.ts:41:3)", "src/routes/r77.ts", "41|  return respond"),
    ] {
        let shown = first_view(&project.explore(&["."], prompt).unwrap(), 3_000);
        assert!(shown.starts_with(&format!("\n\n### {file}")) && shown.contains(line), "{shown}");
        assert!(
            shown.contains(&format!("of 203), with LINE|definition:\n{file}  ")) && units(&shown) <= 3_000,
            "{shown}"
        );
    }
}

#[test]
fn a_prompt_that_matches_nothing_gets_a_map() {
    let shown = first_view(&haystack().explore(&["."], "哪儿不对").unwrap(), 3_000);
    assert!(!shown.contains("###") && shown.contains("src/net/backoff.ts  1|handle"), "{shown}");
    assert!(shown.contains("src/routes/ (200)"), "{shown}");
}

#[test]
fn a_small_scope_is_shown_whole() {
    let project = Project::with(&[("a", "one\n"), ("b", "two\n"), ("uv.lock", "three\n")]);
    let shown = first_view(&project.explore(&["."], "Why?").unwrap(), 3_000);
    assert!(["1|one", "1|two", "uv.lock (lock file)"].iter().all(|part| shown.contains(part)), "{shown}");
    assert!(served(project.explore(&["."], "Why?").unwrap(), &["uv.lock"]).contains("1|three"));
}

#[test]
fn nothing_beyond_the_scope_is_served() {
    let beyond = ["../out", "other/a", "src/.env", "src/id_rsa", "src/run.log", "src/left/b", ".git/config"];
    let project = Project::with(&beyond.map(|name| (name, "forbidden")));
    project.write(".gitignore", "*.log");
    project.write("src/open", "allowed");
    let absolute = [project.path("other/a"), project.path("src/open")].map(|path| path.display().to_string());
    let more =
        ["src/../other/a:1", "**", "..", "grep:forbid+en", "other:grep:.", "src/.env:-1", &absolute[0]];
    let scope = || project.explore(&["src", "!left"], "forbidden").unwrap();
    let shown = first_view(&scope(), 9_000) + &served(scope(), &[&beyond[..], &more].concat());
    assert!(!shown.contains("forbidden"), "{shown}");
    assert!(served(scope(), &[&absolute[1]]).contains("1|allowed"));
}

#[test]
fn a_search_cannot_spell_out_a_secret() {
    let token = format!("ghp_{}", "A1b2C3d4E".repeat(4));
    let project = Project::with(&[("a.py", &format!("key = '{token}'\n"))]);
    let scope = || project.explore(&["."], "key").unwrap();
    assert!(served(scope(), &["grep:A1b2"]).contains("matches nothing"));
    let shown = served(scope(), &["a.py:1"]) + &first_view(&scope(), 3_000);
    assert!(shown.contains("key = '") && !shown.contains("A1b2"), "{shown}");
}

#[test]
fn a_scope_with_nothing_to_read_is_refused() {
    let project = Project::with(&[("src/a", "1\n2\n"), ("img/a.png", "\0"), (".env", "x")]);
    for (entry, words) in [
        ("scr", "scr does not exist"),
        ("img", "img matches only 1 file"),
        ("src/a:2", "is not a path, a folder or a glob"),
        (".env", "is a credential file"),
        ("..", "is outside the workspace"),
    ] {
        let refusal = project.explore(&[entry], "Why?").err().unwrap();
        assert!(refusal.message.to_string().contains(words), "{refusal}");
    }
}
