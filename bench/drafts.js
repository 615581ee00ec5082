// Checked drafts, through the tool, beside a parent that does the same by hand.
import assert from 'node:assert/strict'
import { call, inForeground, writeFiles } from '../__test__/support/index.js'
import { run } from '../scripts/lib/run.js'
import { compare, medians } from './support/report.js'
import { openStage, source, stream } from './support/stage.js'

const TASK = 'Give every value a new seed.'
const CHECK = 'node --check values.mjs'

const version = (seed) => `${source(20_000, seed).split('\n').slice(0, 300).join('\n')}\n`
const shell = (command) => call('bash', { command, description: 'Run it' })

export default async function (t) {
  const { home, perform } = await openStage(t, { files: { 'values.mjs': version(0) } })
  const git = (...args) =>
    run('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@localhost', ...args], {
      cwd: home.workspace,
    })
  const commit = () => git('add', '.').then(() => git('commit', '--quiet', '--message=Files'))
  await git('init', '--quiet')
  await commit()

  let seed = 0
  async function draft() {
    home.gateway.answer = stream([`\`\`\`js\n${version(++seed)}\`\`\``])
    const outcome = await perform(inForeground(TASK, { write_to: ['values.mjs'], checks: [CHECK] }))
    assert.match(outcome.results[0], /^Landed/)
    return outcome
  }

  // The parent's cheapest way without `write_to`: attach the file, read the reply, retype it and test it.
  const ours = await draft()
  const byHand = await perform(
    inForeground(TASK, { files: ['values.mjs'] }),
    call('read', { file_path: 'values.mjs', limit: 1 }),
    call('write', { file_path: 'values.mjs', content: version(seed) }),
    shell(CHECK),
  )
  const traffic = ({ added }) =>
    added
      .flatMap(({ content, tool_calls = [] }) => [
        content,
        ...tool_calls.map((call) => call.function.arguments),
      ])
      .join('').length
  compare('Parent traffic for a 300-line draft', [ours, byHand].map(traffic), {
    peer: 'by hand',
    unit: 'chars',
    factor: 20,
  })

  const inWorktree = `git worktree add -q --detach .copy && cp values.mjs .copy/ && (cd .copy && ${CHECK}) && git worktree remove --force .copy`
  const contenders = [
    async () => (await draft()).ms,
    async () => {
      const { ms, results } = await perform(shell(inWorktree))
      assert.doesNotMatch(results[0], /exit code/)
      return ms
    },
  ]
  const peer = '`git worktree` and the check alone'
  compare('Checked draft, 1 file in the repository', await medians(5, contenders, { warmUps: 1 }), { peer })
  const files = Array.from({ length: 10_000 }, (_, n) => [`src/${n % 200}/${n}.js`, source(1500, n)])
  writeFiles(home.workspace, Object.fromEntries(files))
  await commit()
  compare('Checked draft, 10,000 files', await medians(5, contenders, { warmUps: 1 }), { peer })

  const installed = Array.from({ length: 20_000 }, (_, n) => [
    `node_modules/p${n % 800}/${n}.js`,
    source(4000, n),
  ])
  writeFiles(home.workspace, { '.gitignore': 'node_modules\n', ...Object.fromEntries(installed) })
  const times = await medians(3, contenders, { warmUps: 0 })
  compare('The same, with 20,000 installed files to copy', times, { peer: 'as above, with none of them' })
}
