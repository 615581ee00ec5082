use std::ops::Range;

use proptest::prelude::*;

use super::*;
use crate::text::seeded;

fn edit(search: &str, replace: &str) -> Edit {
    let lines = |text: &str| text.split_terminator('\n').map(Into::into).collect();
    Edit { search: lines(search), replace: lines(replace), ..Edit::default() }
}

fn applied(text: &str, edits: &[(&str, &str)]) -> Result<String, Cause> {
    seen(text, 0..usize::MAX, edits)
}

fn seen(text: &str, shown: Range<usize>, edits: &[(&str, &str)]) -> Result<String, Cause> {
    let edits: Vec<_> = edits.iter().map(|(search, replace)| edit(search, replace)).collect();
    apply(text, &edits, &[shown]).map_err(|mut misses| misses.remove(0).cause)
}

fn repaired(original: &str, draft: &str, edits: &[(&str, &str)]) -> Result<String, Cause> {
    let edits: Vec<_> = edits.iter().map(|(search, replace)| edit(search, replace)).collect();
    apply_to_draft(original, draft, &edits, &[]).map_err(|mut misses| misses.remove(0).cause)
}

const CLASS: &str = "class A:\n    def f(self):  \n        say(“hi”)\n\n        return 1\n";

#[test]
fn mangled_quotes_are_recovered_and_quoted_lines_keep_their_bytes() {
    let expected = CLASS.replace("        return 1\n", "        if x:\n            return 2\n");
    for (search, replace) in [
        ("return 1", "if x:\n    return 2"),
        (
            "def f(self):\n    say(“hi”)\n\n    return 1",
            "def f(self):\n    say(“hi”)\n\n    if x:\n        return 2",
        ),
        (
            "        say(\"hi\") \n        return 1 ",
            "        say(\"hi\") \n        if x: \n            return 2 ",
        ),
        (
            "\tdef f(self):\n\t\tsay(“hi”)\n\n\t\treturn 1",
            "\tdef f(self):\n\t\tsay(“hi”)\n\n\t\tif x:\n\t\t\treturn 2",
        ),
        ("say(“hi”)\n\n        return 1", "say(“hi”)\n\n        if x:\n            return 2"),
        ("4|\n5|        return 1", "4|\n5|        if x:\n6|            return 2"),
        ("5: return 1", "if x:\n    return 2"),
        ("  5:         return 1", "        if x:\n            return 2"),
        (
            "class A:\n    ...\n        return 1\n\n",
            "class A:\n    ...\n        if x:\n            return 2\n\n",
        ),
    ] {
        assert_eq!(applied(CLASS, &[(search, replace)]).as_ref(), Ok(&expected), "{search}");
    }
}

#[test]
fn new_lines_take_the_tabs_of_the_file() {
    let text = "func f() {\n\treturn\n}\n";
    assert_eq!(
        applied(text, &[("    return", "    if x {\n        return\n    }")]).unwrap(),
        "func f() {\n\tif x {\n\t\treturn\n\t}\n}\n"
    );
}

#[test]
fn a_part_of_a_line_is_replaced_unless_it_cuts_a_name() {
    assert_eq!(applied("let a = max(1, 2);", &[("max(1, 2)", "3")]).unwrap(), "let a = 3;");
    for text in ["x = 10\n", "self.x = 1\n", "x = 1.5\n"] {
        assert!(matches!(applied(text, &[("x = 1", "x = 2")]), Err(Cause::NotFound { .. })), "{text}");
    }
}

#[test]
fn only_the_shown_lines_settle_repeated_code() {
    let (text, change) = ("a\nsame\nb\nsame\nc\n", [("same", "new")]);
    assert_eq!(applied(text, &change), Err(Cause::Ambiguous));
    assert_eq!(seen(text, 0..0, &change), Err(Cause::Ambiguous));
    assert_eq!(seen(text, 2..5, &change).unwrap(), "a\nsame\nb\nnew\nc\n");
    assert_eq!(seen(text, 0..1, &[("c", "new")]).unwrap(), "a\nsame\nb\nsame\nnew\n");
    assert_eq!(applied(text, &[change[0]; 2]).unwrap(), "a\nnew\nb\nnew\nc\n");
}

#[test]
fn an_exact_match_does_not_beat_one_that_a_habit_explains() {
    let text = "run()\nif x:\n    run()\n";
    assert_eq!(applied(text, &[("run()", "stop()")]), Err(Cause::Ambiguous));
    assert_eq!(seen(text, 1..3, &[("run()", "stop()")]), Err(Cause::Ambiguous));
    assert_eq!(applied(text, &[("    run()", "    stop()")]).unwrap(), "run()\nif x:\n    stop()\n");
}

#[test]
fn line_numbers_settle_repeated_code_only_if_all_are_right() {
    let at = |line, search| Edit { line: Some(line), ..edit(search, "new") };
    let text = "a\nsame\nb\nsame\n";
    assert_eq!(apply(text, &[at(0, "a"), at(3, "same")], &[]).unwrap(), "new\nsame\nb\nnew\n");
    assert!(apply(text, &[at(2, "same")], &[]).is_err());
    assert!(apply(text, &[at(1, "a"), at(3, "same")], &[]).is_err());
}

#[test]
fn indentation_that_could_be_meant_in_two_ways_is_refused() {
    assert_eq!(applied("if x:\n    a()\n", &[("   a()", "   a()\n    b()")]), Err(Cause::Indentation));
    assert_eq!(applied("if x:\n    a()\n", &[("a()", "    b()\n    c()")]), Err(Cause::Indentation));
    assert_eq!(applied("if x:\n    a()\nb()\n", &[("    a()\n    b()", "    c()")]), Err(Cause::Indentation));
}

