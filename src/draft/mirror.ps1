$ErrorActionPreference = 'Stop'
git -c 'clone.defaultRemoteName=origin' clone -q --mirror --shared --template= -c 'core.hooksPath=.git/no-hooks' -c 'core.fsmonitor=false' $top "$tree/.git"
if ($LASTEXITCODE) { exit $LASTEXITCODE }
git config -f "$tree/.git/config" core.bare false
git config -f "$tree/.git/config" --remove-section remote.origin
$real = "$top/.git"
if ([IO.File]::Exists($real)) { $real = [IO.Path]::Combine($top, [IO.File]::ReadAllText($real).Substring(8).Trim()) }
foreach ($index in [IO.Directory]::GetFiles($real, 'index') + [IO.Directory]::GetFiles($real, 'sharedindex.*')) {
  [IO.File]::Copy($index, "$tree/.git/$([IO.Path]::GetFileName($index))")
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
