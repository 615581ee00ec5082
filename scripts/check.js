// npm run check: every static check. It goes on after a failure, so that one run shows them all.
import { delimiter, join } from 'node:path'
import { cache, installDependencies, root } from './lib/project.js'
import { main, npm, run } from './lib/run.js'

const PATH = [process.env.PATH, join(cache, 'linters/bin')].join(delimiter)
/** @type {import('./lib/run.js').Options} */
const options = { cwd: root, stdio: 'inherit', env: { ...process.env, PATH } }

const cargo = (/** @type {string[]} */ ...args) => run('cargo', args, options)
const npx = (/** @type {string[]} */ ...args) => npm(['exec', '--no', '--', ...args], options)
const example = '--manifest-path=examples/local-model/Cargo.toml'
const strictly = ['--locked', '--all-targets', '--', '--deny=warnings']

const checks = {
  biome: () => npx('biome', 'check', '--error-on-warnings'),
  tsc: () => npx('tsc'),
  knip: () => npx('knip'),
  actionlint: () => run('actionlint', [], options),
  'cargo-machete': () => run('cargo-machete', ['--skip-target-dir'], options),
  rustfmt: () => cargo('fmt', '--check'),
  'rustfmt, local-model': () => cargo('fmt', example, '--check'),
  clippy: () => cargo('clippy', ...strictly),
  'clippy, local-model': () =>
    cargo('clippy', example, '--target-dir', join(cache, 'local-model'), ...strictly),
}

await main(async () => {
  await installDependencies()
  /** @type {string[]} */
  const failures = []
  for (const [name, check] of Object.entries(checks)) {
    console.log(`> ${name}`)
    await check().catch((error) => failures.push(`${name}: ${error.message}`))
  }
  if (failures.length > 0) throw new Error(`\n${failures.join('\n')}`)
  console.log('All checks passed.')
})
