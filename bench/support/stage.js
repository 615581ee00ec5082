// One `dsh web` in which our tool and DSH's stock child use the same scripted gateway.
import assert from 'node:assert/strict'
import { call, createHome, say, stockRow, until, usersProvider } from '../../__test__/support/index.js'

const MODEL = 'DeepSeek-V4.1-Flash'

/** The stock tool on DSH's `spawn` provider and its stock client. */
export const viaStock = (prompt) => call('stock', { description: 'A task', prompt, run_in_background: false })

/** A whole stream, ready to write in one go. */
export function stream(deltas) {
  const frame = (delta, finish_reason = null) =>
    `data: ${JSON.stringify({ id: 'bench', object: 'chat.completion.chunk', model: MODEL, choices: [{ index: 0, delta, finish_reason }] })}\n\n`
  const body = Buffer.from(
    `${deltas.map((content) => frame({ content })).join('')}${frame({}, 'stop')}data: [DONE]\n\n`,
  )
  return (_, { response }) => void response.writeHead(200, { 'content-type': 'text/event-stream' }).end(body)
}

/** Source-like text of `size` characters, different for each `seed`. */
export function source(size, seed = 0) {
  const line = (n) =>
    `export const value${n} = compute(${(n * 7919 + seed * 104_729) % 100_003}, 'item ${n}')\n`
  return Array.from({ length: Math.ceil(size / 40) }, (_, n) => line(n))
    .join('')
    .slice(0, size)
}

export async function openStage(t, { settings, patch = [], ...options } = {}) {
  const stock = stockRow({
    provider: 'spawn',
    toolName: 'stock',
    agentOptions: { provider: 'stock', model: MODEL },
  })
  const wide = { id: 'agent-loop', config: { agents: [], maxParallelToolCalls: 32 } }
  const home = await createHome(t, { ...options, patch: [{ insert: [stock] }, wide, ...patch] })
  home.writeSettings({ maxConcurrency: 32, ...settings }, usersProvider('stock', home.gateway.url, MODEL))
  const web = await home.startWeb()

  /** Takes `steps` in a new session. `ms` runs from the first tool call to the request after the last. */
  async function perform(...steps) {
    const { parent } = home
    const titles = parent.titleRequests.length
    const { promise, resolve } = Promise.withResolvers()
    let started
    const first = async () => {
      // The session's title is DSH's work too, but no part of a delegation.
      await until(() => parent.titleRequests.length > titles)
      await new Promise((settled) => setTimeout(settled, 60))
      started = performance.now()
      return steps[0]
    }
    const last = (request) => {
      resolve(request)
      return say('Done.')
    }
    parent.script.push(first, ...steps.slice(1), last)
    const session = await web.createSession()
    await session.prompt()
    const request = await promise
    await until(async () => (await session.history()).some(({ type }) => type === 'turn/end'))
    for (const result of request.toolResults) assert.doesNotMatch(result, /^Error/)
    const added = request.messages.slice(request.messages.findIndex(({ role }) => role === 'assistant'))
    parent.requests.length = 0
    return { ms: request.at - started, results: request.toolResults, added, session }
  }

  return { home, web, perform }
}
