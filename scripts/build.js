// npm run build -- [--debug] [--target TRIPLE]
import { parseArgs } from 'node:util'
import { buildAddon } from './lib/addon.js'
import { main } from './lib/run.js'

await main(async () => {
  const { values } = parseArgs({ options: { debug: { type: 'boolean' }, target: { type: 'string' } } })
  const { platform, profile, size } = await buildAddon(values)
  console.error(`Built npm/${platform} (${profile}, ${(size / 1e6).toFixed(1)} MB)`)
})
