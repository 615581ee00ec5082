use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use async_trait::async_trait;
use parking_lot::Mutex;
use proptest::prelude::*;

use super::*;
use crate::engine::answer::Receipt;
use crate::material::{MAX_UNITS, Material};
use crate::text::seeded;

/// Replies by label. With no reply it waits to be cancelled.
struct Scripted<F> {
    reply: F,
    asked: Mutex<Vec<Part>>,
    running: AtomicUsize,
    most_running: AtomicUsize,
}

fn scripted<F: Fn(&str) -> Option<Result<String>>>(reply: F) -> Scripted<F> {
    Scripted { reply, asked: Mutex::default(), running: 0.into(), most_running: 0.into() }
}

#[async_trait]
impl<F: Fn(&str) -> Option<Result<String>> + Send + Sync> ModelClient for Scripted<F> {
    async fn ask(&self, label: &str, message: String, cancel: &CancellationToken) -> Result<Answer> {
        let receipt = Receipt { sent: units(&message), ..Receipt::default() };
        self.asked.lock().push(Part { label: label.into(), message });
        self.most_running.fetch_max(self.running.fetch_add(1, SeqCst) + 1, SeqCst);
        let reply = (self.reply)(label);
        if reply.is_none() {
            cancel.cancelled().await;
        }
        tokio::task::yield_now().await;
        self.running.fetch_sub(1, SeqCst);
        Ok(Answer { text: reply.unwrap_or(Err(Failure::cancelled()))?, receipt, child: String::new() })
    }
}

fn task(text: String) -> Task {
    let mut material = Material::default();
    material.attach_text("a.rs".into(), text).unwrap();
    Task { prompt: "Find bugs.".into(), material }
}

fn lines(count: usize) -> Task {
    task("some code\n".repeat(count))
}

fn budget(limit: usize) -> Budget {
    Budget::new(Some(limit), "persona")
}

#[tokio::test]
async fn material_that_fits_is_one_plain_request() {
    let model = scripted(|_| Some(Ok("fine".into())));
    let task = lines(5_000);
    let answer = answer(&task, Budget::new(None, ""), 4, &model, &CancellationToken::new()).await.unwrap();
    assert_eq!((answer.text.as_str(), answer.receipt.notes.len()), ("fine", 0));
    assert_eq!(*model.asked.lock(), [Part { label: "the whole task".into(), message: task.message() }]);
}

#[tokio::test]
async fn a_million_characters_are_read_in_parallel_and_merged_in_rounds() {
    let model = scripted(|label| Some(Ok(format!("<{label}>{}", "x".repeat(4_000)))));
    let (task, budget) = (lines(MAX_UNITS / 10), budget(19_000));
    let answer = answer(&task, budget, 4, &model, &CancellationToken::new()).await.unwrap();

    let asked = model.asked.lock();
    assert!(answer.text.starts_with("<the final merge>"));
    assert_eq!(answer.receipt.notes, ["read in 54 parts"]);
    assert_eq!(Some(answer.receipt.sent), asked.iter().map(|part| units(&part.message)).max());
    assert!(answer.receipt.sent <= budget.room());
    assert_eq!(model.most_running.load(SeqCst), 4);
    assert_eq!(asked.iter().map(|part| part.message.matches("some code\n").count()).sum::<usize>(), 100_000);
    for (at, part) in asked[..asked.len() - 1].iter().enumerate() {
        let mark = format!("<{}>", part.label);
        assert!(asked[at..].iter().any(|later| later.message.contains(&mark)), "{mark} was dropped");
    }
}

#[tokio::test]
async fn a_failed_part_is_named_once_the_others_have_stopped() {
    let failure = Failure::new(Kind::NoAnswer, "Overloaded.");
    let model = scripted(|label| label.starts_with("part 2 ").then(|| Err(failure.clone())));
    let failed =
        answer(&lines(1_000), budget(2_000), 3, &model, &CancellationToken::new()).await.unwrap_err();
    let asked = model.asked.lock();
    assert_eq!(failed.message, format!("The request for {} failed. Overloaded.", asked[1].label));
    assert_eq!((asked.len(), model.running.load(SeqCst)), (3, 0));
}

#[tokio::test]
async fn cancelling_stops_every_part() {
    let cancel = CancellationToken::new();
    let model = scripted(|label| {
        label.starts_with("part 2 ").then(|| cancel.cancel());
        None
    });
    let failed = answer(&lines(1_000), budget(2_000), 2, &model, &cancel).await.unwrap_err();
    assert_eq!((failed, model.running.load(SeqCst)), (Failure::cancelled(), 0));
}

#[tokio::test]
async fn answers_that_never_shrink_end_in_a_failure() {
    let model = scripted(|_| Some(Ok("word ".repeat(500))));
    let failed = answer(&lines(300), budget(2_000), 4, &model, &CancellationToken::new()).await.unwrap_err();
    assert!(failed.message.contains("merging no longer shortens"), "{failed}");
}

#[test]
fn a_prompt_that_fills_the_limit_is_refused() {
    for mut task in [lines(10), Task { prompt: String::new(), material: Material::default() }] {
        task.prompt = "x".repeat(30_000);
        let refusal = plan(&task, budget(19_000)).unwrap_err();
        assert!(refusal.message.contains("30,000") && refusal.help.contains("`files`"), "{refusal}");
    }
}

#[test]
fn code_is_cut_between_functions() {
    let function = "fn f() {\n    one();\n\n    two();\n}\n\n";
    let parts = plan(&task(function.repeat(200)), budget(2_000)).unwrap();
    assert!(parts.len() > 3 && parts[0].label.contains("(a.rs:1-"));
    assert!(
        parts.iter().all(|part| part.message.contains("```\nfn f() {") && part.message.ends_with("}\n\n```"))
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn packing_keeps_every_character_with_its_line_number(
        texts in prop::collection::vec("([a 中😀`]{0,30}\r?\n{0,2}|`{0,200}|x{0,300}){0,12}", 1..5),
        first_line in prop::option::of(1..2_000usize),
        room in 80..400usize,
        numbered: bool,
    ) {
        let name = |(at, text): (usize, String)| Attachment { name: at.to_string(), first_line, text, numbered };
        let files: Vec<_> = texts.into_iter().enumerate().map(name).collect();
        let groups = pack::pack(&files, room).unwrap();
        assert!(groups.iter().all(|group| group.iter().map(|piece| units(&piece.framed())).sum::<usize>() <= room));
        for file in &files {
            let mut joined = String::new();
            for piece in groups.iter().flatten().filter(|piece| piece.name == file.name) {
                assert_eq!(piece.first_line.unwrap_or(1), first_line.unwrap_or(1) + joined.matches('\n').count());
                joined += &piece.text;
            }
            assert_eq!(joined, file.text);
        }
    }

    #[test]
    fn no_request_is_over_the_limit(size in 0..600usize, reply in 1..1_500usize, limit in 600..3_000usize) {
        let model = scripted(|_| Some(Ok("😀".repeat(reply))));
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let outcome = runtime.block_on(answer(&lines(size), budget(limit), 3, &model, &CancellationToken::new()));
        assert!(outcome.is_ok() || reply * 2 > limit / 8);
        assert!(model.asked.lock().iter().all(|part| budget(limit).size(&part.message) <= limit));
    }
}
