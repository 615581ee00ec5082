// Package managers run this after an install in a checkout or from git, and before packing. It builds the
// addon only when the package would otherwise have none, or be packed with a debug one.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { buildAddon, recordedBuild } from './lib/addon.js'
import { bundleScripts } from './lib/bundle.js'
import { root } from './lib/project.js'
import { main } from './lib/run.js'

await main(async () => {
  // npm 10 runs `prepare` before packing even when told not to.
  if (process.env.npm_config_ignore_scripts === 'true') return
  const builds = readdirSync(join(root, 'npm')).flatMap((platform) => recordedBuild(platform) ?? [])
  const packing = ['pack', 'publish'].includes(process.env.npm_command ?? '')
  if (builds.length === 0 || (packing && builds.some(({ profile }) => profile === 'debug')))
    await buildAddon()
  else await bundleScripts()
})
