//! What the parent's shell is told, in both of its dialects.

use std::env;
use std::path::Path;

use crate::engine::draft::copy::CopyPlan;
use crate::engine::shell::Shell;

/// How the errors of a check begin if the shell cannot parse it.
pub const MALFORMED: &str = "The check is not valid shell syntax.";

/// Makes a folder of this name in a temporary folder that suits a copy. Prints its path, then the folders to search for
/// programs, one on each line.
pub fn make_home(shell: Shell, repository: &Path, name: &str) -> String {
    let steps = match shell {
        Shell::Bash => include_str!("home.sh"),
        Shell::PowerShell => include_str!("home.ps1"),
    };
    shell.assign("repository", repository) + &shell.assign("name", name) + steps
}

/// Runs a check in a folder of the copy, so that a failure anywhere in it counts and no variable leads back.
pub fn run_check(shell: Shell, check: &str, folder: &Path, plan: &CopyPlan) -> String {
    let moves = plan.moves.iter().flat_map(|(source, copy)| [shell.quote(source), shell.quote(copy)]);
    let moves: Vec<_> = moves.collect();
    let (moves, steps) = match shell {
        Shell::Bash => (format!("_moves=({})\n", moves.join(" ")), include_str!("check.sh")),
        Shell::PowerShell => (format!("$_moves = {}\n", moves.join(", ")), include_str!("check.ps1")),
    };
    // The check comes first, for whoever is asked to approve it.
    let variables = [
        shell.assign("_check", check.replace("\r\n", "\n")),
        shell.assign("_folder", folder),
        shell.assign("_python", env::join_paths(plan.python_path()).unwrap_or_default()),
        shell.assign("_malformed", MALFORMED),
    ];
    // Hooks match commands by their words, and should not have to read our comments.
    let steps = steps.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
    variables.concat() + &moves + &steps.collect::<Vec<_>>().join("\n")
}
