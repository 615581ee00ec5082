use proptest::prelude::*;

use super::*;
use crate::material::Attachment;
use crate::text::seeded;

const A: &str = "one\ntwo\n";
const BLOCK: &str = "<<<<<<< SEARCH\ntwo\n=======\nnew\n>>>>>>> REPLACE";
const EDITED: &str = "one\nnew\n";

fn revise(reply: &str, files: &[(&str, &str)]) -> Result<Revision, Fault> {
    let sample =
        |(name, text): &(&str, &str)| WorkingText::sample(name, Some(*text).filter(|text| !text.is_empty()));
    apply(reply, &files.iter().map(sample).collect::<Vec<_>>())
}

fn texts(reply: &str, files: &[(&str, &str)]) -> Vec<String> {
    revise(reply, files).unwrap_or_else(|fault| panic!("{fault}\n{reply}")).texts
}

fn fault(reply: &str, files: &[(&str, &str)]) -> Fault {
    revise(reply, files).err().unwrap_or_else(|| panic!("accepted: {reply}"))
}

#[test]
fn an_edit_is_read_however_it_is_dressed() {
    for reply in [
        format!("src/a.js\n{BLOCK}"),
        format!("**src/a.js**\n```js\n{BLOCK}\n```"),
        format!("```js\nsrc/a.js\n{BLOCK}\n```\nThen run:\n```sh\nnpm test\n```"),
        format!("```\n// src/a.js\n{BLOCK}\n```"),
        format!("```js title=\"src/a.js\"\n{BLOCK}\n```"),
        format!("### src/a.js:1-2\nThe bug is here.\n```diff\n{BLOCK}\n```"),
        format!("In `a.js`, do this:\r\n{}", BLOCK.replace('\n', "\r\n")),
        format!("1. src\\a.js\n   ```\n   {}\n   ```", BLOCK.replace('\n', "\n   ")),
        format!("src/a.js\n{}", BLOCK.replace("new", "new\n=======")),
        "<<<<< SEARCH src/a.js\ntwo\n=====\nnew\n>>>>>>>>> REPLACE".into(),
        "<<<<<<< SEARCH\n// src/a.js\ntwo\n=======\n// src/a.js\nnew\n>>>>>>> REPLACE".into(),
        "```diff\n--- a/src/a.js\n+++ b/src/a.js\n@@ -40,7 +40,7 @@\n one\n-two\n+new\n```".into(),
        "diff --git a/src/a.js b/src/a.js\nindex 1a..2b\n--- a/src/a.js\n+++ b/src/a.js\n@@ -2 +2 @@\n-two\n+new\n\n- Done.".into(),
        "src/a.js\n```\none\n-two\n+new\n```".into(),
        "*** Begin Patch\n*** Update File: src/a.js\n@@\n one\n-two\n+new\n*** End Patch".into(),
    ] {
        assert_eq!(texts(&reply, &[("b.js", A), ("src/a.js", A)]), [A, EDITED], "{reply}");
    }
}

#[test]
fn an_edit_with_no_path_needs_one_file_that_it_fits() {
    assert_eq!(texts(BLOCK, &[("a.js", "other\n"), ("b.js", A)]), ["other\n", EDITED]);
    assert_eq!(fault(BLOCK, &[("a.js", A), ("b.js", A)]), Fault::NoPath);
    let reply = format!("b.js\n{}\n\n{BLOCK}", BLOCK.replace("two", "one"));
    assert_eq!(texts(&reply, &[("a.js", A), ("b.js", A)]), [A, "new\nnew\n"]);
}

#[test]
fn a_whole_file_is_read_however_it_is_named() {
    for opening in [
        "### src/__b__.py\n```py",
        "**File: `./src/__b__.py`** (new)\n\n```",
        "2. src\\__b__.py:\nIt was rewritten.\n```",
        "And here is `src/__b__.py`.\n```py",
        "```py:src/__b__.py",
        "```py\n# src/__b__.py",
        "```\n### src/__b__.py\n",
    ] {
        let reply = format!("{opening}\nb\n```\n## my notes\n  ~~~\n  a\n   a\n  ~~~");
        assert_eq!(texts(&reply, &[("my notes", ""), ("src/__b__.py", "")]), ["a\n a\n", "b\n"], "{opening}");
    }
    for lead in ["", "Sure.", "### Solution", "This uses `Math.max`:", "It follows src/b.js closely."] {
        assert_eq!(texts(&format!("{lead}\n```js\nx\n```\nDone."), &[("a.js", "")]), ["x\n"], "{lead}");
    }
    assert_eq!(texts("```json\n// a.json\n{}\n```", &[("a.json", "[]\n")]), ["{}\n"]);
    assert_eq!(texts("```js\n// a.js\ny\n```", &[("a.js", "// a.js\nx\n")]), ["// a.js\ny\n"]);
}

