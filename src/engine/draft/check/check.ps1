$_errors = $null
$_parsed = [Management.Automation.Language.Parser]::ParseInput($_check, [ref]$null, [ref]$_errors)
if ($_errors) { [Console]::Error.WriteLine("$_malformed`n$($_errors[0].Message)"); exit 126 }
try { Set-Location -LiteralPath $_folder -ErrorAction Stop } catch { [Console]::Error.WriteLine($_); exit 126 }
[Environment]::CurrentDirectory = $_folder

# Each variable that names a copied folder, as PATH does with an active environment, now names the copy.
$_slash, $_gap = [IO.Path]::DirectorySeparatorChar, [IO.Path]::PathSeparator
foreach ($_variable in [Environment]::GetEnvironmentVariables().GetEnumerator()) {
  $_items = foreach ($_item in $_variable.Value.Split($_gap)) {
    for ($_at = 0; $_at -lt $_moves.Count; $_at += 2) {
      if ("$_item$_slash".StartsWith($_moves[$_at] + $_slash, 'OrdinalIgnoreCase')) {
        $_moved = $_moves[$_at + 1] + $_item.Substring($_moves[$_at].Length)
        # Programs that were too large to copy are still to be found.
        if ($_variable.Key -ne 'PATH' -or [IO.Directory]::Exists($_moved) -or -not [IO.Directory]::Exists($_item)) { $_item = $_moved }
        break
      }
    }
    $_item
  }
  if (($_items -join $_gap) -cne $_variable.Value) { [Environment]::SetEnvironmentVariable($_variable.Key, $_items -join $_gap) }
}
if ($_python) { $env:PYTHONPATH = ($_python, $env:PYTHONPATH | Where-Object { $_ }) -join $_gap; $env:UV_NO_SYNC = 1 }
# Virtual environments are copied. Any other that pip would change is the user's own.
$env:PIP_REQUIRE_VIRTUALENV = 1

# PowerShell reports only its last statement, so each is run and judged by itself.
foreach ($_statement in $_parsed.EndBlock.Statements) {
  # From 7.4 on, this catches a program that fails early in a pipeline or a loop. It would also upset `a || b` and `if`.
  $_decides = $_statement.Find({ $args[0].GetType().Name -in 'PipelineChainAst', 'IfStatementAst' }, $true)
  $_strict = -not $_decides -and $PSVersionTable.PSVersion -ge '7.4'
  $PSNativeCommandUseErrorActionPreference = $_strict
  $ErrorActionPreference = if ($PSVersionTable.PSVersion.Major -ge 7) { 'Stop' } else { 'Continue' }
  $global:LASTEXITCODE, $_passed = $null, $true
  try { . ([scriptblock]::Create("$($_statement.Extent.Text)`n`$_passed = `$?")) }
  catch [Management.Automation.CommandNotFoundException] { [Console]::Error.WriteLine($_); exit 127 }
  catch { [Console]::Error.WriteLine($_); if ($_.Exception.ExitCode) { exit $_.Exception.ExitCode }; exit 1 }
  # Windows PowerShell takes any redirected error text for a failure, so a program's own code counts for more.
  if ($null -ne $LASTEXITCODE -and $_statement.GetType().Name -ne 'PipelineChainAst') { $_passed = $LASTEXITCODE -eq 0 }
  if (-not $_passed) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }
}
exit 0
