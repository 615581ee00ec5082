// npm test -- [--debug] [--target TRIPLE] [--grep PATTERN] [--skip PATTERN] [FILE...]
import { parseArgs } from 'node:util'
import { node } from './lib/dsh.js'
import { root } from './lib/project.js'
import { main, run } from './lib/run.js'
import { setUp } from './lib/template.js'

/** For any one test, with its subtests. The longest makes a release build. */
const TIME_LIMIT_MS = 20 * 60_000

await main(async () => {
  const { values, positionals: files } = parseArgs({
    options: {
      debug: { type: 'boolean' },
      target: { type: 'string' },
      grep: { type: 'string' },
      skip: { type: 'string' },
    },
    allowPositionals: true,
  })
  await setUp(values)
  if (files.length === 0 && !values.grep)
    await run('cargo', ['test', '--locked'], { cwd: root, stdio: 'inherit' })
  const filter = values.grep ? [`--test-name-pattern=${values.grep}`] : []
  if (values.skip) filter.push(`--test-skip-pattern=${values.skip}`)
  const suites = files.length > 0 ? files : ['__test__/**/*.test.js']
  await run(
    node,
    ['--test', '--test-reporter=spec', `--test-timeout=${TIME_LIMIT_MS}`, ...filter, ...suites],
    { cwd: root, stdio: 'inherit' },
  )
})
