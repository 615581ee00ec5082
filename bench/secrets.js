// What the secrets filter adds to a call. Each figure is a difference between whole calls, so an upper bound.
import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createUser, startGateway, writeFiles } from '../__test__/support/index.js'
import { root } from '../scripts/lib/project.js'
import { figure, medians, row, timed } from './support/report.js'
import { stream } from './support/stage.js'

/** Just under the most that one call takes. */
const SIZE = 999_000

function added(measure, [ours, without], peer) {
  row(measure, {
    ours: `${figure(ours)} ms`,
    peer: `${figure(without)} ms, ${peer}`,
    result: `+${figure(Math.max(0, ours - without))} ms`,
  })
}

export default async function (t) {
  const gateway = await startGateway(t, stream(['Fine.']))
  const secret = `${randomBytes(12).toString('hex')}x9`
  const code = globSync('src/{gateway,engine}/**/*.rs', { cwd: root })
    .map((name) => readFileSync(join(root, name), 'utf8'))
    .join('')
  const files = {
    '.dsh/settings.yaml': { 'tabbit-brain': { gatewayUrl: gateway.url, inputLimitChars: 2 * SIZE } },
    'work/.env': `API_KEY=${secret}\n`,
    'work/small.txt': secret,
    'work/large.txt': secret + code.repeat(Math.ceil(SIZE / code.length)).slice(0, SIZE),
  }
  const [small, large] = [createUser(t, files), createUser(t, files)]
  const tree = Array.from({ length: 50_000 }, (_, n) => [`work/${n % 50}/${n % 5000}/${n}.txt`, ''])
  writeFiles(large.folder, Object.fromEntries(tree))

  const asking =
    (user, ...args) =>
    async () => {
      const ms = await timed(async () =>
        assert.equal((await user.run(['ask', ...args], { input: '' })).code, 0),
      )
      assert.ok(!gateway.requests.pop().text.includes(secret))
      return ms
    }

  const sizes = ['large.txt', 'small.txt'].map((file) => asking(small, 'Review.', '--file', file))
  added('`ask`: reading, masking and sending 999,000 characters', await medians(15, sizes), 'one line')
  const trees = [large, small].map((user) => asking(user, `Why is ${secret} refused?`))
  added('`ask`: finding the credential files among 50,000', await medians(15, trees), 'among three')
}
