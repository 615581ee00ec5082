// A DSH row with the least that any logged child costs: no isolation, no network, and an answer that is already there.
import { randomUUID } from 'node:crypto'

export const inject = ['agents', 'llm', 'tools']

export const ANSWER = 'Forty-two.'

const blocks = (text) => [{ type: 'text', text }]
const message = (text) => ({
  id: randomUUID(),
  role: 'user',
  content: blocks(text),
  source: { kind: 'user' },
})

export function apply(ctx) {
  async function* stream() {
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'text-delta', index: 0, text: ANSWER }
    yield { type: 'block-end', index: 0, block: blocks(ANSWER)[0] }
    yield { type: 'finish', reason: { kind: 'stop' } }
  }
  ctx.llm.registerAdapter(['floor'], {
    providerInfo: (id) => ({ id, name: id }),
    providerRetryPolicy: () => undefined,
    listModels: async () => [],
    resolveModel: async (provider, id) => ({ provider, id, name: id }),
    stream,
  })

  const waiting = new Map()
  ctx.on('session/event', ({ id }, { type }) => type === 'turn/end' && waiting.get(id)?.())

  async function runChild(parent, prompt) {
    const descriptor = { version: 2, mode: 'one-shot', provider: 'floor', label: 'A task' }
    const handle = await parent.ctx.agents.create({
      sessionId: randomUUID(),
      meta: {
        parentSession: parent.id,
        origin: 'subagent',
        delegationDepth: 1,
        cwd: parent.session.header.cwd,
      },
      agentOptions: { provider: 'floor', model: 'floor' },
      setup: ({ agent }) => void agent.session.append('subagent/descriptor', descriptor),
    })
    await new Promise((resolve) => {
      waiting.set(handle.agent.id, resolve)
      handle.agent.followup(message(prompt))
    })
    setTimeout(() => handle.dispose(), 1000)
  }

  ctx.tools.register({
    name: 'floor',
    description: 'Always gives the same answer.',
    parameters: { type: 'object' },
    output: { schema: { type: 'string' }, render: (_, text) => blocks(text) },
    isConcurrencySafe: () => true,
    async execute({ prompt, run_in_background }, { agent }) {
      const answered = runChild(agent, prompt)
      if (run_in_background === false) return answered.then(() => ANSWER)
      answered.then(() => agent.steer(message(ANSWER)))
      return 'started'
    },
  })
}
