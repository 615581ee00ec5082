use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use super::*;

#[derive(Debug, Default, PartialEq)]
struct Heard {
    reasoning: String,
    text: String,
    /// Empty for a whole answer.
    fault: String,
}

fn read<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Heard {
    let mut heard = Heard::default();
    let mut on_delta = |delta: Delta<'_>| match delta {
        Delta::Reasoning(more) => heard.reasoning.push_str(more),
        Delta::Text(more) => heard.text.push_str(more),
        Delta::Restart => heard.text.clear(),
        Delta::Queued | Delta::Sent => unreachable!(),
    };
    let mut reply = Reply::new(&mut on_delta);
    let outcome =
        pieces.into_iter().try_for_each(|piece| reply.feed(piece).map(drop)).and_then(|()| reply.end(None));
    let completion = reply.into_completion();
    assert_eq!(completion.text, heard.text);
    Heard { fault: outcome.err().map(|fault| format!("{fault:?}")).unwrap_or_default(), ..heard }
}

fn read_whole(body: &str) -> Heard {
    read([body.as_bytes()])
}

fn split<'a, T>(whole: &'a [T], cuts: &[Index]) -> Vec<&'a [T]> {
    let mut cuts: Vec<_> =
        cuts.iter().map(|cut| cut.index(whole.len() + 1)).chain([0, whole.len()]).collect();
    cuts.sort_unstable();
    cuts.windows(2).map(|pair| &whole[pair[0]..pair[1]]).collect()
}

fn frame(text: &str) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "delta": { "content": text } }] }))
}

