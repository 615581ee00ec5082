//! Checks in DSH's other dialect.

use super::rig::{Child, Parent, SANDBOXES, block};

fn project(sandboxed: bool) -> Parent {
    let mut parent = Parent::committed(&[("a.js", "'old'\n")]);
    (parent.tools, parent.sandboxed) = (vec!["read", "write", "pwsh"], sandboxed);
    parent
}

#[tokio::test]
async fn a_failure_anywhere_in_a_check_counts() {
    for check in [
        "node a.js\nWrite-Output done",
        "node a.js 2>&1 | Select-Object -Last 5",
        "node a.js | node -e 0",
        "$file = @'\na.js\n'@\nnode $file",
        "git rev-parse nothing || Write-Output handled\nnode a.js && Write-Output passed\nnode -e 0",
        "if (-not (Select-String -Quiet good a.js)) { throw 'no' }; node -e 0",
    ] {
        let (parent, child) = (project(false), Child::saying(["(", "'good'"].map(block)));
        parent
            .draft(&["a.js"], &[check], &child)
            .await
            .unwrap_or_else(|failure| panic!("{check}: {failure}"));
        assert_eq!(parent.get("a.js"), "'good'\n", "{check}");
    }
}

#[tokio::test]
async fn variables_lead_to_the_copy_in_either_kind_of_temporary_folder() {
    for sandboxed in SANDBOXES {
        let (mut parent, child) = (project(*sandboxed), Child::saying(["(", "'good'"].map(block)));
        parent.variables = vec![("ENTRY", parent.path("a.js").into())];
        parent.draft(&["a.js"], &["node $env:ENTRY"], &child).await.unwrap();
        assert_eq!(parent.get("a.js"), "'good'\n");
    }
}

#[tokio::test]
async fn checks_that_are_blind_or_cannot_run_end_the_draft() {
    for (check, words) in [
        ("node -e 0", "prove nothing"),
        ("no-such-program", "cannot run"),
        ("node 'a.js", "not valid shell syntax"),
    ] {
        let child = Child::saying([block("'good'")]);
        let failure = project(false).draft(&["a.js"], &[check], &child).await.unwrap_err();
        assert!(failure.message.to_string().contains(words) && child.asked.lock().len() == 1, "{failure}");
    }
}
