//! What the parent's shell is told, in both of its dialects.

use std::env;
use std::path::Path;

use crate::engine::draft::copy::CopyPlan;
use crate::engine::draft::folders;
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
        assign_verbatim(shell, "_check", &check.replace("\r\n", "\n")),
        shell.assign("_folder", folder),
        shell.assign("_python", env::join_paths(plan.python_path()).unwrap_or_default()),
        shell.assign("_malformed", MALFORMED),
    ];
    // Hooks match commands by their words, and should not have to read our comments.
    let steps = steps.lines().map(str::trim_start).filter(|line| !line.is_empty() && !line.starts_with('#'));
    variables.concat() + &moves + &steps.collect::<Vec<_>>().join("\n")
}

/// Keeps the text unquoted and on lines of its own, where a hook that matches the start of a line will find it.
fn assign_verbatim(shell: Shell, variable: &str, text: &str) -> String {
    let ends_here_string =
        |line: &str| line.chars().nth(1) == Some('@') && line.starts_with(['\'', '‘', '’', '‚', '‛']);
    match shell {
        Shell::Bash => {
            let end = format!("END_{}", folders::new_id());
            format!("IFS= read -r -d '' {variable} <<'{end}'\n{text}\n{end}\n")
        }
        // Here-strings do not nest.
        Shell::PowerShell if text.split(['\r', '\n']).any(ends_here_string) => {
            shell.assign(variable, format!("\n{text}\n"))
        }
        Shell::PowerShell => format!("${variable} = @'\n{text}\n'@\n"),
    }
}
