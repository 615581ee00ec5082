// npm run integration -- MODEL.gguf [--debug] [--record]
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { node } from './lib/dsh.js'
import { root } from './lib/project.js'
import { main, run } from './lib/run.js'
import { setUp } from './lib/template.js'

await main(async () => {
  const { values, positionals } = parseArgs({
    options: { debug: { type: 'boolean' }, record: { type: 'boolean' } },
    allowPositionals: true,
  })
  const gguf = resolve(process.env.INIT_CWD ?? '', positionals[0] ?? 'MODEL.gguf')
  if (!existsSync(gguf)) throw new Error(`There is no ${gguf}. Usage: npm run integration -- MODEL.gguf`)
  await setUp(values)
  const suite = values.record ? 'integration/record.js' : 'integration/servers.test.js'
  const env = { ...process.env, TABBIT_TEST_GGUF: gguf }
  await run(node, ['--test', '--test-reporter=spec', suite], { cwd: root, env, stdio: 'inherit' })
})
