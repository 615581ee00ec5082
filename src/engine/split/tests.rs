use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use async_trait::async_trait;
use parking_lot::Mutex;
use proptest::prelude::*;
use tempfile::TempDir;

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
        let size = units(&message);
        let receipt = Receipt { requests: 1, total: size, sent: size, ..Receipt::default() };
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

/// A split of `count` lines whose answers are saved in `folder`.
fn split(count: usize, limit: usize, folder: &TempDir) -> Split {
    let (task, budget) = (lines(count), budget(limit));
    let mut saved = SavedAnswers::new("model".into(), "persona", folder.path());
    saved.store.folder = folder.path().into();
    Split { parts: plan(&task, budget).unwrap(), task, budget, parallel: 4, saved }
}

async fn answer(count: usize, limit: usize, model: &dyn ModelClient) -> Result<Answer> {
    split(count, limit, &TempDir::new().unwrap())
        .run(model, &Progress::default(), &CancellationToken::new())
        .await
}

/// The labels that were asked, without their files.
fn labels<F>(model: &Scripted<F>) -> Vec<String> {
    model.asked.lock().iter().map(|part| part.label.split(" (").next().unwrap().into()).collect()
}

#[test]
fn material_that_fits_is_one_plain_request() {
    let task = lines(5_000);
    assert_eq!(
        plan(&task, Budget::new(None, "")).unwrap(),
        [Part { label: WHOLE.into(), message: task.message() }]
    );
}

#[tokio::test]
async fn a_million_characters_are_read_in_parallel_and_merged_in_rounds() {
    let model = scripted(|label| Some(Ok(format!("<{label}>{}", "x".repeat(4_000)))));
    let answer = answer(MAX_UNITS / 10, 19_000, &model).await.unwrap();

    let asked = model.asked.lock();
    assert!(answer.text.starts_with("<the final merge>"));
    assert_eq!(answer.receipt.notes, ["read in 54 parts"]);
    assert_eq!(Some(answer.receipt.sent), asked.iter().map(|part| units(&part.message)).max());
    assert!(answer.receipt.sent <= budget(19_000).room());
    assert_eq!(answer.receipt.requests, asked.len());
    assert_eq!(answer.receipt.total, asked.iter().map(|part| units(&part.message)).sum::<usize>());
    assert_eq!(model.most_running.load(SeqCst), 4);
    assert_eq!(asked.iter().map(|part| part.message.matches("some code\n").count()).sum::<usize>(), 100_000);
    for (at, part) in asked[..asked.len() - 1].iter().enumerate() {
        let mark = format!("<{}>", part.label);
        assert!(asked[at..].iter().any(|later| later.message.contains(&mark)), "{mark} was dropped");
    }
}

#[tokio::test]
async fn a_failed_split_keeps_its_findings_and_the_same_call_sends_only_what_is_missing() {
    for (failing, gap, missing) in [
        ("part 2 ", "Not read: part 2 of 6 (a.rs:", &["part 2 of 6", FINAL_MERGE][..]),
        (FINAL_MERGE, "the answers are not merged", &[FINAL_MERGE]),
    ] {
        let (folder, cancel) = (TempDir::new().unwrap(), CancellationToken::new());
        let reply = |label: &str| Ok(format!("Found in {}.", &label[..6]));
        let refusal = Failure::new(Kind::NoAnswer, "No.");
        let first = scripted(|label| {
            Some(if label.starts_with(failing) { Err(refusal.clone()) } else { reply(label) })
        });
        let failed =
            split(1_000, 2_000, &folder).run(&first, &Progress::default(), &cancel).await.unwrap_err();
        assert!(
            failed.message.to_string().contains(gap) && failed.partial.contains("Found in part 6."),
            "{failed}"
        );

        let second = scripted(|label| Some(reply(label)));
        let answer = split(1_000, 2_000, &folder).run(&second, &Progress::default(), &cancel).await.unwrap();
        assert_eq!(labels(&second), missing);
        assert_eq!(second.asked.lock().last().unwrap().message.matches("Found in").count(), 6);
        assert_eq!((answer.receipt.requests, folder.path().read_dir().unwrap().count()), (missing.len(), 0));
    }
}

