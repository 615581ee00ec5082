// A DSH row that stands in for the main agent's model: it calls `subagent_tabbit` once, prints the result and
// exits. `npm start` loads it in place of the headless runner.
import { randomUUID } from 'node:crypto'

export const name = 'delegate-once'
export const inject = ['agentDefaultModel', 'agents', 'tools']

/**
 * @param {any} ctx
 * @param {{ task: string }} config
 */
export function apply(ctx, { task }) {
  // Not awaited: the delegation waits for the boot, and the boot for `apply`.
  delegate(ctx, task)
    .catch((error) => ({ isError: true, text: String(error) }))
    .then(({ isError, text }) => {
      console[isError ? 'error' : 'log'](text)
      ctx.get('appExit')(isError ? 1 : 0)
    })
}

/**
 * @param {any} ctx
 * @param {string} prompt
 */
async function delegate(ctx, prompt) {
  await ctx.get('loader').await()
  const { provider, model } = ctx.agentDefaultModel.currentSelection()
  const { agent } = await ctx.agents.create({
    sessionId: `session-${randomUUID()}`,
    meta: { cwd: process.cwd() },
    agentOptions: { provider, model },
  })
  /** @type {{ isError: boolean, content: { text?: string }[], value: any }} */
  const { isError, content, value } = await ctx.tools.execute({
    callId: randomUUID(),
    name: 'subagent_tabbit',
    arguments: { description: 'One delegation', prompt, run_in_background: false },
    agent,
    signal: new AbortController().signal,
  })
  // `content` is framed for a model to read, and `value` is not.
  return { isError, text: isError ? `${content[0].text}` : `${value.output[0].text}\n\n${value.receipt}` }
}
