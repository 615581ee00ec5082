// How children are started and reached.
import { once } from 'node:events'
import { eventsOf } from './session.js'

/**
 * @param {Dsh.Context} ctx
 * @param {Record<string, boolean>} capabilities
 */
export const capabilitiesHere = (ctx, capabilities) =>
  // Such a host never calls `start`, and collects structured output through a tool.
  ctx.subagents.startActivation ? { ...capabilities, outputSchema: false } : capabilities

/** @param {Dsh.Context} ctx */
export const ignoresOverrides = ({ subagents }) =>
  !['spawn', 'fork'].some((name) => subagents.getProvider(name)?.capabilities.persona)

/**
 * A sentence that names them, on hosts that can list them.
 * @param {Dsh.Subagents} subagents
 */
export const knownProviders = (subagents) =>
  subagents.list ? ` It has: ${subagents.list().join(', ')}.` : ''

/**
 * The user's own limit, on hosts that have that setting.
 * @param {Dsh.Subagents} subagents
 * @param {number} fallback
 */
export const depthLimit = (subagents, fallback) => subagents.resolveMaxDepth?.() ?? fallback

/**
 * Starts a one-shot child.
 * @param {Dsh.Subagents} subagents
 * @param {string} provider
 * @param {{ label: string, parent: Dsh.Agent }} request
 * @param {AbortSignal} signal
 * @returns {Promise<Dsh.Run>}
 */
export async function startRun(subagents, provider, request, signal) {
  if (!subagents.startActivation) return subagents.start(provider, { ...request, signal })
  const { parent } = request
  const start = subagents.startActivation.bind(subagents, activation(provider, request, signal, 'caller'))
  const run = await inTurn(parent, start, signal)

  // There the signal covers only the start, and a result does not say why it failed.
  const dispose = () => run.dispose()
  // Whoever awaits the result disposes too, and hears of a failure then.
  const stop = () => dispose().catch(() => {})
  if (signal.aborted) stop()
  signal.addEventListener('abort', stop)
  const session = parent.ctx.agents.get(run.childId)?.session
  const result = run.result.then((result) => ({ diagnostic: session && lastError(session), ...result }))
  return { id: run.childId, result, dispose }
}

/**
 * For each parent, the end of each one-shot child. That of a child which could not start rejects.
 * @type {WeakMap<Dsh.Agent, Set<Promise<unknown>>>}
 */
const endings = new WeakMap()

/**
 * Waits for room under the host's cap on live children, but only behind the parent's other one-shot children:
 * any other child could be waiting for this one.
 * @param {Dsh.Agent} parent
 * @param {() => Promise<Dsh.Activation>} start
 * @param {AbortSignal} signal
 */
async function inTurn(parent, start, signal) {
  const siblings = endings.get(parent) ?? new Set()
  endings.set(parent, siblings)
  const aborted = once(signal, 'abort')
  for (;;) {
    const starting = start()
    const ending = starting.then(({ result }) => Promise.allSettled([result]))
    siblings.add(ending)
    Promise.allSettled([ending]).then(() => siblings.delete(ending))
    try {
      return await starting
    } catch (error) {
      if (/** @type {{ code?: string }} */ (error).code !== 'ACTIVATION_LIMIT_REACHED') throw error
      await Promise.race([Promise.any(siblings), aborted]).catch(() => Promise.reject(error))
      signal.throwIfAborted()
    }
  }
}

/** @param {Dsh.Session} session */
const lastError = (session) =>
  eventsOf(session).findLast(({ type }) => type === 'turn/end')?.data.reason.error?.message

/**
 * Hosts read the request either nested or flat, and nothing tells which.
 * @param {string} provider
 * @param {{ label: string }} request
 * @param {AbortSignal} signal
 * @param {'parent' | 'caller'} delivery
 */
const activation = (provider, request, signal, delivery) => ({
  ...request,
  request,
  provider,
  signal,
  delivery,
})

/**
 * Starts a continuable child and returns its id.
 * @param {Dsh.Subagents} subagents
 * @param {string} provider
 * @param {{ label: string }} request
 * @param {AbortSignal} signal
 */
export async function startChild(subagents, provider, request, signal) {
  const spec = activation(provider, request, signal, 'parent')
  const started = subagents.startActivation?.(spec) ?? subagents.startContinuable(spec)
  return (await started).childId
}

/**
 * @param {Dsh.Subagents} subagents
 * @param {Dsh.Agent} parent
 * @param {string} child
 * @param {Dsh.Block[]} content
 * @param {AbortSignal} signal
 */
export function followUp(subagents, parent, child, content, signal) {
  if (!subagents.followup) return subagents.sendMessage(parent, child, content, { signal })
  const source = { kind: 'coordinator', form: 'relay', senderSessionId: parent.id }
  return subagents.followup(parent, child, content, { source, signal })
}
