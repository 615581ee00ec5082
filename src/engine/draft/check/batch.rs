//! Copying and checking in one command, for a sandbox that discards the temporary folder after each.
//!
//! Only Linux has such a sandbox, so bash is there to do it even if the checks are for PowerShell.

use super::runner::{CheckRun, DESCRIPTION, Runner, Stop, copy_failure};
use super::script;
use crate::disk;
use crate::engine::draft::copy::{CopyPlan, CopyScript};
use crate::engine::draft::exchange::Exchange;
use crate::engine::draft::folders;
use crate::engine::shell::{CommandResult, Ending, Shell, Tools, output};
use crate::failure::Result;

pub async fn run(
    runner: &Runner,
    copy: &CopyScript,
    plan: CopyPlan,
    checks: &[String],
    stop: Stop,
    tools: &Tools<'_>,
) -> Result<CheckRun> {
    let (shell, bash) = (tools.shell()?, Shell::Bash);
    let exchange = Exchange::open(&runner.workspace, tools).await?;
    let divider = format!("tabbit-{}", folders::new_id());
    let text_file = |index: usize| exchange.path(&format!("text-{index}"));

    let mut lines = vec![
        bash.assign("_copy", exchange.put("copy", &copy.0, tools).await?),
        bash.assign("_codes", exchange.path("codes")),
        bash.assign("_divider", &divider),
        r#"bash "$_copy" && : > "$_codes" || exit"#.into(),
    ];
    for check in checks {
        let check = script::run_check(shell, check, &runner.folder(), &plan);
        lines.push(r#"echo "$_divider"; echo "$_divider" >&2"#.into());
        lines.push(match shell {
            Shell::Bash => format!("(\n{check}\n)"),
            Shell::PowerShell => format!("pwsh -NoProfile -NonInteractive -Command {}", bash.quote(check)),
        });
        lines.push(r#"_code=$?; echo $_code >> "$_codes"; [ $_code = 0 ] || _failure=$_code"#.into());
        if stop == Stop::AtFailure {
            lines.push("[ $_code = 0 ] || exit $_code".into());
        }
    }
    for (index, target) in runner.targets.iter().enumerate() {
        lines.push(format!("cp -P {} {} 2>/dev/null", bash.quote(target), bash.quote(text_file(index))));
    }
    // DSH reports a denial only for a command that fails.
    lines.push("exit ${_failure:-0}".into());
    let command = match shell {
        Shell::Bash => lines.join("\n"),
        Shell::PowerShell => format!("bash -c {}; exit $LASTEXITCODE", shell.quote(lines.join("\n"))),
    };

    let whole = tools.run(DESCRIPTION, &command, runner.workspace.root()).await?;
    let Some(codes) = disk::read_direct(&exchange.path("codes")) else {
        let cause = format!("the command {whole}. {}", output::tail(whole.stderr.trim(), 300));
        return Err(copy_failure(&runner.sources, cause.trim_end_matches(['.', ' '])));
    };
    let codes = String::from_utf8_lossy(&codes);
    let mut endings: Vec<_> =
        codes.lines().map(|code| code.parse().map_or(Ending::Killed, Ending::Exited)).collect();
    let has_stopped =
        stop == Stop::AtFailure && endings.last().is_some_and(|last| *last != Ending::Exited(0));
    if endings.len() < checks.len() && !has_stopped {
        endings.push(if whole.ending == Ending::TimedOut { Ending::TimedOut } else { Ending::Killed });
    }
    endings.truncate(checks.len());
    let texts = (0..runner.targets.len()).map(|index| disk::read_direct(&text_file(index))).collect();
    Ok(CheckRun {
        results: divide(&whole, &format!("{divider}\n"), &endings),
        texts,
        left_out: plan.left_out,
    })
}

/// Gives each check its share of the output. DSH keeps only the end of a long stream, so shares are counted from there.
fn divide(whole: &CommandResult, divider: &str, endings: &[Ending]) -> Vec<CommandResult> {
    let [mut stdout, mut stderr] = whole.streams().map(|stream| stream.rsplit(divider));
    let mut results = Vec::new();
    for ending in endings.iter().rev() {
        results.push(CommandResult {
            overflows: [None, None],
            ending: *ending,
            denied: whole.denied && *ending != Ending::Exited(0),
            stdout: stdout.next().unwrap_or_default().into(),
            stderr: stderr.next().unwrap_or_default().into(),
        });
    }
    results.reverse();
    results
}
