// Delegations through the tool, beside DSH's stock child on its stock client.
import assert from 'node:assert/strict'
import { inBackground, inForeground, until } from '../__test__/support/index.js'
import { ANSWER } from './support/floor.js'
import { compare, medians } from './support/report.js'
import { openStage, source, stream, viaStock } from './support/stage.js'

const peer = 'stock child'
const viaFloor = (prompt) => ({ ...inForeground(prompt), name: 'floor' })

/** Also shows the best result that any logged child could have. */
function compareWithFloor(measure, [ours, stock, floor], factor) {
  compare(measure, [ours, stock], { peer, factor })
  compare(`${measure}, by a child that does nothing`, [floor, stock], { peer })
}

export default async function (t) {
  const patch = [{ insert: [{ id: 'floor', name: import.meta.resolve('./support/floor.js') }] }]
  const { home, web, perform } = await openStage(t, { patch })
  const { gateway, parent } = home

  async function race(
    rounds,
    { deltas = [ANSWER], prompt = 'Think.', width = 1, tools = [inForeground, viaStock] },
  ) {
    gateway.answer = stream(deltas)
    const contender = (tool) => async (round) => {
      const { ms, results, session } = await perform(Array.from({ length: width }, () => tool(prompt)))
      assert.ok(results.length === width && results.every((result) => result.includes(deltas[0])))
      if (round === 0) assert.equal((await session.children()).length, width)
      gateway.requests.length = 0
      return ms
    }
    return medians(rounds, tools.map(contender), { warmUps: rounds >> 2 })
  }

  const around = async (tool) => {
    await perform(tool('Think.'))
    const { text, body } = gateway.requests.at(-1)
    return text.length - 'Think.'.length + (body.tools ? JSON.stringify(body.tools).length : 0)
  }
  const sizes = [await around(inForeground), await around(viaStock)]
  compare('Characters around the task', sizes, { peer, unit: 'chars', factor: 60 })

  const tools = [inForeground, viaStock, viaFloor]
  compareWithFloor('Short delegation', await race(28, { tools }), 1.4)

  /** From the tool call to the first request that holds the answer. */
  const inTheBackground = (name) => async () => {
    gateway.answer = stream([ANSWER])
    const session = await web.createSession()
    await session.ask()
    parent.requests.length = 0
    let started
    parent.script.push(() => {
      started = performance.now()
      return { ...inBackground('Think.'), name }
    })
    await session.prompt()
    const { at } = await parent.heard(ANSWER)
    await session.idle()
    return at - started
  }
  compareWithFloor(
    'Background delegation',
    await medians(20, ['subagent_tabbit', 'stock', 'floor'].map(inTheBackground)),
    1.4,
  )

  const cancelling = (tool) => async () => {
    gateway.answer = (_, reply) => void reply.delta('So far')
    gateway.requests.length = 0
    parent.script.push(tool('Think.'))
    const session = await web.createSession()
    await session.prompt()
    const { closed } = await until(() => gateway.requests[0])
    const started = performance.now()
    const [ms] = await Promise.all([closed.then(() => performance.now() - started), session.cancel()])
    await session.idle()
    return ms
  }
  compare('Cancel to closed socket', await medians(6, [inForeground, viaStock].map(cancelling)), {
    peer,
    atMost: 100,
  })

  const words = (count) => Array.from({ length: count }, (_, n) => `w${n % 97} `)
  compare('18,000-character task', await race(12, { prompt: source(18_000) }), { peer })
  compare('500-delta answer', await race(12, { deltas: words(500) }), { peer })
  compare('8,000-delta answer', await race(8, { deltas: words(8000) }), { peer, factor: 12 })
  // Last, because DSH slows down with each session that it stores.
  compareWithFloor('32 delegations at once', await race(5, { width: 32, tools }), 2)
}