#[test]
fn edits_may_come_in_any_order_share_context_and_build_on_each_other() {
    assert_eq!(applied("a\nb\n", &[("b", "a"), ("a", "b")]).unwrap(), "b\na\n");
    assert_eq!(applied("a\nb\nc\n", &[("a\nb", "a\nB"), ("b\nc", "b\nC")]).unwrap(), "a\nB\nC\n");
    assert_eq!(applied("a\nb\n", &[("a", "x"), ("x\nb", "x\ny\nb")]).unwrap(), "x\ny\nb\n");
    assert_eq!(applied("a\nb\n", &[("a", "a\nx"), ("a", "a\nx")]).unwrap(), "a\nx\nb\n");
    assert_eq!(applied("a\nb\n", &[("a", "b"), ("b", "c")]), Err(Cause::Ambiguous));
    assert_eq!(applied("a\nb\n", &[("a", "b\na"), ("b", "")]).unwrap(), "b\na\n");
    assert_eq!(applied("a\nb\n", &[("a\nb", "x"), ("b", "y")]), Err(Cause::Overlap));
    assert_eq!(applied("a\nb\n", &[("a", "a\nx"), ("a", "a\ny")]), Err(Cause::Overlap));
}

#[test]
fn a_miss_points_to_the_closest_lines() {
    let text = "fn one() {\n    first();\n}\n\nfn two(x: u8) {\n    second(x);\n}\n";
    for search in ["fn two() {\n    second(x);\n}", "fn two(y: u8) {\n    secund(y);\n}"] {
        assert_eq!(apply(text, &[edit(search, "")], &[]).unwrap_err()[0].places[0], 4..7, "{search}");
    }
    assert_eq!(applied(text, &[("", "more")]), Err(Cause::NothingQuoted));
}

#[test]
fn a_repair_that_quotes_the_original_redoes_only_those_lines() {
    let (original, draft) = ("a\nb\nc\nd\n", "A\nb\nc\nnew\nd\n");
    assert_eq!(repaired(original, draft, &[("A", "x")]).unwrap(), "x\nb\nc\nnew\nd\n");
    assert_eq!(repaired(original, draft, &[("a", "x")]).unwrap(), "x\nb\nc\nnew\nd\n");
    assert_eq!(repaired(original, draft, &[("c\nd", "c\nother\nd")]).unwrap(), "A\nb\nc\nother\nd\n");
    assert_eq!(repaired(original, draft, &[("b", "B"), ("c", "c\nnew")]).unwrap(), "A\nB\nc\nnew\nd\n");
    assert!(repaired("a\nb\nc\n", "x\nc\n", &[("b", "B")]).is_err());
}

#[test]
fn a_repair_does_not_fall_on_the_twin_of_a_line_that_the_draft_changed() {
    assert_eq!(
        repaired("same\na\nsame\n", "wrong\na\nsame\n", &[("same", "right")]),
        Err(Cause::QuotesOriginal)
    );
}

/// Few different lines at few depths, so that twins and near twins are common.
fn code(lines: Range<usize>) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("(    ){0,2}(a\\(\\)|b\\(\\)|return x|\\}|v[0-9] = 1) ?|", lines)
}

/// What models do to an edit that starts at line `first`.
fn perturb(edit: &mut Edit, first: usize, habits: [bool; 4]) {
    let [shifts_left, trims, pads, numbers] = habits;
    let depths = filled(&edit.search).chain(filled(&edit.replace)).map(|line| indent::indent(line).len());
    let margin = depths.min().filter(|_| shifts_left).unwrap_or(0);
    let is_padded = pads && filled(&edit.search).any(|line| !line.ends_with(' '));
    for side in [&mut edit.search, &mut edit.replace] {
        for (line, number) in side.iter_mut().zip(first + 1..) {
            let mut text = line.get(margin..).unwrap_or_default().to_owned();
            if trims {
                text.truncate(text.trim_end().len());
            } else if is_padded && !text.is_empty() {
                text.push(' ');
            }
            *line = if numbers { format!("{number}|{text}") } else { text };
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, ..seeded() })]

    #[test]
    fn a_perturbed_true_edit_gives_the_true_result_or_a_refusal(
        [top, above, removed, below, bottom] in [code(0..12), code(0..3), code(0..3), code(0..3), code(0..12)],
        added in prop::collection::vec("(    ){0,2}new[0-9]", 0..3),
        habits: [bool; 4],
        (seen_above, seen_below) in (0..14usize, 0..14usize),
    ) {
        let text = |middle: &[String]| [&top, &above, middle, &below, &bottom].concat().join("\n") + "\n";
        let mut edit = Edit {
            search: [&above[..], &removed, &below].concat(),
            replace: [&above[..], &added, &below].concat(),
            ..Edit::default()
        };
        prop_assume!(filled(&edit.search).next().is_some() && !text(&added).trim().is_empty());
        let shown = top.len().saturating_sub(seen_above)..top.len() + edit.search.len() + seen_below;
        perturb(&mut edit, top.len(), habits);
        if let Ok(edited) = apply(&text(&removed), &[edit], &[shown]) {
            // With its trailing space gone, an edit cannot say which of two such lines it removes.
            let trimmed = |text: &str| text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
            prop_assert_eq!(trimmed(&edited), trimmed(&text(&added)));
            prop_assert!(habits[1] || habits[2] || edited == text(&added));
        }
    }
}
