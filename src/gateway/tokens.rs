//! Tokens without a tokenizer: how much text fits a context, and whether a server's count shows a cut.

use std::collections::VecDeque;

use super::{Message, Usage, request_size};
use crate::text::units;

/// Weights are in eighths of a token.
const EIGHTHS: usize = 8;
/// Prose and code come to three or four characters a token. We never count on more.
const MAX_CHARS_PER_TOKEN: usize = 3;
/// The answer's share of the context is one in this many.
const ANSWER_SHARE: usize = 4;
/// Smaller counts from a gateway that we do not know are placeholders, or what its cache did not hold.
const SMALLEST_CONTEXT: usize = 500;
/// Servers keep a few tokens more or less than the size that they cut to.
const SLACK: usize = 4;

/// Suits a tokenizer that is poor at digits and Chinese.
fn weight(c: char) -> usize {
    match c {
        'a'..='z' | 'A'..='Z' | ' ' => 2,
        '0'..='9' => 8,
        _ if c.is_ascii() => 6,
        _ => 4 * c.len_utf8(),
    }
}

fn estimate(messages: &[Message]) -> usize {
    messages.iter().flat_map(|message| message.content.chars()).map(weight).sum::<usize>() / EIGHTHS
}

/// No tokenizer needs fewer: each word takes a token, and so does every third Chinese character.
fn fewest(text: &str) -> usize {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words
        .map(|word| if word.starts_with(|c| c >= '\u{2E80}') { word.chars().count().div_ceil(3) } else { 1 })
        .sum()
}

/// The most UTF-16 units that leave room for an answer, even if they come from the densest stretch of `texts`.
pub fn input_limit<'a>(context: usize, texts: impl IntoIterator<Item = &'a str>) -> usize {
    let room = context - context / ANSWER_SHARE;
    let budget = room * EIGHTHS;
    let mut limit = room * MAX_CHARS_PER_TOKEN;
    // The stretch that ends at each character, and is as long as the budget allows.
    let mut stretch = VecDeque::new();
    let (mut spent, mut length, mut is_full) = (0, 0, false);
    for c in texts.into_iter().flat_map(str::chars) {
        stretch.push_back(c);
        spent += weight(c);
        length += c.len_utf16();
        while spent > budget
            && let Some(first) = stretch.pop_front()
        {
            spent -= weight(first);
            length -= first.len_utf16();
            is_full = true;
        }
        if is_full {
            limit = limit.min(length);
        }
    }
    limit
}

/// Whether a server that cuts input to fit `context` has done so.
pub fn was_cut_to(context: usize, messages: &[Message], usage: Usage) -> bool {
    let counted = usage.prompt();
    let estimate = estimate(messages);
    let fewest: usize = messages.iter().map(|message| fewest(&message.content)).sum();
    let is_full = counted + 1 >= context && counted <= context + SLACK;
    let is_halved = counted.abs_diff(context / 2) <= SLACK && estimate > context * 3 / 4;
    // A low count for a request that surely fits comes from a cache.
    let lacks_messages = counted > 0 && counted < fewest && estimate > context * 3 / 4;
    is_full || is_halved || lacks_messages
}

/// The same for a gateway whose context is unknown, and whose count may be an estimate or leave out a cache.
pub fn was_cut(messages: &[Message], usage: Usage) -> bool {
    let counted = usage.prompt();
    // Earlier messages may be cached, but the last one is new.
    let last = messages.last().map_or("", |message| &message.content);
    let is_impossible = counted < fewest(last).min(units(last) / 6);
    let is_a_context = counted.saturating_sub(SLACK).next_power_of_two() <= counted + SLACK;
    counted >= SMALLEST_CONTEXT && (is_impossible || (is_a_context && counted < request_size(messages) / 4))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::gateway::Role;

    fn user(text: &str) -> [Message; 1] {
        [Message::new(Role::User, text)]
    }

    fn usage(input: u32, cached: u32) -> Usage {
        Usage { input, cached, ..Usage::default() }
    }

    #[test]
    fn dense_text_gets_a_smaller_limit_wherever_it_stands() {
        let (english, chinese) = ("some plain words ".repeat(2_000), "汉字".repeat(2_000));
        assert_eq!(input_limit(4_096, []), 9_216);
        assert_eq!(input_limit(4_096, ["请审阅", &english]), 9_216);
        assert_eq!(input_limit(4_096, [&*english, &chinese, &english]), 2_048);
    }

    #[test]
    fn a_count_at_the_context_or_half_of_it_is_a_cut_and_a_cached_one_is_not() {
        let (long, short) = (user(&"some plain words ".repeat(1_100)), user(&"some words ".repeat(400)));
        for counted in [4_096, 2_050, 30] {
            assert!(was_cut_to(4_096, &long, usage(counted, 0)), "{counted}");
        }
        assert!(!was_cut_to(4_096, &long, usage(10, 3_600)));
        assert!(!was_cut_to(4_096, &short, usage(1, 0)));
    }

    #[test]
    fn an_unknown_gateway_is_suspected_only_on_strong_evidence() {
        let long = user(&"some plain words ".repeat(1_100));
        for (counted, cached, is_cut) in
            [(4_096, 0, true), (1_500, 0, true), (9, 0, false), (4_000, 0, false), (1_024, 3_000, false)]
        {
            assert_eq!(was_cut(&long, usage(counted, cached)), is_cut, "{counted}");
        }
        assert!(!was_cut(&user(&"汉字".repeat(6_000)), usage(3_000, 0)));
    }

    proptest! {
        #![proptest_config(crate::text::seeded())]

        #[test]
        fn every_stretch_within_the_limit_leaves_room_for_an_answer(
            text in "([a-z ]{0,60}|[0-9,]{0,30}|[汉字é]{0,20}){0,8}",
            context in 16..80_usize,
        ) {
            let limit = input_limit(context, [&*text]);
            let chars: Vec<_> = text.chars().collect();
            for stretch in chars.windows(limit.min(chars.len()).max(1)) {
                prop_assert!(estimate(&user(&String::from_iter(stretch))) <= context - context / 4);
            }
        }
    }
}
