// What `ask` makes of its standard input.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { start } from '../scripts/lib/run.js'
import { createUser, defer, startGateway, until } from './support/index.js'

const attached = (text) => `Go.\n\n### standard input\n\`\`\`\n${text}\n\`\`\``

async function connected(t, answer) {
  const gateway = await startGateway(t, answer)
  const settings = { 'tabbit-brain': { gatewayUrl: gateway.url } }
  const user = createUser(t, { '.dsh/settings.yaml': settings, 'work/list.txt': 'one\ntwo\n' })
  const sent = () => gateway.requests.map(({ last }) => last)
  /** Runs a script in which `$NODE "$PROGRAM"` is the program, and so is `ask`. */
  function shell(script) {
    const env = { ...user.env, NODE: process.execPath, PROGRAM: user.program }
    const ask = 'ask() { "$NODE" "$PROGRAM" ask Go. "$@"; }'
    const { child, exited } = start('bash', ['-c', `${ask}\n${script}`], { cwd: user.cwd, env })
    defer(t, () => child.kill())
    return exited
  }
  return { gateway, user, sent, shell }
}

describe('standard input', { concurrency: true }, () => {
  test('is attached after the files, and once', async (t) => {
    const { user, sent } = await connected(t)
    await user.run(['ask', 'Go.'], { input: 'piped' })
    await user.run(['ask', 'Go.', '-f', '-'], { input: 'piped' })
    await user.run(['ask', 'Go.', '-f', 'list.txt'], { input: 'piped' })
    assert.deepEqual(sent().slice(0, 2), [attached('piped'), attached('piped')])
    assert.match(sent()[2], /### list\.txt.*### standard input/s)
  })

  test('that is not text, or too much, is refused', async (t) => {
    const { user, sent } = await connected(t)
    assert.match((await user.run(['ask', 'Go.'], { input: 'a\0b' })).stderr, /Standard input is not text/)
    const { stderr } = await user.run(['ask', 'Go.'], { input: 'A line.\n'.repeat(6000) })
    assert.match(stderr, /standard input \(48,000\).*--split/s)
    assert.deepEqual(sent(), [])
  })

  test('that is left open does not hold up the answer, and the receipt says so', async (t) => {
    const { user, sent } = await connected(t)
    const { code, receipt } = await user.json(['ask', 'Go.'], { input: null })
    assert.deepEqual([code, sent()], [0, ['Go.']])
    assert.match(receipt.notes.join(), /standard input was silent.*--file -/)
  })

  test('that begins after the task has gone ends that request, and goes with a new one', async (t) => {
    const { user, gateway, sent } = await connected(t, [() => {}, 'Seen.'])
    const { child, exited } = user.start(['ask', 'Go.'], { input: null })
    const first = await gateway.request(0)
    child.stdin.write('late')
    await first.closed
    child.stdin.end(' text')
    assert.deepEqual([(await exited).stdout, sent()], ['Seen.\n', ['Go.', attached('late text')]])
  })

  test('that begins after the answer has fails the command', async (t) => {
    const { user } = await connected(t, (_, reply) => void reply.delta('Blind'))
    const { child, output, exited } = user.start(['ask', 'Go.'], { input: null })
    await until(() => output.stdout)
    child.stdin.end('late')
    assert.equal((await exited).code, 1)
    assert.match(output.stderr, /not a whole answer.*began only after.*--file -/s)
  })

  if (process.platform === 'win32') return

  test('is attached from a file, and noted when a pipe is empty', async (t) => {
    const { shell, sent } = await connected(t)
    assert.match((await shell('ask < list.txt')).stderr, /^Attaching 2 lines from standard input/)
    assert.match((await shell('true | ask')).stderr, /standard input was empty/)
    assert.doesNotMatch((await shell('ask < /dev/null')).stderr, /standard input/)
    assert.deepEqual(sent(), [attached('one\ntwo'), 'Go.', 'Go.'])
  })

  test('is left to a loop that reads it from a file', async (t) => {
    const { shell, sent } = await connected(t)
    assert.match((await shell('while read -r line; do ask; done < list.txt')).stderr, /partly read/)
    assert.deepEqual(sent(), ['Go.', 'Go.'])
  })

  test('is not waited for when it is a pipe that only the caller holds', async (t) => {
    const { shell, sent } = await connected(t)
    assert.match((await shell('mkfifo open; exec 3<> open; ask < open')).stderr, /was silent/)
    assert.deepEqual(sent(), ['Go.'])
  })

  const pipelines = {
    'in a shell with job control':
      'set -m; (exec 3>&1 > /dev/null; sleep 6; echo slow >&3) | "$NODE" "$PROGRAM" ask Go.',
    ...(process.platform === 'linux' && { 'in a script': '(sleep 6; echo slow) | ask' }),
  }
  for (const [where, script] of Object.entries(pipelines)) {
    test(`is waited for while the command before it runs, ${where}`, async (t) => {
      const { shell, sent } = await connected(t)
      assert.match((await shell(script)).stderr, /^Waiting for standard input/)
      assert.deepEqual(sent(), [attached('slow')])
    })
  }
})