#[test]
fn what_is_said_around_a_change_is_kept_as_remarks() {
    for command in ["```sh\nnpm test\n```", "```\nnpm test\n```"] {
        let reply = format!("### a.js\n```js\n{EDITED}```\nIt assumes UTC. Run this on `a.js`:\n{command}");
        let Revision { texts, remarks, .. } = revise(&reply, &[("a.js", A)]).unwrap();
        assert_eq!(
            (texts[0].as_str(), remarks.as_str()),
            (EDITED, "It assumes UTC. Run this on `a.js`:\n`npm test`")
        );
    }
    assert_eq!(texts(&format!("The bug:\n```js\ntwo\n```\n{BLOCK}"), &[("a.js", A)]), [EDITED]);
}

#[test]
fn files_may_hold_fences_rules_conflicts_and_blocks() {
    let block = |search: &str, replace: &str| {
        format!("```\n<<<<<<< SEARCH\n{search}=======\n{replace}>>>>>>> REPLACE\n```")
    };
    for (before, after) in [
        ("```\nrun\n```\n", "```sh\nrun\n```\n"),
        ("Heading\n=======\n", "Another\n=======\n"),
        ("<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n", "both\n"),
        (&format!("{BLOCK}\n"), &format!("{BLOCK}\nmore\n")),
    ] {
        assert_eq!(
            texts(&block(before, after), &[("a.md", &format!("top\n{before}end\n"))]),
            [format!("top\n{after}end\n")]
        );
    }
    let text = "# Use\n```sh\nrun\n```\n  ```\n  indented\n  ```\n- one\n+ two\n";
    assert_eq!(texts(&format!("```md\n{text}```"), &[("a.md", "")]), [text]);
}

#[test]
fn a_diff_may_lack_the_space_before_its_unchanged_lines() {
    let reply = "```diff\n@@\n    one\n+        new\n    two\n```";
    assert_eq!(texts(reply, &[("a", "    one\n    two\n")]), ["    one\n        new\n    two\n"]);
}

#[test]
fn a_diff_may_create_a_file_and_change_its_last_newline() {
    assert_eq!(texts("--- /dev/null\n+++ b/a\n@@ -0,0 +1,2 @@\n+one\n+two\n", &[("a", "")]), [A]);
    assert_eq!(texts("@@ -2 +2 @@\n-two\n\\ No newline at end of file\n+two\n", &[("a", "one\ntwo")]), [A]);
    assert_eq!(texts(BLOCK, &[("a", "one\ntwo")]), ["one\nnew"]);
}

#[test]
fn a_reply_that_is_not_plainly_a_change_is_refused() {
    let unknown = |name: &str| Fault::UnknownFile(name.into());
    for (reply, expected) in [
        ("I cannot.", Fault::NoChange),
        ("I need the test output. Run:\n```sh\nnpm test\n```", Fault::NoChange),
        ("```json\n{\"error\": \"quota\"}\n```", Fault::NoChange),
        ("```js\nhalf", Fault::Unfinished),
        ("```\nx\n```\nor\n```\ny\n```", Fault::TwoTexts),
        ("### a.js\n```\nx\n```\ninner\n```\ny\n```", Fault::NoPath),
        ("### ../b.txt\n```\nx\n```", unknown("../b.txt")),
        ("File: LICENSE\n```\nx\n```", unknown("LICENSE")),
        ("Save this as `b.js`:\n```js\nx\n```", unknown("b.js")),
        ("```js\n// b.js\nx\n```", unknown("b.js")),
        (&format!("test/a.js\n{BLOCK}"), unknown("test/a.js")),
        (&format!("{BLOCK}\n<<<<<<< SEARCH\none\n=======\nhalf"), Fault::BrokenBlock),
        (&BLOCK.replace("new", "new\n=======\nnewer"), Fault::BrokenBlock),
        ("--- a/a.js\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-one\n-two", Fault::DeletesFile),
        ("@@ -1,2 +1,2 @@\n-one\n+new\ntwo\n+more", Fault::BrokenDiff),
    ] {
        assert_eq!(fault(reply, &[("a.js", A)]), expected, "{reply}");
    }
}

#[test]
fn a_list_of_whole_files_must_account_for_every_target() {
    let (reply, files) = ("### a.js\n```\nx\n```", [("a.js", A), ("b.js", A)]);
    assert_eq!(fault(reply, &files), Fault::Omits("b.js".into()));
    assert_eq!(texts(&format!("{reply}\nb.js needs no change."), &files), ["x\n", A]);
    assert_eq!(
        fault(&format!("a.js\n{BLOCK}"), &[("a.js", A), ("new.js", "")]),
        Fault::Omits("new.js".into())
    );
}

