//! Drafts against real git and a real shell, with a scripted child.

#[cfg(unix)]
mod checked;
#[cfg(unix)]
mod installed;
#[cfg(unix)]
mod landing;
#[cfg(unix)]
mod mirrored;
mod powershell;
#[cfg(unix)]
mod proved;
mod rig;
mod rounds;
mod unchecked;

use rig::{Child, Parent, block};

#[tokio::test]
async fn the_platform_shell_checks_repairs_and_cleans_up() {
    let parent = Parent::committed(&[
        ("a", "old\n"),
        (".gitignore", "node_modules/\n"),
        ("it's ‘[中]’ $x/f", "odd\n"),
    ]);
    parent.put("node_modules/dep/index.js", "installed\n");
    parent.put("node_modules/@scope/dep/index.js", "scoped\n");
    let checks = [
        "git grep -q odd",
        "git hash-object node_modules/dep/index.js node_modules/@scope/dep/index.js",
        "git grep -q good -- a",
    ];
    let child = Child::saying([block("bad"), block("good")]);
    let answer = parent.draft(&["a"], &checks, &child).await.unwrap();
    assert!(answer.text.starts_with("Landed 1 file, checked, in 2 rounds."), "{}", answer.text);
    assert_eq!(
        (parent.get("a"), parent.get("node_modules/dep/index.js")),
        ("good\n".into(), "installed\n".into())
    );
    assert!(!parent.path(".tabbit-drafts").exists());
}