/// As a JavaScript gateway sends a string that it cut by UTF-16 units.
fn escaped_frame(units: &[u16], line_end: &str) -> String {
    let mut text = String::new();
    for unit in units {
        write!(text, "\\u{unit:04x}").unwrap();
    }
    format!(r#"data: {{"choices":[{{"delta":{{"content":"{text}"}}}}]}}{line_end}"#)
}

const STOP: &str = "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\n";
const DONE: &str = "data: [DONE]\n\n";

fn cuts() -> impl Strategy<Value = Vec<Index>> {
    prop::collection::vec(any::<Index>(), 0..24)
}

/// Scraps of every dialect among raw bytes, so that chance reaches past the framing.
fn debris() -> impl Strategy<Value = Vec<u8>> {
    let scraps = [
        "data: ",
        "event: error",
        "error: ",
        "\n",
        "\r",
        "\n\n",
        "{",
        "}",
        "\"",
        "\\ud83d",
        "\\ude00",
        "<think>",
        "</think>",
        "data: {\"choices\":[{\"delta\":{\"content\":\"",
        "\"}}]}\n",
        STOP,
        DONE,
    ];
    let scrap = select(scraps.map(|scrap| scrap.as_bytes().to_vec()).to_vec());
    let piece = prop_oneof![4 => scrap, 1 => prop::collection::vec(any::<u8>(), 0..6)];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::text::seeded())]

    #[test]
    fn text_and_reasoning_are_exact_however_they_are_split(
        reasoning in prop::option::of("([a-z\n](\\PC|😀|</thin|`</think>` |\n){0,20}[^`])?"),
        text in "[a-z😀中](\\PC|😀|<think>|`</think>`|\r|\n| ){0,30}",
        line_end in select(&["\n", "\n\n", "\r\n\r\n", "\r\r"][..]),
        frame_cuts in cuts(),
        byte_cuts in cuts(),
    ) {
        let thought = reasoning.as_ref().map(|thought| format!("\n<think>{thought}</think>\n\n"));
        let units: Vec<_> = (thought.unwrap_or_default() + &text).encode_utf16().collect();
        let frames = split(&units, &frame_cuts).into_iter().map(|units| escaped_frame(units, line_end));
        let body = frames.collect::<String>() + DONE;
        let expected = Heard { reasoning: reasoning.unwrap_or_default(), text, fault: String::new() };
        assert_eq!(read(split(body.as_bytes(), &byte_cuts)), expected);
    }

    #[test]
    fn a_character_whose_bytes_fall_in_two_frames_is_mended(text in "[中😀é한a]{1,12}", cuts in cuts()) {
        let frames = split(text.as_bytes(), &cuts).into_iter();
        let pieces = frames.flat_map(|bytes| [br#"data: {"choices":[{"delta":{"content":""#, bytes, b"\"}}]}\n\n"]);
        assert_eq!(read(pieces.chain([DONE.as_bytes()])).text, text);
    }

    #[test]
    fn any_bytes_read_the_same_however_they_are_split(body in debris(), cuts in cuts()) {
        assert_eq!(read(split(&body, &cuts)), read([body.as_slice()]));
    }

    #[test]
    fn the_mender_agrees_with_the_standard_library_on_broken_text(units in prop::collection::vec(select(&[0x61_u16, 0x4E2D, 0xD83D, 0xDE00][..]), 0..12), cuts in cuts()) {
        let frames = split(&units, &cuts).into_iter().map(|units| escaped_frame(units, "\n\n"));
        assert_eq!(read_whole(&(frames.collect::<String>() + DONE)).text, String::from_utf16_lossy(&units));
    }
}

#[test]
fn a_stream_cut_anywhere_before_its_end_is_no_answer() {
    let body = [&frame("One 中"), &frame(" two"), STOP.trim_end()].concat();
    for end in 0..body.len() {
        assert_ne!(read([&body.as_bytes()[..end]]).fault, "", "cut at {end}");
    }
    assert_eq!(read_whole(&body).fault, "");
}

#[test]
fn loose_framing_loses_nothing() {
    let hi = frame("Hi");
    let message = r#"{"choices":[{"message":{"content":"Hi"}}]}"#;
    let bodies = [
        format!(
            "\u{FEFF}: keep-alive\n\nid: 1\nretry: 5\ndata:\n\nevent: ping\ndata: now\n\n{hi}data:[DONE]"
        ),
        format!("data: {{\"choices\":\r\ndata: [{{\"delta\":{{\"content\":\"Hi\"}}}}]}}\r\n\r\n{STOP}"),
        format!("{}{STOP}{}{STOP}{STOP}{DONE}rubbish", frame("H"), frame("i")),
        format!("{hi}data: {message}\n\n{DONE}"),
        format!("data: : ping\n\ndata: keep-alive\n\n{hi}data: null\n\ndata: [done]"),
        format!("\n\n{message}"),
        message.replace(':', ":\n\n  "),
        message.replace(r#""Hi""#, r#"[{"type":"text","text":"H"},{"type":"text","text":"i"}]"#),
        format!("{hi}data: {{\"error\":null,\"model\":7,\"usage\":{{\"prompt_tokens\":-1}}}}\n\n{DONE}"),
    ];
    for body in bodies {
        assert_eq!(
            read(body.as_bytes().chunks(1)),
            Heard { text: "Hi".into(), ..Heard::default() },
            "{body}"
        );
    }
}

#[test]
fn whatever_could_hide_a_loss_is_a_fault() {
    let hi = frame("Hi");
    let cases = [
        (format!("{hi}{STOP}{}", frame("more")), "BrokeOff"),
        (hi.replace("data: ", ""), "BrokeOff"),
        (format!("{hi}data: {{\"choices\":[{{\"del\n\n{DONE}"), "Foreign"),
        (
            format!("{hi}data: {{\"choices\":[{{\"message\":{{\"content\":\"more\"}}}}]}}\n\n{DONE}"),
            "Foreign",
        ),
        (format!("data: {{\"type\":\"message_start\"}}\n\n{DONE}"), "Foreign"),
        (format!("{hi}{STOP}data: {{\"error\":\"late\"}}\n\n{DONE}"), "late"),
        (format!("{hi}event: error\ndata: overloaded\n\n{DONE}"), "overloaded"),
        (format!("{hi}error: {{\"message\":\"old style\"}}\n\n{DONE}"), "old style"),
        (format!("{hi}{{\"error\":\"bare\"}}\n{DONE}"), "bare"),
        (format!("{hi}{}{DONE}", STOP.replace("stop", "content_filter")), "content_filter"),
        (format!("{hi}{}{STOP}{DONE}", STOP.replace("stop", "MAX_TOKENS")), "TokenLimit"),
        (format!("{hi}{}{DONE}", STOP.replace("stop", "stop_by_error")), "stop_by_error"),
        (format!("{hi}{}{DONE}", STOP.replace("stop", "unheard_of")), "unheard_of"),
        (format!("{}{DONE}", frame(" \n")), "Empty"),
        (format!("{}{DONE}", frame("<think>never closed")), "OnlyReasoning"),
    ];
    for (body, fault) in cases {
        let heard = read_whole(&body);
        assert!(heard.fault.contains(fault), "{body} gave {heard:?}");
    }
}

/// One character to a frame.
fn spelt_out(text: &str) -> Heard {
    read_whole(&(text.chars().map(|c| frame(&c.to_string())).collect::<String>() + STOP))
}

#[test]
fn reasoning_is_taken_out_however_it_is_marked() {
    let replies = [
        "<thinking>\nhmm\n</thinking>\n\nParis",
        "[THINK]hmm[/THINK]Paris",
        "<think> hmm </think>\nParis",
        "<think>hmm</think>\n<think>hmm again</think>Paris",
        "<think>hmm, `</think>` closes it</think>Paris",
        "hmm\n</think>\n\nParis",
        "hmm, let me see.</think>Paris",
        "hmm</think> Paris",
        "hmm，是巴黎。</think>Paris",
        "hmm\n```\ncode\n```\n</think>\nParis",
        "<|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>Paris<|return|>",
        "analysishmm.assistantfinalParis",
    ];
    for reply in replies {
        for heard in [spelt_out(reply), read_whole(&(frame(reply) + STOP))] {
            assert!(heard.text == "Paris" && heard.reasoning.contains("hmm"), "{reply} gave {heard:?}");
        }
    }
    assert_eq!(spelt_out("<|channel|>final<|message|>Paris<|end|>").text, "Paris");
}

#[test]
fn an_answer_about_such_marks_stays_whole() {
    let answers = [
        "Strip everything before </think> and keep the rest.",
        "The tag `</think>` ends it.",
        "Use text.split(\"</think>\")[1].",
        "It matches /.*</think>/s here.",
        "The closing tag is </think>\n\nNothing else is needed.",
        "The reply ends its reasoning with:\n</think>\nand goes on.",
        "For example:\n```\nthoughts\n</think>\nanswer\n```",
        "Models write <think>like this.</think>Then they answer.",
        "<think> opens the block, and </think> closes it.",
        "<think> is a tag.",
        "</think> is the closing tag.",
        "模型用</think>结束推理。",
        "analysis of harmony: the word assistantfinal appears.",
        "<thinker>a</thinker>",
    ];
    for answer in answers {
        assert_eq!(spelt_out(answer), Heard { text: answer.into(), ..Heard::default() });
    }
}

#[test]
fn parts_of_a_content_list_are_told_apart_by_their_type() {
    let thoughts = [
        json!({ "type": "reasoning", "text": "hmm" }),
        json!({ "type": "thinking", "thinking": [{ "type": "text", "text": "hmm" }] }),
        json!({ "text": "hmm", "thought": true }),
    ];
    for thought in thoughts {
        let content = json!([thought, { "type": "text", "text": "Paris" }]);
        let heard = read_whole(&json!({ "choices": [{ "message": { "content": content } }] }).to_string());
        assert_eq!(heard, Heard { reasoning: "hmm".into(), text: "Paris".into(), fault: String::new() });
    }
}

#[test]
fn a_natural_end_goes_by_many_names() {
    for reason in ["end", "END_TURN", "eos_token", "Finished", "stop_sequence", "COMPLETE"] {
        assert_eq!(read_whole(&(frame("Hi") + &STOP.replace("stop", reason))).fault, "", "{reason}");
    }
}

#[test]
fn a_line_that_never_ends_is_a_runaway() {
    assert_eq!(read(std::iter::repeat("x".repeat(1 << 16).as_bytes())).fault, "Runaway");
}
