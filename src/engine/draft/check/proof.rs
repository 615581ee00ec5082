//! Trying the checks on targets that are deliberately broken. A check that passes then says nothing about a draft.

use super::runner::{Runner, Stop};
use super::script::MALFORMED;
use crate::engine::draft::file::TargetFile;
use crate::engine::shell::{CommandResult, Ending, Tools};
use crate::failure::Result;

/// No language or data format takes this: it closes what was never opened, then opens what it never closes, in the
/// markup of templates too. A shell stops at its first word. It is tidy, so that a formatter has nothing to trim.
const BROKEN: &str = "]}) This file is broken on purpose to see whether the checks notice\n\
                      </x> <?php ) {{ {% <% <script> ([{ \" ' `\n";

/// How each check ended on broken targets.
pub struct Proof(Vec<CommandResult>);

impl Proof {
    pub async fn make(
        runner: &Runner,
        commands: &[String],
        files: &[TargetFile],
        tools: &Tools<'_>,
    ) -> Result<Self> {
        let replaced = vec![BROKEN.as_bytes().to_vec(); files.len()];
        let mut results = runner.run(commands, &replaced, Stop::Never, tools).await?.results;

        // A check that forbids something in the old text, such as `! grep TODO`, objects only while that text is there.
        let passed: Vec<_> = (0..results.len()).filter(|index| results[*index].passed()).collect();
        if !passed.is_empty() && files.iter().any(|file| file.before.is_some()) {
            let commands: Vec<_> = passed.iter().map(|index| commands[*index].clone()).collect();
            let spoil = |file: &TargetFile| {
                [file.before.as_deref().unwrap_or_default(), b"\n", BROKEN.as_bytes()].concat()
            };
            let spoiled: Vec<_> = files.iter().map(spoil).collect();
            let again = runner.run(&commands, &spoiled, Stop::Never, tools).await?.results;
            for (index, result) in passed.into_iter().zip(again) {
                results[index] = result;
            }
        }
        Ok(Self(results))
    }

    pub fn is_blind(&self, index: usize) -> bool {
        self.0.get(index).is_some_and(CommandResult::passed)
    }

    /// The first check that the shell could not even parse.
    pub fn malformed_check(&self) -> Option<(usize, &CommandResult)> {
        self.0.iter().enumerate().find(|(_, result)| result.stderr.starts_with(MALFORMED))
    }

    /// Whether a draft's failure is one of not being able to run, and just what happens without that draft. Code of the
    /// draft's own that runs a missing program fails otherwise than a broken file does.
    pub fn fails_regardless(&self, index: usize, result: &CommandResult) -> bool {
        let could_not_run =
            result.denied || matches!(result.ending, Ending::Exited(126 | 127) | Ending::TimedOut);
        let is_alike = |broken: &CommandResult| {
            broken.ending == result.ending && last_words(broken) == last_words(result)
        };
        could_not_run && self.0.get(index).is_some_and(is_alike)
    }
}

/// The last line of each stream, without the times and process ids that differ from run to run.
fn last_words(result: &CommandResult) -> [String; 2] {
    result
        .streams()
        .map(|stream| stream.trim_end().lines().last().unwrap_or("").replace(char::is_numeric, ""))
}
