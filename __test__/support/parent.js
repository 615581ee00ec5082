import { until } from './basics.js'
import { ChatReply, readChatRequest } from './chat.js'
import { serve } from './server.js'

export const say = (text) => ({ text })
export const call = (name, args = {}) => ({ name, args })

/**
 * A scripted model for the main agent. Each request takes the next step of `script`: `say()`, `call()`, a list
 * of calls to make at once, or a function of the request that gives one of those. Later requests get "Done.".
 * A `script` that is itself a function answers every request.
 */
export async function startParent(t, script = []) {
  let calls = 0
  const parent = {
    /** The steps not yet taken. Push more at any time. */
    script: typeof script === 'function' ? script : [...script],
    /** The agent's requests, oldest first. */
    requests: [],
    /** DSH's requests for a session title, which take no step. */
    titleRequests: [],
    /** Waits for the request at `index`. */
    request: (index) => until(() => parent.requests[index], `parent request ${index}`),
    /** Waits for a request with `text` anywhere in its messages. */
    heard: (text) =>
      until(
        () => parent.requests.find((request) => request.text.includes(text)),
        `the parent to hear "${text}"`,
      ),
  }

  async function stepFor(request) {
    if (request.system.startsWith('Create a concise title')) {
      parent.titleRequests.push(request)
      return say('A title')
    }
    parent.requests.push(request)
    const step = typeof parent.script === 'function' ? parent.script : parent.script.shift()
    return (typeof step === 'function' ? await step(request) : step) ?? say('Done.')
  }

  const server = await serve(t, async (incoming, response) => {
    const request = await readChatRequest(incoming, response)
    const step = await stepFor(request)
    const reply = new ChatReply(response, request.body.model)
    if ('text' in step) return reply.delta(step.text).finish()
    const tool_calls = [step].flat().map(({ name, args }, index) => ({
      index,
      id: `call_${++calls}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    }))
    reply.delta({ tool_calls }).finish('tool_calls')
  })
  return Object.assign(parent, server)
}
