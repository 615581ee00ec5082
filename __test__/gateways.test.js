// What holds of any gateway in every mode: foreground, background, follow-ups and the program.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { setTimeout } from 'node:timers/promises'
import {
  createUser,
  inBackground,
  news,
  sendMessage,
  startDesks,
  startGateway,
  tabbit,
  until,
} from './support/index.js'

const spent = (reply) => reply.json(502, { error: { message: 'No more today', code: 492 } })
const llama = (context) => [{ id: 'smol', owned_by: 'llamacpp', meta: { n_ctx: context } }]

/** Writes `whole` in pieces of `size`, and begins each later piece with the words that it is asked to repeat. */
const inPieces = (whole, size) => (request, reply) => {
  const isContinuation = request.last.startsWith('Your reply was cut off')
  const repeated = isContinuation ? request.last.slice(request.last.indexOf('\n') + 1) : ''
  const from = whole.indexOf(repeated) + repeated.length
  reply
    .delta(repeated + whole.slice(from, from + size))
    .finish(from + size < whole.length ? 'length' : 'stop')
}

const numbered = (count) => Array.from({ length: count }, (_, n) => `const line${n} = ${n}\n`).join('')

test('in DSH', async (t) => {
  const { web, parent, desk } = await startDesks(t)

  /** A session with a gateway of its own, since what is learnt of a gateway is remembered. */
  async function open(t, { answer, models, settings, files }) {
    const gateway = await startGateway(t, answer)
    if (models) gateway.models = models
    const unset = { agentModel: '', fallbackModels: '', inputLimitChars: '', maxConcurrency: '' }
    await web.updateSettings({ ...unset, ...settings, gatewayUrl: gateway.url })
    return { gateway, ...(await desk({ files })) }
  }

  /** Takes a step that a child answers in the background, and gives the report. */
  async function report({ session }, step) {
    const before = parent.requests.length
    parent.script.push(step)
    await session.ask()
    const isReport = (text) => /\[tabbit:|failed/.test(text)
    return until(
      () =>
        parent.requests
          .slice(before + 1)
          .map(news)
          .find(isReport),
      'a report',
    )
  }

  const modes = {
    foreground: (at) => at.use(tabbit()),
    background: (at) => report(at, inBackground('Do it.')),
    async 'a follow-up'(at) {
      const { answer } = at.gateway
      at.gateway.answer = 'Ready.'
      await report(at, inBackground('First.'))
      Object.assign(at.gateway, { answer, requests: [] })
      return report(at, sendMessage('Do it.'))
    },
  }

  for (const [mode, delegate] of Object.entries(modes)) {
    await t.test(`${mode}: the only model answers, within the limit of its context`, async (t) => {
      const at = await open(t, { models: llama(4000) })
      assert.match(await delegate(at), /\[tabbit: smol · \d+ of 9,000 chars/)
      assert.equal(at.gateway.requests[0].body.model, 'smol')
      assert.equal(at.gateway.probes.filter(({ path }) => path === '/v1/models').length, 1)
    })

    await t.test(`${mode}: spent quota falls back, and is remembered`, async (t) => {
      const answer = ({ body }, reply) => (body.model === 'b' ? 'From b.' : spent(reply))
      const at = await open(t, { answer, settings: { agentModel: 'main', fallbackModels: ['a', 'b'] } })
      assert.match(
        await delegate(at),
        /From b\..*b \(asked for main\).*fell back from main \(code 492.*a \(code/s,
      )
      assert.match(await at.use(tabbit()), /From b\..*fell back from main/s)
      assert.deepEqual(
        at.gateway.requests.map(({ body }) => body.model),
        ['main', 'a', 'b', 'b'],
      )
    })

    await t.test(`${mode}: an answer that a token limit cuts is continued`, async (t) => {
      const whole = numbered(20).trimEnd()
      const told = await delegate(await open(t, { answer: inPieces(whole, 150) }))
      assert.ok(told.includes(whole), told)
      assert.match(told, /3 requests.*continued 2 times after a token limit\]/)
    })

    await t.test(
      `${mode}: reasoning before a lone </think> is in neither the answer nor the history`,
      async (t) => {
        const answer = (_, reply) => reply.delta('Musing.\n').delta('</think>\n\n').delta('Paris.').finish()
        const at = await open(t, { answer })
        const told = await delegate(at)
        assert.ok(told.includes('Paris.') && !told.includes('Musing'), told)
        if (mode === 'foreground') return
        await report(at, sendMessage('Sure?'))
        assert.equal(at.gateway.requests.at(-1).messages.at(-2).content, 'Paris.')
      },
    )
  }

  await t.test('a task that met code 492 is still there for "try again"', async (t) => {
    const at = await open(t, { answer: [(_, reply) => spent(reply), 'Now it works.'] })
    assert.match(await report(at, inBackground('The real task.')), /492/)
    assert.match(await report(at, sendMessage('Try again.')), /Now it works/)
    assert.match(at.gateway.requests[1].text, /The real task\..*Try again\./s)
  })

  await t.test('no fallback is asked once text has arrived, and all are named when all fail', async (t) => {
    const midway = (_, reply) =>
      reply
        .delta('Half')
        .frame({ error: { message: 'No', code: 492 } })
        .finish()
    const settings = { agentModel: 'main', fallbackModels: 'a' }
    const at = await open(t, { answer: [midway, (_, reply) => spent(reply)], settings })
    assert.match(await at.use(tabbit()), /492.*Half/s)
    assert.equal(at.gateway.requests.length, 1)
    for (const sent of [3, 5]) {
      assert.match(await at.use(tabbit()), /After main \(code 492.*\), a failed\..*No more today/)
      assert.equal(at.gateway.requests.length, sent)
    }
  })

  await t.test(
    'an answer that never ends fails with all its text, and no request is over the limit',
    async (t) => {
      const whole = numbered(400)
      const at = await open(t, { answer: inPieces(whole, 900), settings: { inputLimitChars: 1500 } })
      const told = await at.use(tabbit())
      assert.ok(/still unfinished/.test(told) && told.includes(whole.slice(0, 3590)), told)
      assert.deepEqual(
        at.gateway.requests.map(({ text }) => text.includes('Do it.') && text.length <= 1500),
        [true, true, true, true],
      )
    },
  )

  await t.test('a draft that a token limit cuts lands whole', async (t) => {
    const at = await open(t, { answer: inPieces(`\`\`\`js\n${numbered(20)}\`\`\``, 200) })
    await at.use(tabbit({ write_to: ['new.js'] }))
    assert.equal(at.read('new.js'), numbered(20))
  })

  await t.test('a gateway that damages code gets no draft', async (t) => {
    const at = await open(t, { models: [{ id: 'best', owned_by: 'tabbit', supports_streaming: true }] })
    assert.match(await at.use(tabbit({ write_to: ['new.js'] })), /Nothing was sent.*hoinata/)
    assert.deepEqual(at.gateway.requests, [])
  })

  await t.test('a split of Chinese is cut to the context, and a written 19000 wins over it', async (t) => {
    const files = { 'zh.txt': '渡轮离开港口，海鸥跟着它。\n'.repeat(500) }
    const split = await open(t, { models: llama(4096), files })
    assert.match(await split.use(tabbit({ files: ['zh.txt'], split: true })), /\[tabbit: smol/)
    assert.ok(split.gateway.requests.every(({ text }) => text.length < 3072))

    const written = await open(t, { models: llama(4096), files, settings: { inputLimitChars: 19000 } })
    assert.match(await written.use(tabbit({ files: ['zh.txt'] })), /of 19,000 chars/)
  })

  await t.test(
    'a shared remote chat gets one request at a time, and a call that waits says so',
    async (t) => {
      const at = await open(t, { models: [{ id: 'm', owned_by: 'tabbit' }] })
      const release = at.gateway.hold()
      const second = () => at.gateway.request(0).then(() => inBackground('Second.'))
      parent.script.push(inBackground('First.'), second)
      const asked = at.session.ask()
      assert.match((await parent.request(2)).toolResults[1], /^started subagent \S+ \(queued/)
      assert.equal(at.gateway.requests.length, 1)
      release()
      await Promise.all([asked, at.gateway.request(1)])
    },
  )
})

describe('the program', () => {
  async function ask(t, answer, { models, args = [], json = true } = {}) {
    const gateway = await startGateway(t, answer)
    if (models) gateway.models = models
    return createUser(t)[json ? 'json' : 'run'](['ask', 'Do it.', '--url', gateway.url, ...args])
  }

  test('takes the model and the limit from the gateway', async (t) => {
    const { receipt } = await ask(t, 'Yes.', { models: llama(4000) })
    assert.deepEqual([receipt.asked, receipt.limit], ['smol', 9000])
  })

  test('previews with that limit', async (t) => {
    assert.equal((await ask(t, 'Yes.', { models: llama(4000), args: ['--dry-run'] })).limit, 9000)
  })

  test('splits short lines, whose numbers are dense, into parts that the context takes', async (t) => {
    const gateway = Object.assign(await startGateway(t), { models: llama(4096) })
    const user = createUser(t, { 'work/list.txt': 'An item\n'.repeat(2000) })
    const result = await user.json(['ask', 'Sum up.', '--url', gateway.url, '--file', 'list.txt', '--split'])
    assert.ok(result.ok && result.receipt.sent < 6000, JSON.stringify(result))
  })

  test('falls back, and continues', async (t) => {
    const pieces = inPieces(numbered(20), 200)
    const answer = (request, reply) => (request.body.model === 'b' ? pieces(request, reply) : spent(reply))
    const { stdout, stderr } = await ask(t, answer, { args: ['--set', 'fallbackModels=b'], json: false })
    assert.equal(stdout, numbered(20))
    assert.match(stderr, /continued 1 time.*fell back from/)
  })

  test('keeps reasoning before a lone </think> out of a pipe', async (t) => {
    const answer = (_, reply) => reply.delta('Musing.\n').delta('</think>\n\nParis.').finish()
    assert.equal((await ask(t, answer, { json: false })).stdout, 'Paris.\n')
  })

  test('holds back the whole answer of a model that has taken text back before', async (t) => {
    const user = createUser(t)
    const answer = async (_, reply) => {
      reply.delta('Musing.\n')
      // The first time, the program prints this. The second time, it would have by now.
      await (gateway.requests.length === 1 ? until(() => first.output.stdout) : setTimeout(1500))
      reply.delta('</think>\n\nParis.').finish()
    }
    const gateway = await startGateway(t, answer)
    const first = user.start(['ask', 'Do it.', '--url', gateway.url])
    assert.match((await first.exited).stderr, /not part of the answer/)
    assert.equal((await user.run(['ask', 'Do it.', '--url', gateway.url])).stdout, 'Paris.\n')
  })

  test('doctor says what it found', async (t) => {
    const gateway = Object.assign(await startGateway(t), { models: llama(4000) })
    const { code, stdout } = await createUser(t).run([
      'doctor',
      '--url',
      gateway.url,
      '--set',
      'fallbackModels=b',
    ])
    assert.equal(code, 0, stdout)
    for (const fact of [/llama\.cpp/, /4,000 tokens/, /9,000/, /smol/, /no model "b"/])
      assert.match(stdout, fact)
  })
})
