mod host;

use std::fs;

use futures_util::FutureExt;
use proptest::prelude::*;

use self::host::{CHILDREN, FakeHost, PARENT, Sender, TurnEnd};
use super::ParentFacts;

const HEADLESS: ParentFacts = ParentFacts { is_subagent: false, has_page: false };

#[derive(Clone, Debug)]
enum Event {
    Send(usize, Sender),
    SendInVain(usize),
    BeginTurn { child: usize, claims: usize, is_lost: bool },
    EndTurn(usize, TurnEnd),
    Stall(usize),
    Settle(usize),
    Cancel(prop::sample::Index),
    ParentTurn { is_lost: bool },
    Restart { keeps_inbox: bool },
}

fn event() -> impl Strategy<Value = Event> {
    use TurnEnd::{Answer, DiskFull, GatewayFails, Interrupted, Returned};
    let child = || 0..2_usize;
    let sender = prop::sample::select(vec![Sender::Foreground, Sender::Background, Sender::Dsh]);
    let end =
        prop::sample::select(vec![Answer, Answer, Answer, GatewayFails, Interrupted, DiskFull, Returned]);
    prop_oneof![
        8 => (child(), sender).prop_map(|(child, sender)| Event::Send(child, sender)),
        1 => child().prop_map(Event::SendInVain),
        8 => (child(), 1..4_usize, prop::bool::weighted(0.15))
            .prop_map(|(child, claims, is_lost)| Event::BeginTurn { child, claims, is_lost }),
        8 => (child(), end).prop_map(|(child, end)| Event::EndTurn(child, end)),
        2 => child().prop_map(Event::Stall),
        4 => child().prop_map(Event::Settle),
        3 => any::<prop::sample::Index>().prop_map(Event::Cancel),
        3 => any::<bool>().prop_map(|is_lost| Event::ParentTurn { is_lost }),
        1 => any::<bool>().prop_map(|keeps_inbox| Event::Restart { keeps_inbox }),
    ]
}

/// The messages that a text speaks of.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices("<m").map(|(at, _)| &text[at..=at + text[at..].find('>').unwrap()])
}

fn may_stop(host: &FakeHost, facts: ParentFacts) -> bool {
    host.registry.hold(PARENT, facts).now_or_never().is_some()
}

proptest! {
    #![proptest_config(crate::text::seeded())]

    #[test]
    fn each_message_gets_its_own_outcome_once_and_nobody_waits(events in prop::collection::vec(event(), 1..80)) {
        let (mut host, mut cancelled) = (FakeHost::new(), Vec::new());
        for event in events {
            match event {
                Event::Send(child, sender) => host.send(child, sender),
                Event::SendInVain(child) => host.send_in_vain(child),
                Event::BeginTurn { child, claims, is_lost } => host.begin_turn(child, claims, is_lost),
                Event::EndTurn(child, end) => host.end_turn(child, end),
                Event::Stall(child) => host.stall(child),
                Event::Settle(child) => host.settle(child),
                Event::Cancel(_) if host.sent.is_empty() => {}
                Event::Cancel(index) => {
                    cancelled.push(index.get(&host.sent).text.clone());
                    host.cancel(index.index(host.sent.len()));
                }
                Event::ParentTurn { is_lost } => host.parent_turn(is_lost),
                Event::Restart { keeps_inbox } => host.restart(keeps_inbox),
            }
        }
        host.run_out();

        for sent in host.sent.iter().filter(|sent| sent.sender == Sender::Foreground && !sent.died) {
            let told = match sent.outcome.as_ref().expect("a caller waits for ever") {
                Ok(answer) => answer.text.clone(),
                Err(failure) => failure.to_string(),
            };
            prop_assert!(mentions(&told).all(|message| message == sent.text), "{} was told: {told}", sent.text);
        }
        let unwaited = || host.sent.iter().filter(|sent| sent.sender != Sender::Foreground);
        prop_assert_eq!(host.log.len(), unwaited().count(), "{:#?}", host.log);
        for sent in unwaited().filter(|sent| sent.sender == Sender::Background) {
            let own: Vec<_> = host.log.iter().filter(|notice| notice.id == sent.delegation).collect();
            prop_assert_eq!(own.len(), 1);
            prop_assert!(mentions(&own[0].text).all(|message| message == sent.text), "{}", own[0].text);
        }
        for sent in &host.sent {
            prop_assert!(host.asked.iter().filter(|text| **text == sent.text).count() <= 1, "asked twice");
            let answer = format!("\nRe {}", sent.text);
            let copies = host.log.iter().filter(|notice| notice.text.contains(&answer)).count();
            prop_assert!(copies <= usize::from(sent.sender != Sender::Foreground));
        }
        prop_assert!(host.interrupted.iter().all(|text| cancelled.contains(text)), "another's turn was stopped");

        prop_assert!(may_stop(&host, HEADLESS));
        let state = host.registry.0.lock();
        prop_assert_eq!((state.sending.len(), state.children.len(), state.reports.len()), (0, 0, 0));
        prop_assert_eq!(state.reports.journal.names(), [""; 0]);
    }
}

#[test]
fn without_mishap_every_message_is_answered_in_order() {
    let mut host = FakeHost::new();
    for sender in [Sender::Background, Sender::Dsh, Sender::Foreground] {
        host.send(0, sender);
    }
    host.begin_turn(0, 3, false);
    host.run_out();
    assert_eq!(host.asked, ["<m0>", "<m1>", "<m2>"]);
    assert!(
        host.log[0]
            .text
            .starts_with("Background subagent first (<m0>) finished.\n<answer>\nRe <m0>\n</answer>")
    );
    assert!(host.log[1].text.contains("Re <m1>"));
    assert_eq!(host.sent[2].outcome.take().unwrap().unwrap().text, "Re <m2>");
}

