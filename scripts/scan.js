// npm run scan: looks for secrets and personal paths in the files that would be packed.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { installDependencies, root } from './lib/project.js'
import { main, npm } from './lib/run.js'

await main(async () => {
  await installDependencies()
  const { findLeaks } = await import('./lib/leaks.js')
  // Not `--ignore-scripts`: `prepare` makes sure that the addon is the one that would ship.
  const listing = await npm(['pack', '--dry-run', '--json', '--silent'], {
    cwd: root,
    stdio: ['ignore', 'pipe', 2],
  })
  /** @type {{ files: { path: string }[] }[]} */
  const [{ files }] = JSON.parse(listing)
  const leaks = await Promise.all(files.map(({ path }) => findLeaks(path, readFileSync(join(root, path)))))
  if (leaks.flat().length > 0) throw new Error(leaks.flat().join('\n'))
  console.log(`No secrets or personal paths in ${files.length} packed files.`)
})
