//! What checks find in the copy, and what they cannot reach from it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::rig::{Child, Parent, SANDBOXES, block};

/// Drafts the target, and panics with the check's output unless every line of it succeeds, in each kind of
/// temporary folder.
pub async fn passes(parent: &mut Parent, target: &str, check: &str) {
    let (check, child) =
        (format!("set -x\ngrep -qx draft {target}\n{check}"), Child::saying([block("draft")]));
    let before = fs::read(parent.path(target)).ok();
    for sandboxed in SANDBOXES {
        match &before {
            Some(text) => fs::write(parent.path(target), text).unwrap(),
            None => _ = fs::remove_file(parent.path(target)),
        }
        parent.sandboxed = *sandboxed;
        let outcome = parent.draft(&[target], &[&check], &child).await;
        outcome.unwrap_or_else(|failure| panic!("sandboxed: {sandboxed}: {failure}"));
        assert_eq!(parent.get(target), "draft\n");
        assert!(!parent.path(".tabbit-drafts").exists());
    }
    parent.sandboxed = false;
}

pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

fn make_executable(path: &Path) {
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

#[tokio::test]
async fn uncommitted_work_is_mirrored_and_git_is_out_of_reach() {
    let mut parent = Parent::committed(&[("a", "a\n"), ("staged", "1"), ("edited", "1"), ("deleted", "1")]);
    parent.put("edited", "stashed");
    parent.git("stash -q");
    for name in ["staged", "added", "edited", "-un\ntracked"] {
        parent.put(name, "2");
    }
    parent.git("add staged added");
    fs::remove_file(parent.path("deleted")).unwrap();
    make_executable(&parent.path("a"));
    for hook in ["post-checkout", "reference-transaction", "post-index-change", "pre-commit"] {
        parent.put(&format!(".git/hooks/{hook}"), "#!/bin/sh\ntouch \"$0.fired\"\n");
        make_executable(&parent.path(&format!(".git/hooks/{hook}")));
    }
    let before = contents(&parent.path(".git"));
    let check = r#"
        test "$(cat staged added edited ./-un*tracked)" = 2222; test ! -e deleted; test -x a
        test "$(git diff --cached --name-only main | xargs)" = "added staged"
        git stash clear; git branch other; git -c user.name=t -c user.email=t@example.invalid commit -qam draft"#;
    passes(&mut parent, "a", check).await;
    assert_eq!(contents(&parent.path(".git")), before);
}

#[tokio::test]
async fn git_knows_the_settings_and_the_head_of_the_repository() {
    let mut parent = Parent::committed(&[("a", "a\n")]);
    for command in [
        "config user.name Local",
        "config core.hooksPath /hooks",
        "remote add origin /origin",
        "tag v1",
        "checkout -q --detach",
        "commit -q --allow-empty -m detached",
    ] {
        parent.git(command);
    }
    parent.put(".git/info/exclude", "private\n");
    parent.put("private", "");
    let check = r#"
        test "$(git config user.name) $(git remote get-url origin)" = "Local /origin"
        test "$(git config core.hooksPath)" != /hooks; test "$(git status --porcelain)" = " M a"
        git describe --tags | grep ^v1-1-; git config user.name Other"#;
    passes(&mut parent, "a", check).await;
    assert_eq!(parent.git("config --local user.name"), "Local\n");
}

#[tokio::test]
async fn a_workspace_that_is_a_submodule_is_not_where_git_works() {
    let library = Parent::committed(&[("a", "a\n")]);
    let mut parent = Parent::committed(&[("top", "")]);
    fs::rename(&library.root, parent.path("../library")).unwrap();
    parent.git("submodule add -q ../library module");
    parent.root.push("module");
    passes(&mut parent, "a", r#"test "$(git rev-parse --show-toplevel)" = "$PWD"; git diff | grep +draft"#)
        .await;
}

#[tokio::test]
async fn only_build_folders_outlive_a_round() {
    let parent = Parent::committed(&[("app/a", "a\n"), ("app/b", "b\n")]);
    parent.put("node_modules/dep/index", "installed");
    symlink(parent.path("app"), parent.path("node_modules/own")).unwrap();
    let first = "mkdir app/target; touch app/{target/.rustc_info.json,CMakeCache.txt,stray}; rm app/b
        echo generated > node_modules/dep/index; false";
    let second =
        "test -e app/target/.rustc_info.json -a -e node_modules/own/b -a ! -e app/stray -a ! -e app/app &&
        grep installed node_modules/dep/index";
    let answer = parent.draft(&["app/a"], &["bash app/a"], &Child::saying([first, second].map(block))).await;
    assert!(answer.unwrap().text.contains("in 2 rounds"));
}

#[tokio::test]
async fn a_repository_needs_no_commit() {
    let mut parent = Parent::with(&[]);
    parent.git("init -q");
    passes(&mut parent, "new/a", "test \"$(git status --porcelain)\" = '?? new/'").await;
}

#[tokio::test]
async fn a_workspace_in_a_sub_folder_of_a_linked_worktree_sees_the_whole_repository() {
    let mut parent = Parent::committed(&[("config", "top"), ("app/a", "a\n")]);
    parent.git("worktree add -q -b side ../linked");
    let git = parent.path(".git");
    let before = contents(&git);
    parent.root = parent.root.with_file_name("linked/app");
    passes(&mut parent, "a", "grep draft a; grep top ../config; test $(git branch --show-current) = side")
        .await;
    assert_eq!(contents(&git), before);
}

#[tokio::test]
async fn submodules_and_shallow_clones_are_mirrored() {
    let library = Parent::committed(&[("lib", "1\n"), ("other", "other")]);
    let mut parent = Parent::committed(&[("a", "a\n")]);
    fs::rename(&library.root, parent.path("../library")).unwrap();
    parent.git("submodule add -q ../library module");
    parent.git("commit -qm second");
    passes(&mut parent, "module/lib", "grep draft module/lib; grep other module/other; git status").await;

    parent.git("clone -q --no-local --depth 1 . ../shallow");
    parent.root = parent.root.with_file_name("shallow");
    passes(&mut parent, "a", "git log --oneline | grep second").await;
}

fn with_dependencies() -> Parent {
    let parent = Parent::committed(&[(".gitignore", "node_modules/\n"), ("packages/own/a", "original\n")]);
    parent.put("node_modules/tool/cli", "#!/bin/sh\necho ran\n");
    parent.put("node_modules/.cache/old", "");
    parent.put("node_modules/@scope/dep/index", "scoped");
    parent.put("node_modules/.bin/plain", "");
    make_executable(&parent.path("node_modules/tool/cli"));
    symlink("../tool/cli", parent.path("node_modules/.bin/tool")).unwrap();
    symlink("../../packages/own", parent.path("node_modules/@scope/own")).unwrap();
    symlink(parent.path("packages/own"), parent.path("node_modules/absolute")).unwrap();
    parent.put("../sibling", "outside");
    symlink("../sibling", parent.path("sibling")).unwrap();
    parent
}

const USES_DEPENDENCIES: &str = "
    node_modules/.bin/tool | grep ran; grep scoped node_modules/@scope/dep/index; grep outside sibling
    grep draft node_modules/@scope/own/a; grep draft node_modules/absolute/a
    mkdir node_modules/.cache; touch node_modules/.cache/new";

#[tokio::test]
async fn dependencies_are_copies_and_workspace_packages_are_the_draft() {
    let mut parent = with_dependencies();
    symlink("../../packages/own", parent.path("node_modules/tool/peer")).unwrap();
    let before = contents(&parent.path("node_modules"));
    let check = format!(
        "{USES_DEPENDENCIES}; grep draft node_modules/tool/peer/a; echo patched > node_modules/tool/cli"
    );
    passes(&mut parent, "packages/own/a", &check).await;
    assert_eq!(contents(&parent.path("node_modules")), before);
}

#[tokio::test]
async fn python_finds_its_environment_and_the_drafted_sources() {
    let mut parent =
        Parent::committed(&[(".gitignore", ".venv\n"), ("pyproject.toml", ""), ("src/pkg/a", "a\n")]);
    for name in [".venv/pyvenv.cfg", ".venv/CACHEDIR.TAG", ".venv/lib/site-packages/dep.py"] {
        parent.put(name, "");
    }
    passes(
        &mut parent,
        "src/pkg/a",
        "test -f .venv/lib/site-packages/dep.py; grep draft \"${PYTHONPATH%%:*}/pkg/a\"",
    )
    .await;
}

#[tokio::test]
async fn generated_files_are_copied_and_build_output_stays_in_the_copy() {
    let mut parent = Parent::committed(&[(".gitignore", "dist\ntarget\nbuild\ndata\n"), ("a", "a\n")]);
    for name in ["dist/gen", "target/CACHEDIR.TAG", "build/CMakeCache.txt"] {
        parent.put(name, "real");
    }
    fs::File::create(parent.path("data")).unwrap().set_len(40 << 20).unwrap();
    let check = "grep real dist/gen; echo new > dist/gen; mkdir target build target/locked; touch target/locked/f; chmod 500 target/locked";
    passes(&mut parent, "a", check).await;
    assert!(parent.get("dist/gen") == "real" && !parent.path("target/locked").exists());

    let failure = parent.draft(&["a"], &["cat data"], &Child::saying([block("x")])).await.unwrap_err();
    assert!(
        failure.message.to_string().contains("ran without these large ignored or unreadable paths: data."),
        "{failure}"
    );
}

#[test]
fn a_link_in_place_of_the_drafts_folder_is_refused() {
    let parent = Parent::committed(&[("precious/a", "")]);
    symlink("precious", parent.path(".tabbit-drafts")).unwrap();
    assert!(parent.prepare(&["a"], &[]).err().unwrap().message.to_string().contains("not a plain folder"));
}

#[tokio::test]
async fn the_copy_is_outside_the_workspace_and_under_no_dot_folder_wherever_tmpdir_points() {
    let mut parent = Parent::committed(&[("a", "a\n"), ("tmp/keep", ""), ("../.hidden/keep", "")]);
    let check = format!("[[ $PWD != */.* && $PWD != {}* ]]", parent.quoted(""));
    for folder in ["tmp", "../.hidden", "missing"] {
        parent.variables = vec![("TMPDIR", parent.path(folder).into())];
        passes(&mut parent, "a", &check).await;
    }
}

#[tokio::test]
async fn a_running_draft_adds_nothing_to_the_workspace_and_its_copy_is_gone_once_cancelled() {
    let (parent, child) = (Parent::committed(&[("a", "a\n"), ("b", "b\n")]), Child::saying([block("good")]));
    let (cancel, note) = (parent.cancel.child_token(), parent.quoted("../copy"));
    let slow = parent
        .prepare(&["a"], &[&format!("pwd > {note}.new; mv {note}.new {note}; exec sleep 600")])
        .unwrap();
    let meanwhile = async {
        while !parent.path("../copy").exists() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
        assert_eq!(parent.git("status --porcelain --ignored"), "");
        parent.draft(&["b"], &["grep -q good b"], &child).await.unwrap();
        let copy = PathBuf::from(parent.get("../copy").trim());
        assert!(copy.join("a").exists(), "another draft's tidying spares it");
        cancel.cancel();
        copy
    };
    let (outcome, copy) = tokio::join!(slow.run(&child, &parent, &parent.progress, &cancel), meanwhile);
    assert_eq!(outcome.unwrap_err().kind, crate::failure::Kind::Cancelled);
    assert!(!copy.parent().unwrap().exists());
}

#[tokio::test]
async fn a_link_that_a_check_leaves_does_not_lead_us_out_of_the_copy() {
    let parent = Parent::committed(&[("src/a", "a\n"), ("../precious/keep", "kept")]);
    let (before, precious) = (contents(&parent.path("../precious")), parent.quoted("../precious"));
    for swap in [
        format!("rm -r src; ln -s {precious} src"),
        format!("cd ..; mv $PWD $PWD.removing; ln -s {precious} $PWD"),
    ] {
        let child = Child::saying([block("good")]);
        parent.draft(&["src/a"], &[&format!("{swap}; false")], &child).await.unwrap_err();
        assert_eq!(contents(&parent.path("../precious")), before);
    }
}

#[tokio::test]
async fn a_repository_in_the_newer_object_format_is_readable() {
    let mut parent = Parent::with(&[("a", "a\n")]);
    for command in ["init -q --object-format=sha256", "add .", "commit -qm first", "gc -q"] {
        parent.git(command);
    }
    passes(&mut parent, "a", "git diff HEAD | grep -x +draft").await;
}
