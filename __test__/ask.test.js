// `ask()`, from the packed package in a plain Node project.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from '../scripts/lib/project.js'
import { npm, run, start } from '../scripts/lib/run.js'
import { PATIENCE_MS } from './support/basics.js'
import { closedUrl, startGateway, temporaryFolder, until, writeFiles } from './support/index.js'
import { startRegistry } from './support/registry.js'

const CONSUMER = `
import { type AskError, ask } from 'dsh-tabbit-brain'
const pieces: string[] = []
const { signal } = new AbortController()
const files = ['a.js'] as const
try {
  const { answer, receipt } = await ask({ prompt: 'Go.', files, signal, onText: (text) => pieces.push(text) })
  pieces.push(answer, receipt.ms.toFixed(), ...receipt.notes)
  // @ts-expect-error
  await ask({ files })
  // @ts-expect-error
  await ask({ prompt: 'Go.', settings: { gatewayURL: '' } })
} catch (error) {
  const { code, help, partial } = error as AskError
  if (code === 'TABBIT_NO_ANSWER') pieces.push(help, partial)
}
`

test('ask() in a plain Node project', async (t) => {
  const cwd = temporaryFolder(t)
  writeFiles(cwd, {
    'package.json': { private: true, type: 'module' },
    'app/a.txt': 'one\n',
    'b.txt': 'two\n',
  })
  const { url: registry } = await startRegistry(t)
  await npm(['install', `--registry=${registry}`, '--cache=.npm', '--no-audit', 'dsh-tabbit-brain'], { cwd })

  /**
   * Runs the function `body` in a fresh process, which must then exit by itself. It gets an `ask` that knows the
   * gateway, and `outcome` gives what it returns or throws.
   */
  async function project(t, answer, body) {
    const gateway = await startGateway(t, answer)
    const program = `
      import { ask } from 'dsh-tabbit-brain'
      const settings = { gatewayUrl: '${gateway.url}' }
      const flat = (error) => ({ ...error, message: error.message, isError: error instanceof Error })
      const body = ${body}
      const outcome = await body((options) => ask({ prompt: 'Go.', settings, ...options }), ask, flat).catch(flat)
      console.log(JSON.stringify(outcome))`
    const env = { ...process.env, DSH_HOME: cwd, DSH_TABBIT_BRAIN_STATE: join(cwd, 'state') }
    const options = { cwd, env, timeout: PATIENCE_MS }
    const { output, exited } = start(process.execPath, ['--input-type=module', '--eval', program], options)
    const outcome = exited.then(({ code, stdout, stderr }) => {
      assert.equal(code, 0, stderr)
      return JSON.parse(stdout)
    })
    return { gateway, output, outcome }
  }

  await t.test('is typed', async () => {
    writeFiles(cwd, { 'consumer.ts': CONSUMER })
    const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022']
    await run(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), ...options, 'consumer.ts'], {
      cwd,
    })
  })

  await t.test('resolves to the answer and its receipt, with files from `cwd` and no further', async (t) => {
    const { gateway, outcome } = await project(t, 'Fine.', async (ask, _, flat) => [
      await ask({ cwd: 'app', files: ['a.txt'], persona: 'Be curt.', model: undefined }),
      await ask({ cwd: 'app', files: ['../b.txt'] }).catch(flat),
    ])
    const [result, refusal] = await outcome
    assert.deepEqual(Object.keys(result), ['answer', 'receipt'])
    assert.deepEqual([result.answer, result.receipt.notes], ['Fine.', ['1 file attached']])
    assert.deepEqual(
      Object.keys(result.receipt),
      'asked answered sent limit requests total ms notes'.split(' '),
    )
    assert.match(refusal.message, /outside the workspace/)
    assert.deepEqual(
      gateway.requests.map(({ text }) => text),
      ['Be curt.\nGo.\n\n### a.txt\n```\n1|one\n```'],
    )
  })

  await t.test('streams every piece in order before it settles', async (t) => {
    const words = Array.from({ length: 5000 }, (_, at) => ` ${at}`)
    const answer = async (_, reply) => {
      reply.delta({ reasoning_content: 'Hmm.' }).delta('First')
      await until(() => running.output.stderr === 'First')
      for (const word of words) reply.delta(word)
      reply.finish()
    }
    const running = await project(t, answer, async (ask) => {
      let heard = ''
      const { answer } = await ask({ onText: (text) => process.stderr.write((heard += text) && text) })
      return [heard, answer]
    })
    assert.deepEqual(await running.outcome, Array(2).fill(`First${words.join('')}`))
  })

  await t.test('gives an exploration’s answer whole, without its requests for more', async (t) => {
    const { outcome } = await project(t, ['```need\napp/a.txt\n```', 'Found.'], async (ask) => {
      const pieces = []
      await ask({ explore: ['app'], onText: (text) => pieces.push(text) })
      return pieces
    })
    assert.deepEqual(await outcome, ['Found.'])
  })

  await t.test(
    'takes back text that proves to be reasoning, and holds that model’s text afterwards',
    async (t) => {
      const answer = async (_, reply) => {
        reply.delta('Musing')
        await until(() => running.output.stderr)
        return '</think>Sure.'
      }
      const running = await project(t, answer, async (ask) => {
        const calls = []
        const onText = (...call) => process.stderr.write(String(calls.push(call)))
        await ask({ onText })
        await ask({ onText })
        return calls
      })
      assert.deepEqual(await running.outcome, [['Musing'], ['', true], ['Sure.'], ['Sure.']])
    },
  )

  await t.test('rejects with the code, the next step and the partial text', async (t) => {
    const { isError, code, help, partial } = await (
      await project(
        t,
        (_, reply) => reply.delta('Half').drop(),
        (ask) => ask(),
      )
    ).outcome
    assert.deepEqual([isError, code, help.length > 0, partial], [true, 'TABBIT_NO_ANSWER', true, 'Half'])
    const down = await project(t, '', `(ask) => ask({ settings: { gatewayUrl: '${await closedUrl()}' } })`)
    assert.equal((await down.outcome).code, 'TABBIT_UNREACHABLE')
  })

  await t.test('rejects wrong options by name, and sends nothing', async (t) => {
    const { gateway, outcome } = await project(t, '', (ask, bare, flat) => {
      const wrong = [
        { prompt: ' ' },
        { file: ['a'] },
        { onText: 1 },
        { signal: {} },
        { settings: { url: 1 } },
      ]
      return Promise.all([bare('Go.'), ...wrong.map(ask)].map((call) => call.catch(flat)))
    })
    const said = (await outcome).map(({ code, message }) => `${code} ${message}`).join('\n')
    const causes = ['takes an object', '`prompt`', '`file`', '`onText`', '`signal`'].map(
      (cause) => `USAGE .*${cause}`,
    )
    assert.match(said, new RegExp([...causes, 'SETTINGS .*url'].join('.*\nTABBIT_')))
    assert.equal(gateway.requests.length, 0)
  })

  await t.test('ends its request when aborted, and sends none if it already was', async (t) => {
    const { gateway, outcome } = await project(
      t,
      (_, reply) => void reply.delta('So far'),
      async (ask, _, flat) => {
        const stop = new AbortController()
        const options = { signal: stop.signal, onText: () => stop.abort() }
        return [await ask(options).catch(flat), await ask(options).catch(flat)]
      },
    )
    assert.deepEqual(
      (await outcome).map(({ name, code, partial }) => [name, code, partial]),
      [
        ['AbortError', 'TABBIT_CANCELLED', 'So far'],
        ['AbortError', 'TABBIT_CANCELLED', ''],
      ],
    )
    assert.equal(gateway.requests.length, 1)
  })

  await t.test('ends its request and rejects when `onText` throws or rejects', async (t) => {
    const { outcome } = await project(
      t,
      (_, reply) => void reply.delta('So far'),
      (ask, _, flat) => {
        const callbacks = [() => JSON.parse('Boom'), () => Promise.reject(new Error('Boom'))]
        return Promise.all(callbacks.map((onText) => ask({ onText }).catch(flat)))
      },
    )
    for (const { message, partial } of await outcome)
      assert.match(`${message} ${partial}`, /^onText threw.*Boom.* So far$/)
  })
})
