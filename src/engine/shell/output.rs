//! Cutting a command's output to its end. Mask it first, or a cut could leave half of a secret.

use crate::text::units;

/// The ends of both streams in at most `room` units, so that neither crowds out the other.
pub fn ends([out, err]: [&str; 2], room: usize) -> String {
    let (out, err, room) = (out.trim_end(), err.trim_end(), room.saturating_sub(1));
    let err = tail(err, room - units(out).min(room / 2));
    format!("{}\n{err}", tail(out, room - units(&err))).trim_matches('\n').to_owned()
}

/// The end of a text in at most `room` units, marked if anything is missing.
pub fn tail(text: &str, room: usize) -> String {
    if units(text) <= room {
        return text.into();
    }
    let mut size = 0;
    let fitting = text.char_indices().rev().take_while(|(_, c)| {
        size += c.len_utf16();
        size < room
    });
    fitting.last().map_or_else(String::new, |(start, _)| format!("…{}", &text[start..]))
}

/// The start of a text, marked if anything is missing.
pub fn head(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::seeded;

    #[test]
    fn a_flood_on_one_stream_does_not_hide_the_other() {
        assert_eq!(ends(["1 failed\n", &"warning ".repeat(500)], 20), "1 failed\n…ng warning");
    }

    proptest::proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_ends_fit_their_room(out in "[a😀\n]{0,40}", err in "[b中]{0,40}", room in 0..100usize) {
            assert!(units(&ends([&out, &err], room)) <= room);
        }
    }
}
