import { until } from './basics.js'
import { ChatReply, readChatRequest } from './chat.js'
import { serve } from './server.js'

/**
 * A scripted gateway. `answer` is a text, a handler `(request, reply)` that returns a text or drives `reply`
 * itself, or a list of those whose last entry repeats. `gateway.answer` and `gateway.models` can be changed.
 */
export async function startGateway(t, answer = 'The child’s answer.') {
  const holds = []
  const gateway = {
    answer,
    models: ['DeepSeek-V4.1-Flash'],
    /** Chat requests, oldest first. */
    requests: [],
    /** Every other request: health probes and model lists. */
    probes: [],
    /** Waits for the chat request at `index`. */
    request: (index) => until(() => gateway.requests[index], `gateway request ${index}`),
    /** Keeps the next chat request unanswered until the returned function is called. */
    hold() {
      const { promise, resolve } = Promise.withResolvers()
      holds.push(promise)
      return resolve
    },
  }

  async function chat(incoming, response) {
    const request = await readChatRequest(incoming, response)
    const answers = [gateway.answer].flat()
    const next = answers[gateway.requests.length] ?? answers.at(-1)
    gateway.requests.push(request)
    await holds.shift()
    const reply = new ChatReply(response, request.body.model)
    const text = typeof next === 'function' ? await next(request, reply) : next
    if (typeof text === 'string') reply.delta(text).finish()
  }

  function probe({ url: path, headers }, response) {
    gateway.probes.push({ at: performance.now(), path, headers })
    const data = gateway.models.map((model) =>
      typeof model === 'string' ? { id: model, object: 'model' } : model,
    )
    const body = { '/healthz': { ok: true }, '/v1/models': { object: 'list', data } }[path]
    new ChatReply(response).json(body ? 200 : 404, body ?? { error: { message: 'Not found' } })
  }

  const server = await serve(t, (incoming, response) =>
    incoming.url.endsWith('/chat/completions') ? chat(incoming, response) : probe(incoming, response),
  )
  return Object.assign(gateway, server)
}