#[test]
fn a_message_behind_an_interrupted_turn_is_answered() {
    let mut host = FakeHost::new();
    host.send(0, Sender::Background);
    host.begin_turn(0, 1, false);
    host.send(0, Sender::Foreground);
    host.end_turn(0, TurnEnd::Interrupted);
    host.run_out();
    assert_eq!(host.sent[1].outcome.take().unwrap().unwrap().text, "Re <m1>");
}

#[test]
fn a_child_that_cannot_be_woken_fails_every_queued_message() {
    let mut host = FakeHost::new();
    host.send(0, Sender::Background);
    host.begin_turn(0, 1, false);
    host.send(0, Sender::Foreground);
    host.send(0, Sender::Foreground);
    host.end_turn(0, TurnEnd::Interrupted);
    host.tell(|registry| registry.wake_failed(CHILDREN[0], "disk full", &["<m1>".into()]));
    host.run_out();
    for sent in &mut host.sent[1..] {
        let told = sent.outcome.take().unwrap().unwrap_err().to_string();
        assert!(told.contains("disk full.") && told.contains("The child never saw it."), "{told}");
    }
    assert_eq!(host.asked, ["<m0>"]);
}

#[test]
fn a_host_that_cannot_log_the_answer_is_named_as_the_cause_and_the_text_is_kept() {
    let mut host = FakeHost::new();
    host.send(0, Sender::Background);
    host.begin_turn(0, 1, false);
    host.end_turn(0, TurnEnd::DiskFull);
    let report = &host.inbox[0].text;
    assert!(report.contains("turn: disk full.") && report.contains("Re <m0>"), "{report}");
}

#[test]
fn a_restart_names_what_was_interrupted_and_keeps_what_was_unread() {
    let mut host = FakeHost::new();
    host.send(0, Sender::Background);
    host.registry.job_started(PARENT, "job-1", "Split");
    host.registry.job_started(PARENT, "job-2", "Draft");
    host.registry.job_ended("job-2", Some("Landed."), None);
    host.restart(false);
    // A new job of the same id is another.
    host.registry.job_started(PARENT, "job-1", "Later");
    host.registry.job_read("job-1");
    host.parent_turn(true);
    host.parent_turn(false);

    let mut headings: Vec<_> = host.log.iter().map(|notice| notice.text.lines().next().unwrap()).collect();
    headings.sort_unstable();
    let expected = [
        "Background subagent first (<m0>) was interrupted by a restart.",
        "Job job-1 (Split) was interrupted by a restart.",
        "Job job-2 (Draft) has finished.",
    ];
    assert_eq!(headings, expected);
    host.restart(false);
    assert_eq!(host.inbox, []);
}

#[test]
fn only_a_main_agent_with_a_page_may_stop_while_work_is_running() {
    let mut host = FakeHost::new();
    host.send(0, Sender::Background);
    let on_page = ParentFacts { has_page: true, ..HEADLESS };
    let all = [HEADLESS, on_page, ParentFacts { is_subagent: true, ..on_page }];
    assert_eq!(all.map(|facts| may_stop(&host, facts)), [false, true, false]);
}

#[test]
fn a_held_turn_goes_on_for_news_but_not_for_a_notice_that_is_withdrawn() {
    let mut host = FakeHost::new();
    host.send(0, Sender::Background);
    host.send(1, Sender::Background);
    host.begin_turn(0, 1, false);
    host.end_turn(0, TurnEnd::Answer);
    let mut held = host.registry.hold(PARENT, HEADLESS).boxed();
    host.settle(0);
    assert_eq!(held.as_mut().now_or_never(), None);
    host.tell(|registry| registry.inserted(PARENT, "from the user", None));
    assert_eq!(held.now_or_never(), Some(()));
}

#[test]
fn a_capped_report_keeps_each_answer_in_its_own_frame() {
    let mut host = FakeHost::new();
    let output = ["a", "b"].map(|model| format!("{model}:\n{}", crate::text::quote(&model.repeat(30_000))));
    host.registry.job_started(PARENT, "job", "Two models");
    host.registry.job_ended("job", Some(&output.join("\n\n")), None);
    host.tell(|registry| registry.stopping(PARENT));
    let report = &host.inbox[0].text;
    assert!(report.contains("a\n</answer>\n[tabbit: ") && report.contains("]\n<answer>\nb"));
}

#[test]
fn a_job_that_the_parent_killed_is_not_reported_after_a_restart() {
    let mut host = FakeHost::new();
    for job in ["killed", "shut down"] {
        host.registry.job_started(PARENT, job, job);
        host.registry.job_ended(job, None, None);
    }
    host.registry.job_read("killed");
    host.tell(|registry| registry.parent_resumed(PARENT, &[]));
    let told: Vec<_> = host.inbox.iter().map(|notice| notice.text.split(" (").next().unwrap()).collect();
    assert_eq!(told, ["Job shut down"]);
}

#[test]
fn a_huge_report_is_capped_and_saved_whole() {
    let (mut host, output) = (FakeHost::new(), format!("start {} end", "中".repeat(1_000_000)));
    host.registry.job_started(PARENT, "job", "Split");
    host.registry.job_ended("job", Some(&output), None);
    host.tell(|registry| registry.stopping(PARENT));
    let report = &host.inbox[0].text;
    assert!(report.len() <= 50_000 && report.contains("\nstart 中") && report.ends_with("中 end"));
    let file = report.split_once("is saved as ").unwrap().1.split_once("]\n").unwrap().0;
    assert_eq!(fs::read_to_string(file).unwrap(), output);
}
