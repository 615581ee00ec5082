$others = if ($env:OS -eq 'Windows_NT') { "$env:LOCALAPPDATA\Temp" } else { '/tmp', '/var/tmp' }
foreach ($base in @([IO.Path]::GetTempPath()) + $others) {
  $folder = [IO.Path]::GetFullPath([IO.Path]::Combine($base, $name))
  if ($folder -match '[\\/]\.' -or $folder.StartsWith($repository + [IO.Path]::DirectorySeparatorChar, 'OrdinalIgnoreCase')) { continue }
  try { $null = [IO.Directory]::CreateDirectory($folder) } catch { [Console]::Error.WriteLine($_); continue }
  if ($env:OS -ne 'Windows_NT') { chmod 700 $folder }
  $active = if ($env:VIRTUAL_ENV) { "$env:VIRTUAL_ENV/bin" }
  @($folder, $active) + $env:PATH.Split([IO.Path]::PathSeparator) | ForEach-Object { [Console]::WriteLine("$_") }
  exit 0
}
exit 1
