// Runs the suites named on the command line, or all of them. docs/performance.md gives the method.
import { cpus } from 'node:os'
import { HEADER } from './support/report.js'

const SUITES = [
  'jobs',
  'explore',
  'delegation',
  'profile',
  'material',
  'secrets',
  'drafts',
  'edits',
  'gateway',
  'cli',
  'boot',
  'soak',
]

const chosen = process.argv.length > 2 ? process.argv.slice(2) : SUITES
const unknown = chosen.find((name) => !SUITES.includes(name))
if (unknown) throw new Error(`There is no suite "${unknown}". The suites are ${SUITES.join(', ')}.`)

console.log(
  `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, ${process.platform}\n\n${HEADER}`,
)
for (const name of chosen) {
  await using cleanUp = new AsyncDisposableStack()
  const { default: suite } = await import(`./${name}.js`)
  await suite({ after: (work) => cleanUp.defer(work) })
}
