use async_trait::async_trait;
use parking_lot::Mutex;
use proptest::prelude::*;

use super::*;
use crate::material::Source;
use crate::text::{seeded, units};

/// Gives its replies in order, and the last one for ever.
struct Scripted(Vec<String>, Mutex<Vec<String>>);

#[async_trait]
impl ModelClient for Scripted {
    async fn ask(&self, _: &str, message: String, _: &CancellationToken) -> Result<Answer> {
        let mut asked = self.1.lock();
        let text = self.0[asked.len().min(self.0.len() - 1)].clone();
        asked.push(message);
        Ok(Answer { text, ..Answer::default() })
    }
}

struct Within(usize);

impl Question for Within {
    fn message(&mut self, asked: &Asked) -> Result<String> {
        let words = asked.words();
        let mut view = View::numbered(self.0 - units(&words));
        asked.serve(&mut view);
        Ok(format!("{view}{words}"))
    }

    fn is_answered_by(&self, reply: &str) -> bool {
        reply.starts_with("Done")
    }
}

fn need(entries: &str) -> String {
    format!("```need\n{entries}\n```")
}

/// The outcome, and the messages that were sent.
fn converse(replies: &[String], room: usize) -> (Result<Answer>, Vec<String>) {
    let functions: Vec<_> = (1..=200).map(|n| format!("fn step_{n}() {{\n    work({n});\n}}\n")).collect();
    let texts =
        vec![Source::new("src/big.rs", functions.concat()), Source::new("src/small.rs", "one\ntwo\n")];
    let library = Library { texts, scope: None };
    let model = Scripted(replies.to_vec(), Mutex::default());
    let (mut needs, mut question, cancel) = (Needs::new(3), Within(room), CancellationToken::new());
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let outcome = runtime.block_on(needs.ask(&mut question, &library, &model, "job", &cancel));
    (outcome, model.1.into_inner())
}

fn served(entries: &str) -> String {
    converse(&[need(entries), "Done".into()], 6_000).1.remove(1)
}

#[test]
fn each_request_carries_what_was_asked_and_noted_before() {
    let replies =
        [format!("Not in step 1.\n{}", need("src/small.rs")), need("src/big.rs:4-6"), "Done".into()];
    let (outcome, sent) = converse(&replies, 6_000);
    assert_eq!((outcome.unwrap().text.as_str(), sent.len()), ("Done", 3));
    for part in ["1|one\n2|two", "4|fn step_2() {\n5|    work(2);\n6|}", "Not in step 1.", "1 time left"] {
        assert!(sent[2].contains(part), "{part} is not in {}", sent[2]);
    }
}

#[test]
fn a_broad_search_does_not_push_out_what_was_read_before() {
    let (_, sent) = converse(&[need("src/big.rs:560-590"), need("grep:."), "Done".into()], 4_000);
    assert!(sent[2].contains("590|    work(197);"), "{}", sent[2]);
}

#[test]
fn a_child_that_only_asks_fails_with_what_it_wanted() {
    let (outcome, sent) = converse(&[need("grep:elusive")], 6_000);
    assert!(outcome.unwrap_err().message.to_string().ends_with("it still asked for: grep:elusive."));
    assert_eq!(sent.len(), 4);
    assert!(sent[3].contains("You cannot ask for more"));
}

#[test]
fn an_answer_that_also_asks_is_an_answer() {
    assert_eq!(converse(&[format!("Done\n{}", need("src"))], 6_000).1.len(), 1);
}

#[test]
fn entries_are_served_or_explained() {
    for (entry, expected) in [
        ("src/big.rs", "(outline of 600 lines)\n```\n1|fn step_1() {\n4|fn step_2() {"),
        ("big.rs:-2", "599|    work(200);\n600|}"),
        ("./src/big.rs:300", "290|    work(97);"),
        ("src/big.rs:1-600", "There was no room for src/big.rs from line"),
        ("grep:fn step_7(", "19|fn step_7() {\n20|    work(7);"),
        ("src/big.rs::step_70", "209|    work(70);"),
        ("grep:work", "grep:work matches 200 lines"),
        ("grep:work\n!big.rs", "grep:work matches nothing"),
        ("src/small.rs:9-12", "src/small.rs has only 2 lines"),
        ("src/smal.rs", "The closest name is src/small.rs"),
        ("../src/small.rs", "is not among the files that you may read"),
    ] {
        let message = served(entry);
        assert!(message.contains(expected), "{entry}: {message}");
    }
}

#[test]
fn a_block_is_read_as_models_write_it() {
    for reply in [
        "```need\na.rs:1-2\ngrep:f (x)\n```",
        "Almost.\n**need:**\n- a.rs:1-2\n- grep:f (x)\n\nThanks.",
        "need\n```\na.rs:1-2\ngrep:f (x)\n```",
        "Let me look: ``` Need\r\n- `a.rs:1-2` for the parser\r\n- grep:f (x)  # callers\r\n```\r\nThanks.",
        "  ~~~need\n  1. a.rs (lines 1 to 2)\n\n  # and its callers\n  2. grep:f (x)",
        "```text\nneed:\na.rs: 1-2 - the parser\n```\n````need\na.rs:1-2\ngrep:f (x)```",
    ] {
        assert_eq!(Need::parse(reply).unwrap().entries, ["a.rs:1-2", "grep:f (x)"], "{reply}");
    }
    assert_eq!(Need::parse(&need("a.rs:1, b/*.{c,h}")).unwrap().entries, ["a.rs:1", "b/*.{c,h}"]);
    assert_eq!(Need::parse(&need("a b.rs:1-2, 8-9")).unwrap().entries, ["a b.rs:1-2", "a b.rs:8-9"]);
    for reply in [
        "I need a.rs",
        "Need:\n- a new test in a.rs",
        "````md\n```need\na.rs\n```\n````",
        "```need\n```",
        "Use ```need``` blocks.\na",
    ] {
        assert_eq!(Need::parse(reply), None, "{reply}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn whatever_is_asked_the_request_fits(
        entries in prop::collection::vec(r"(src|big.rs|src/small.rs|grep:|\*|😀|!)(:-?[0-9]{1,3}(-[0-9]{1,3})?|[a-z_(]{0,2})", 1..6),
        room in 700..5_000usize,
    ) {
        let (outcome, sent) = converse(&[need(&entries.join("\n")), "Done".into()], room);
        assert!(outcome.is_ok() && sent.len() == 2 && units(&sent[1]) <= room);
    }
}
