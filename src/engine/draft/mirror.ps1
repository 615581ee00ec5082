$ErrorActionPreference = 'Stop'
$own = "$top/.git"
if ([IO.File]::Exists($own)) { $own = [IO.Path]::Combine($top, [IO.File]::ReadAllText($own).Substring(8).Trim()) }
$common = $own
if ([IO.File]::Exists("$own/commondir")) { $common = [IO.Path]::Combine($own, [IO.File]::ReadAllText("$own/commondir").Trim()) }
git -c 'clone.defaultRemoteName=origin' clone -q --mirror --shared --template= -c 'core.hooksPath=.git/no-hooks' $top "$tree/.git"
if ($LASTEXITCODE) { exit $LASTEXITCODE }
git config -f "$tree/.git/config" --remove-section remote.origin
git config -f "$tree/.git/config" include.path "$common/config"
[IO.File]::AppendAllText("$tree/.git/config", "[core]`nbare = false`nhooksPath = .git/no-hooks`nfsmonitor = false`n")
foreach ($file in @("$own/index", "$common/info") + [IO.Directory]::GetFiles($own, 'sharedindex.*')) {
  if (Test-Path -LiteralPath $file) { Copy-Item -Recurse -LiteralPath $file "$tree/.git" }
}
foreach ($name in [IO.File]::ReadAllText("$tree.copy").Split([char]0) -ne '') {
  if ([IO.File]::Exists("$top/$name")) { [IO.File]::Copy("$top/$name", "$tree/$name") }
  elseif ([IO.Directory]::Exists("$top/$name")) { $null = [IO.Directory]::CreateDirectory("$tree/$name") }
}
foreach ($group in [IO.File]::ReadAllText("$tree.link") -split '\x00\x00' -ne '') {
  $place, $targets = $group.Split([char]0)
  foreach ($target in $targets) {
    $link = [IO.Path]::GetFullPath("$tree/$place")
    if ([IO.Directory]::Exists($link)) { $link = [IO.Path]::Combine($link, [IO.Path]::GetFileName($target)) }
    $full = [IO.Path]::GetFullPath([IO.Path]::Combine($link, '..', $target))
    # Windows lets anyone make a junction, but not a symbolic link.
    if ($env:OS -ne 'Windows_NT') { $null = [IO.File]::CreateSymbolicLink($link, $target) }
    elseif ([IO.File]::Exists($full)) { [IO.File]::Copy($full, $link) }
    elseif ([IO.Directory]::Exists($full)) { $null = New-Item -ItemType Junction -Path $link -Value $full }
  }
}
exit 0
