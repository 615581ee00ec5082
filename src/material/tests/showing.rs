//! Outlines, views and citations.

use proptest::prelude::*;

use super::*;
use crate::text::{seeded, units};

fn outlined(name: &str, text: &str) -> Vec<String> {
    let source = Source::new(name, text);
    let entry = |heading: &outline::Heading| format!("{} {}", heading.block, heading.name(&source));
    source.headings().iter().map(entry).collect()
}

#[test]
fn an_outline_has_the_definitions_of_any_language() {
    let python = "import os\nclass A(B):\n    \"\"\"Usage:\n  def no(): x\n    \"\"\"\n    @cached\n    def f(\n        self,\n    ):\n        if x:\n            y = g(\n                1)\n";
    assert_eq!(outlined("a.py", python), ["2-12 A", "7-12 f"]);
    let rust =
        "impl A {\n\t/// fn no()\n\tpub(crate) async fn f() {\n\t\tfor x in y {\n\t\t\tz();\n\t\t}\n\t}\n}\n";
    assert_eq!(outlined("a.rs", rust), ["1-8 A", "3-7 f"]);
    assert_eq!(outlined("a.c", "static int f(void)\n{\n  return 1;\n}\n"), ["1-4 int f"]);
    assert_eq!(outlined("a.go", "func (s *S) Run() {\n\tx()\n}\n"), ["1-3 Run"]);
    assert_eq!(outlined("a.js", "export const f = () => {\r\n  x();\r\n};\r\n"), ["1-3 f"]);
    assert_eq!(outlined("a.rb", "module M\n  def f\n    x\n  end\nend\n"), ["1-5 M", "2-4 f"]);
    assert_eq!(outlined("a.md", "# 一\n```\n# no\n```\n## Two\ntext\n"), ["1-6 # 一", "5-6 ## Two"]);
}

#[test]
fn an_outline_that_does_not_fit_keeps_the_outer_definitions() {
    let class = |n| format!("class C{n}:\n") + &"    def method(self, argument):\n        pass\n".repeat(20);
    let mut view = View::numbered(400);
    view.outline(&Source::new("a.py", (1..=20).map(class).collect::<String>()), usize::MAX);
    let shown = view.to_string();
    assert!(
        shown.contains("a.py (partial outline of 820 lines)") && shown.contains("\n780|C20\n"),
        "{shown}"
    );
}

#[test]
fn excerpts_are_the_passages_that_the_prompt_points_to() {
    let function = |name: &str| format!("function {name}() {{\n{}}}\n", "  step();\n".repeat(8));
    let source = Source::new("a.js", ["open", "parseHeader", "close", "send"].map(function).concat());
    for (prompt, first) in
        [("Parsing headers is slow", 11), ("为什么close会失败？", 21), ("at a.js:35:2", 31)]
    {
        let mut view = View::plain(usize::MAX);
        view.excerpts(&Query::new(prompt), std::slice::from_ref(&source), 150);
        assert_eq!(view.lines_of("a.js"), [Lines { first, last: first + 9 }], "{prompt}");
    }
}

#[test]
fn a_citation_is_flagged_unless_the_child_could_know_the_line() {
    let mut view = View::numbered(9_999);
    let source = Source::new("src/a.rs", "fn f() {\n  x\n}\n".repeat(20));
    view.show(&source, Lines { first: 2, last: 6 });
    view.outline(&source, 999);
    let diff = "--- a/lib/d.js\n+++ b/lib/d.js\n@@ -10,3 +40,5 @@\n";
    let message = format!(
        "File \"/app/t.py\", line 7{view}{}{}",
        Attachment::whole("b c.txt", "1\n2\n").framed(),
        Attachment::whole("git diff", diff).framed()
    );
    let known = "src/a.rs:2, `a.rs:6-9`, ./src/a.rs:58, t.py:7, b c.txt:2, lib/d.js:44, d.js:11";
    let other = "http://x.org/a.js:80 localhost:3000 example.com:443 127.0.0.1:80 at 12:30";
    assert_eq!(unshown_citations(&format!("{known} {other}"), &[&message]), [""; 0]);
    let wrong = ["src/a.rs:59", "lib/a.rs:2", "t.py:8", "lib/d.js:45", "new.go:1"];
    assert_eq!(unshown_citations(&format!("见{0}，以及{0}", wrong.join("、")), &[&message]), wrong);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_view_takes_exactly_the_room_that_it_counts(
        text in "( {0,4}(def |fn |# |\"\"\")?[a😀`{(:]{0,12}\r?\n){0,40}x?",
        steps in prop::collection::vec((0..4, 1..45usize, 0..45usize), 0..12),
        room in 0..900usize,
    ) {
        let (source, mut view) = (Source::new("a", text), View::numbered(room));
        for (step, first, more) in steps {
            let lines = Lines { first, last: first + more };
            match step {
                0 => _ = view.outline(&source, 20 * more),
                1 => _ = view.show_start(&source, lines),
                2 => view.excerpts(&Query::new("def aa"), std::slice::from_ref(&source), 20 * more),
                _ => {
                    let is_shown = view.show(&source, lines);
                    let covers = |lines| view.lines_of("a").iter().any(|shown| shown.covers(lines));
                    assert!(source.clamp(lines).is_none_or(|lines| covers(lines) == is_shown));
                }
            }
            assert_eq!(units(&view.to_string()) + view.left(), room);
        }
    }

    #[test]
    fn frames_are_found_again_whatever_they_hold(texts in prop::collection::vec("(\n|`{3,5}|### a|x){0,12}", 0..4)) {
        let framed: Vec<_> = texts.iter().map(|text| Attachment::whole("a", text).framed()).collect();
        let message = format!("Look.{}\n\nThanks.", framed.concat());
        assert_eq!(frames(&message).into_iter().map(|frame| &message[frame.span]).collect::<Vec<_>>(), framed);
    }
}