#[test]
fn a_file_that_was_shown_in_part_cannot_be_given_whole() {
    let target = WorkingText { shown: Vec::new(), ..WorkingText::sample("a.js", Some(A)) };
    assert_eq!(apply("```\none\nnew\n```", &[target]).err(), Some(Fault::NotShownWhole("a.js".into())));
}

#[test]
fn a_large_deletion_needs_quoting_or_a_line_that_counts_it() {
    let gone = "second(call)\nthird(call)\nfourth(call)\n";
    let original = format!("first(call)\n{gone}");
    let files = [("a.js", original.as_str())];
    let short = "```\nfirst(call)\n```";
    assert!(fault(short, &files).advice().unwrap().ends_with(": DELETE 3 LINES OF a.js"));
    assert!(revise(&format!("{short}\nDELETE 2 LINES OF a.js"), &files).is_err());
    assert_eq!(texts(&format!("{short}\n**DELETE 3 LINES OF a.js**"), &files), ["first(call)\n"]);
    let both = [files[0], ("b.js", files[0].1)];
    let reply = format!("### a.js\n{short}\n### b.js\n{short}\nDELETE 3 LINES OF a.js");
    assert_eq!(fault(&reply, &both).advice().unwrap().matches("DELETE").count(), 2);
    assert_eq!(revise(&format!("{reply}\nDELETE 3 LINES OF b.js"), &both).unwrap().remarks, "");
    let quoting = |replace: &str| format!("<<<<<<< SEARCH\n{gone}=======\n{replace}>>>>>>> REPLACE");
    assert_eq!(texts(&quoting(""), &files), ["first(call)\n"]);
    assert!(matches!(fault(&quoting("// as before\n"), &files), Fault::Losses(_)));
    assert!(revise("```\nfirst(call)\n// ...\n```\nDELETE 3 LINES OF a.js", &files).is_err());
}

/// Lines that steer the parser, and some that only fill.
const FUZZ_LINES: [&str; 36] = [
    "```",
    "```js",
    "```diff",
    "````",
    "  ```",
    "~~~",
    "```sh",
    "<<<<<<< SEARCH",
    "  <<<< SEARCH a.js",
    "=======",
    "===",
    ">>>>>>> REPLACE",
    "--- a/a.js",
    "+++ b/a.js",
    "+++ b/b.md",
    "@@",
    "@@ -1,2 +1,2 @@",
    "@@ -0,0 +1 @@",
    "diff --git a b",
    "*** Update File: b.md",
    "\\ No newline",
    "a.js",
    "### b.md",
    "// a.js",
    "one",
    "  two",
    "\tone",
    "-one",
    "+new",
    " one",
    "1|one",
    "...",
    "",
    " ",
    "Run:",
    "中\u{A0}é",
];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn files_framed_as_they_were_shown_are_read_back(files in ["x\n([z `~#]{0,6}\n){0,8}", "y\n(```z?\n|### a\n){0,5}"]) {
        let reply = Attachment::whole("a", &files[0]).framed() + &Attachment::whole("b", &files[1]).framed();
        assert_eq!(texts(&reply, &[("a", ""), ("b", "")]), files);
    }

    #[test]
    fn a_reply_cut_anywhere_is_refused(text in "[z中 \n]{1,20}", cut in 0..60usize) {
        let reply = Attachment::whole("a", &text).framed() + &Attachment::whole("b", &text).framed();
        let start: String = reply.chars().take(cut.min(reply.chars().count() - 1)).collect();
        assert!(revise(&start, &[("a", ""), ("b", "")]).is_err());
    }

    /// For a long run, set `PROPTEST_CASES`.
    #[test]
    fn no_reply_panics_or_makes_up_a_line(
        [reply, original, draft] in [24, 8, 8].map(|most| prop::collection::vec(prop::sample::select(&FUZZ_LINES[..]), 0..most)),
        block in "(<<<<<<< SEARCH\n([ \t]{0,2}(one|two|1:|é|\\.\\.\\.)? ?\n){0,3}=======\n([ \t]{0,3}(one|new|\\.\\.\\.)?\n){0,3}>>>>>>> REPLACE\n){0,3}",
        has_draft: bool,
        has_two: bool,
    ) {
        let reply = block + &reply.join("\n");
        let mut targets = vec![WorkingText::sample("a.js", Some(&original.join("\n")))];
        targets[0].draft = has_draft.then(|| draft.join("\n"));
        targets.extend(has_two.then(|| WorkingText::sample("b.md", Some(A))));
        match apply(&reply, &targets) {
            Ok(revision) => {
                let known = format!("{reply}\n{}\n{}", original.join("\n"), draft.join("\n"));
                let mut words = revision.texts[0].split(|c: char| !c.is_alphabetic());
                prop_assert!(words.all(|word| known.contains(word)), "{:?}", revision.texts);
            }
            Err(fault) => prop_assert!(fault.to_string().len() < 1_000 && fault.places().len() <= 12),
        }
    }
}
