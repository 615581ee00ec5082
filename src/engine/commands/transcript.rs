//! A command and its output, as the child reads them.

use std::fs;

use crate::engine::shell::{CommandResult, Overflow};

/// Of a longer output, only the end that the shell returned is used.
const MAX_BYTES: u64 = 20_000_000;
const START_LOST: &str = "[The start of this output is lost.]";

/// Not yet masked. The ending comes last, so that a tail has it. Blocks on the disk.
pub fn transcript(command: &str, result: &CommandResult) -> String {
    let [stdout, stderr] =
        [0, 1].map(|at| plain(&whole(result.streams()[at], result.overflows[at].as_ref())));
    let mut lines = vec![format!("$ {}", command.trim())];
    lines.extend(stdout);
    lines.extend(stderr.map(|text| format!("[standard error]\n{text}")));
    lines.push(format!("[The command {result}.]\n"));
    lines.join("\n")
}

pub fn has_lost_its_start(transcript: &str) -> bool {
    transcript.lines().any(|line| line == START_LOST)
}

fn whole(returned: &str, overflow: Option<&Overflow>) -> String {
    let Some(Overflow { file }) = overflow else { return returned.into() };
    let file = file.as_ref().filter(|file| file.metadata().is_ok_and(|about| about.len() <= MAX_BYTES));
    match file.and_then(|file| fs::read(file).ok()) {
        Some(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        // The first line is cut, and could be half of a secret.
        None => format!("{START_LOST}\n{}", returned.split_once('\n').unwrap_or_default().1),
    }
}

/// As a terminal would leave it: no colours, and of a line that was redrawn only the last state. `None` if empty.
fn plain(output: &str) -> Option<String> {
    let text = anstream::adapter::strip_str(output).to_string();
    let last_state = |line| str::rsplit(line, '\r').find(|state| !state.is_empty()).unwrap_or_default();
    Some(text.lines().map(last_state).collect::<Vec<_>>().join("\n")).filter(|text| !text.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::shell::Ending;

    #[test]
    fn output_reads_as_a_terminal_left_it_and_says_what_is_missing() {
        let result = CommandResult {
            ending: Ending::Exited(3),
            denied: false,
            stdout: "10%\r100%\r\n\x1b[31mfailed\x1b[0m\n".into(),
            stderr: "alf a line\nlast\n".into(),
            overflows: [None, Some(Overflow { file: None })],
        };
        let text = transcript("make", &result);
        let ending = "last\n[The command ended with exit code 3.]\n";
        assert_eq!(text, format!("$ make\n100%\nfailed\n[standard error]\n{START_LOST}\n{ending}"));
        assert!(has_lost_its_start(&text));
    }
}
