// What three everyday jobs cost the parent, delegated and by hand, on a clone of this repository or of BENCH_CLONE.
// The child is scripted to answer in 400 characters, and by hand the parent wastes no step.
import assert from 'node:assert/strict'
import { call, git, startDesks, tabbit } from '../__test__/support/index.js'
import { root } from '../scripts/lib/project.js'
import { figure, median, row } from './support/report.js'

const COMMITS = 15
const ANSWER = 'A finding. '.repeat(37).slice(0, 400)
/** 300 tests, of which one fails. */
const SUITE = `const test = require('node:test')
for (let n = 1; n <= 300; n++) test('handles case ' + n, () => require('node:assert').notEqual(n, 212))`

export default async function (t) {
  const { desk, gateway } = await startDesks(t)
  const { use, workspace } = await desk({ answer: ANSWER })
  git(workspace, 'clone', '--quiet', '--shared', process.env.BENCH_CLONE ?? root, '.')

  /** The characters that the parent writes and reads for these calls, and the requests that they cause. */
  async function cost(...calls) {
    gateway.requests.length = 0
    const result = await use(...calls)
    assert.doesNotMatch(result, /^Error/)
    const written = calls.reduce((sum, { args }) => sum + JSON.stringify(args).length, 0)
    return { written, characters: written + result.length, requests: gateway.requests.length }
  }
  const delegated = (args) => cost(tabbit({ description: 'A job', ...args }))
  const bash = (command) => cost(call('bash', { command, description: 'A job' }))

  const reviews = []
  for (const id of git(workspace, 'log', '--no-merges', `-${COMMITS}`, '--format=%h').trim().split('\n')) {
    const command = `git show ${id}`
    reviews.push([
      await delegated({ prompt: 'Review this commit.', commands: [command], split: true }),
      await bash(command),
    ])
  }
  report(`Review a commit, median of ${reviews.length}`, reviews)

  const command = 'node --test --test-reporter=spec suite.cjs'
  await use(call('write', { file_path: 'suite.cjs', content: SUITE }))
  const explained = await delegated({ prompt: 'Why does it fail?', commands: [command], split: true })
  report('Explain a suite of 300 tests with one failure', [[explained, await bash(command)]])

  // By hand, one search for the right word and one read of the file with the most matches.
  const searches = []
  for (const word of ['timeout', 'encoding', 'cache', 'header', 'warning']) {
    const counts = git(workspace, 'grep', '-cI', word, '--', ':!*lock*', ':!*.md', ':!*.rst')
      .trim()
      .split('\n')
    const [file_path] = counts.map((line) => line.split(':')).sort((a, b) => b[1] - a[1])[0]
    searches.push([
      await delegated({ prompt: `Where is the ${word} handled?`, explore: ['.'] }),
      await cost(call('grep', { pattern: word }), call('read', { file_path })),
    ])
  }
  report(`Find where something happens, median of ${searches.length}`, searches)
}

function report(job, pairs) {
  const of = (side, property) => median(pairs.map((pair) => pair[side][property]))
  row(`${job}: characters through the parent`, {
    ours: `${figure(of(0, 'characters'))}, of which it writes ${of(0, 'written')}; ${of(0, 'requests')} gateway request(s)`,
    peer: `${figure(of(1, 'characters'))}, by hand`,
    result: `${(of(1, 'characters') / of(0, 'characters')).toFixed(1)}x`,
    target: 'writes under 200',
    met: of(0, 'written') < 200,
  })
}
