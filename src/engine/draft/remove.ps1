$ErrorActionPreference = 'Stop'
# Remove-Item follows junctions on Windows PowerShell 5.1, and would empty the real dependencies.
function Remove-Tree($item) {
  if (-not ($item.Attributes -band [IO.FileAttributes]::ReparsePoint)) {
    if ($item.Attributes -band [IO.FileAttributes]::ReadOnly) { $item.Attributes = 'Normal' }
    if ($item -is [IO.DirectoryInfo]) { foreach ($child in $item.GetFileSystemInfos()) { Remove-Tree $child } }
  }
  $item.Delete()
}
foreach ($tree in $trees) { if (Test-Path -LiteralPath $tree) { Remove-Tree (Get-Item -Force -LiteralPath $tree) } }
foreach ($folder in $folders) { try { [IO.Directory]::Delete($folder) } catch {} }
exit 0