#[tokio::test]
async fn another_model_does_not_get_saved_answers() {
    let (folder, cancel) = (TempDir::new().unwrap(), CancellationToken::new());
    let model = scripted(|label| {
        Some(if label == FINAL_MERGE { Err(Failure::new(Kind::NoAnswer, "")) } else { Ok("x".into()) })
    });
    for name in ["a", "b"] {
        let mut split = split(1_000, 2_000, &folder);
        split.saved.model = name.into();
        split.run(&model, &Progress::default(), &cancel).await.unwrap_err();
    }
    assert_eq!(labels(&model).len(), 14);
}

#[tokio::test]
async fn a_passing_failure_is_tried_again_and_counted() {
    let tries = AtomicUsize::new(0);
    let model = scripted(|label| {
        let fails = label.starts_with("part 2 ") && tries.fetch_add(1, SeqCst) == 0;
        Some(if fails { Err(Failure::new(Kind::Interrupted, "")) } else { Ok("x".into()) })
    });
    assert_eq!(answer(1_000, 2_000, &model).await.unwrap().receipt.requests, 8);
}

#[tokio::test]
async fn spent_quota_stops_the_parts_that_have_not_started() {
    let model = scripted(|_| Some(Err(Failure::new(Kind::QuotaSpent, "Spent."))));
    let failed = answer(5_000, 2_000, &model).await.unwrap_err();
    assert_eq!((failed.kind, labels(&model).len()), (Kind::QuotaSpent, 4));
}

#[tokio::test]
async fn parts_with_nothing_to_say_are_not_merged() {
    let nothings = ["NOTHING RELEVANT", "**Nothing here is relevant.**", "None.", "没有相关内容。"];
    let finding = "Nothing relevant, but see a.rs:7.";
    for with_findings in [0, 1, 2] {
        let model = scripted(|label| {
            let number = label[5..6].parse().unwrap_or(0_usize);
            Some(Ok(if number <= with_findings { finding } else { nothings[number % 4] }.into()))
        });
        let answer = answer(1_000, 2_000, &model).await.unwrap();
        let merged = model.asked.lock().get(6).map(|merge| merge.message.matches("### Answer").count());
        assert_eq!(merged, (with_findings == 2).then_some(2));
        assert_eq!(answer.text == finding, with_findings > 0);
    }
}

#[tokio::test]
async fn cancelling_stops_every_part() {
    let cancel = CancellationToken::new();
    let model = scripted(|label| {
        label.starts_with("part 2 ").then(|| cancel.cancel());
        None
    });
    let failed = split(1_000, 2_000, &TempDir::new().unwrap())
        .run(&model, &Progress::default(), &cancel)
        .await
        .unwrap_err();
    assert_eq!((failed, model.running.load(SeqCst)), (Failure::cancelled(), 0));
}

#[tokio::test]
async fn answers_that_never_shrink_end_in_a_failure() {
    let model = scripted(|_| Some(Ok("word ".repeat(500))));
    let failed = answer(300, 2_000, &model).await.unwrap_err();
    assert!(failed.message.to_string().contains("merging no longer shortens"), "{failed}");
}

#[test]
fn a_prompt_that_fills_the_limit_is_refused() {
    for mut task in [lines(10), Task { prompt: String::new(), material: Material::default() }] {
        task.prompt = "x".repeat(30_000);
        let refusal = plan(&task, budget(19_000)).unwrap_err();
        assert!(
            refusal.message.to_string().contains("30,000") && refusal.help.to_string().contains("`files`"),
            "{refusal}"
        );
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
        let outcome = runtime.block_on(answer(size, limit, &model));
        assert!(outcome.is_ok() || reply * 2 > limit / 8);
        assert!(model.asked.lock().iter().all(|part| budget(limit).size(&part.message) <= limit));
    }
}
