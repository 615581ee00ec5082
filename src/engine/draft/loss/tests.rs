use super::*;

const REMARKS: [&str; 15] = [
    "REST_UNCHANGED",
    "// ...",
    "// same as before",
    "// ... 省略 ...",
    "/* Rest des Codes bleibt unverändert */",
    "# остальной код без изменений",
    "<!-- snip -->",
    "-- 나머지 동일",
    "; etc.",
    "…",
    "...",
    "(unchanged)",
    "[the other functions stay as they are]",
    "The rest is identical.",
    "其余代码保持不变",
];

fn function(name: &str) -> String {
    format!("function {name}(input) {{\n  const {name}Value = check(input)\n  return {name}Value * 2\n}}\n\n")
}

fn file(names: &[&str]) -> String {
    names.iter().map(|name| function(name)).collect()
}

fn passes(old: &str, new: &str) -> bool {
    [Made::Whole, Made::ByEdits].iter().all(|made| of(old, new, *made).is_none())
}

fn is_abridged(old: &str, new: &str) -> bool {
    [Made::Whole, Made::ByEdits].iter().all(|made| matches!(of(old, new, *made), Some(Loss::Abridged { .. })))
}

const NAMES: [&str; 6] = ["parse", "render", "measure", "store", "fetch", "close"];

#[test]
fn a_remark_in_place_of_code_is_a_loss_in_any_language_and_anywhere() {
    for remark in REMARKS {
        for names in [&NAMES[..2], &NAMES] {
            for name in names {
                let new =
                    file(names).replace(&function(name), &format!("{remark}\n\n")).replace("* 2", "* 3");
                assert!(is_abridged(&file(names), &new), "{new}");
            }
        }
    }
}

#[test]
fn a_remark_beside_code_is_a_loss_too() {
    let old = file(&NAMES);
    for stub in [
        "function store(input) { /* unchanged */ }\n",
        "function store(input) { ... }\n",
        "function store(input) {\n  // as before\n}\n",
        "function added(list) {\n  list.sort()\n  list.reverse()\n  emit(list)\n}\n\n// no change below\n\n",
    ] {
        assert!(is_abridged(&old, &old.replace(&function("store"), stub)), "{stub}");
    }
    assert!(is_abridged("", "start()\n// ... existing code ...\n"));
}

#[test]
fn ordinary_changes_are_no_loss() {
    let old = file(&NAMES);
    let store = function("store");
    let commented_out: String = store.lines().flat_map(|line| ["// ", line, "\n"]).collect();
    for replacement in [
        "",
        &commented_out,
        "// Storing moved to the server, which validates its input and doubles it by itself.\n",
        "// Sort first, so that duplicates are neighbours.\nconst store = (list) => dedupe(sort(list))\n",
        "function store(...inputs) {\n  return [...inputs].map(check)\n}\n",
    ] {
        assert!(passes(&old, &old.replace(&store, replacement)), "{replacement}");
    }
    assert!(passes(&old, &(old.replace(&store, "// Moved to the end.\n") + &store)));
    assert!(passes(&old, &old.replace("\n ", "").replace(" = ", "=")));
    assert!(passes("old\n", "new\n") && passes("// TODO\n", &old) && passes("", &old));
}

#[test]
fn a_fragment_or_another_text_is_a_loss_unless_it_was_quoted() {
    for old in [file(&NAMES), file(&NAMES[..2])] {
        for new in
            ["", "npm test\n", r#"{"error": {"message": "The rate limit was reached"}}"#, &function("parse")]
        {
            assert!(matches!(of(&old, new, Made::Whole), Some(Loss::Dropped { .. })), "{new}");
            assert_eq!(of(&old, new, Made::ByEdits), None);
        }
    }
    assert!(of(&function("parse"), "npm test\n", Made::Whole).is_some());
    assert_eq!(of(&file(&NAMES), &file(&NAMES[1..5]), Made::Whole), Some(Loss::Dropped { lines: 6, of: 30 }));
}

#[test]
fn a_check_may_format_a_draft_but_not_empty_or_revert_it() {
    let original = file(&NAMES);
    let draft = original.replace("storeValue * 2", "clamp(storeValue)");
    assert_eq!(of_rewrite(&original, &draft, &draft.replace(")\n", ");\n").replace("  ", "\t")), None);
    assert!(matches!(of_rewrite(&original, &draft, ""), Some(Loss::Dropped { .. })));
    let committed = original.replace("check", "verify");
    assert_eq!(of_rewrite(&original, &draft, &committed), Some(Loss::Undone));
    assert_eq!(of_rewrite("a < b", "a <= b", "a < b"), Some(Loss::Undone));
}
