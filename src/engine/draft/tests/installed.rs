//! No check reaches the user's installed packages through the copy.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use super::mirrored::{contents, passes};
use super::rig::{Child, Parent, SANDBOXES, block, put, search_path};

#[tokio::test]
async fn packages_that_are_linked_from_elsewhere_are_copied() {
    let mut parent = Parent::committed(&[("a", "a\n"), (".gitignore", "node_modules\n")]);
    parent.put("../shared/node_modules/dep/index", "installed");
    parent.put("../library/index", "linked");
    symlink("../shared/node_modules", parent.path("node_modules")).unwrap();
    symlink("../../library", parent.path("node_modules/library")).unwrap();
    let real = |parent: &Parent| ["../shared", "../library"].map(|folder| contents(&parent.path(folder)));
    let before = real(&parent);
    let check = "grep installed node_modules/dep/index; grep linked node_modules/library/index
        rm node_modules/*/index";
    passes(&mut parent, "a", check).await;
    assert_eq!(real(&parent), before);
}

#[tokio::test]
async fn many_packages_are_copied_and_are_put_back_after_a_check_removes_them() {
    let parent = Parent::committed(&[("a", "a\n"), (".gitignore", "node_modules\n")]);
    parent.put("node_modules/needed/index", "installed");
    fs::create_dir(parent.path("node_modules/many")).unwrap();
    for number in 0..51_000 {
        File::create(parent.path(&format!("node_modules/many/{number}"))).unwrap();
    }
    let check = "test -f node_modules/many/50999; rm node_modules/needed/index; grep good a";
    parent.draft(&["a"], &[check], &Child::saying([block("good")])).await.unwrap();
    assert_eq!(parent.get("node_modules/needed/index"), "installed");
}

#[test]
fn packages_past_the_limit_are_refused() {
    let parent = Parent::committed(&[("a", "a\n")]);
    parent.put("node_modules/dep/index", "");
    File::create(parent.path("node_modules/dep/weights")).unwrap().set_len(17 << 30).unwrap();
    let refusal = parent.prepare(&["a"], &["cat a"]).err().unwrap();
    assert!(
        refusal.message.to_string().contains("1,000,000 files or 16 GB of installed packages"),
        "{refusal}"
    );
}

/// A real virtual environment with the project's `python` folder installed as editable, and a launcher.
fn install(parent: &Parent, environment: &Path) {
    assert!(
        Command::new("python3")
            .args(["-m", "venv", "--without-pip"])
            .arg(environment)
            .status()
            .unwrap()
            .success()
    );
    let library = fs::read_dir(environment.join("lib")).unwrap().next().unwrap().unwrap().path();
    put(&library.join("site-packages/project.pth"), &format!("{}\n", parent.path("python").display()));
    // Like pip, it writes to the environment that its first line names.
    let launcher = format!(
        "#!{}/bin/python\nimport sys, project\nassert project.VALUE == 2\nopen(sys.prefix + '/installed', 'w')\n",
        environment.display()
    );
    put(&environment.join("bin/launcher"), &launcher);
    assert!(
        Command::new("chmod").arg("+x").arg(environment.join("bin/launcher")).status().unwrap().success()
    );
}

#[tokio::test]
async fn a_python_environment_leads_to_the_copy_however_it_is_entered() {
    for (place, is_active, check) in [
        (".venv", false, ".venv/bin/launcher"),
        (".venv", false, "source .venv/bin/activate && launcher"),
        (".venv", true, "launcher"),
        ("../elsewhere", true, "launcher"),
    ] {
        let mut parent = Parent::with(&[]);
        parent.root.set_file_name("project");
        parent.put(".gitignore", ".venv\n");
        parent.git("init -q");
        let environment = crate::material::without_dots(&parent.path(place));
        install(&parent, &environment);
        if is_active {
            let path = format!("{}/bin:{}", environment.display(), search_path().display());
            parent.variables = vec![("PATH", path.into()), ("VIRTUAL_ENV", environment.clone().into())];
        }
        let before = contents(&environment);
        for sandboxed in SANDBOXES {
            parent.sandboxed = *sandboxed;
            parent.put("python/project.py", "VALUE = 1\n");
            let child = Child::saying(["VALUE = (", "VALUE = 2"].map(block));
            let outcome = parent.draft(&["python/project.py"], &[check], &child).await;
            outcome.unwrap_or_else(|failure| panic!("{place}, {check}, {sandboxed}: {failure}"));
            assert_eq!(parent.get("python/project.py"), "VALUE = 2\n");
            assert_eq!(contents(&environment), before);
        }
    }
}

#[tokio::test]
async fn a_program_that_is_too_large_to_copy_is_still_on_the_path() {
    let mut parent = Parent::committed(&[("a", "a\n"), (".gitignore", "tools\n")]);
    fs::create_dir(parent.path("tools")).unwrap();
    File::create(parent.path("tools/library")).unwrap().set_len(40 << 20).unwrap();
    symlink("/bin/sh", parent.path("tools/compiler")).unwrap();
    let path = format!("{}:{}", parent.path("tools").display(), search_path().display());
    parent.variables = vec![("PATH", path.into())];
    passes(&mut parent, "a", "test ! -e tools; compiler -c true").await;
}
