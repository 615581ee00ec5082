// How children are started and reached.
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
 * The user's own limit on hosts that have that setting, and otherwise the stock tool's.
 * @param {Dsh.Subagents} subagents
 */
export const depthLimit = (subagents) => subagents.resolveMaxDepth?.() ?? 3

/**
 * Starts a one-shot child.
 * @param {Dsh.Subagents} subagents
 * @param {string} provider
 * @param {Dsh.ChildRequest} request
 * @param {AbortSignal} signal
 * @returns {Promise<Dsh.Run>}
 */
export async function startRun(subagents, provider, request, signal) {
  if (!subagents.startActivation) return subagents.start(provider, { ...request, signal })
  const { parent } = request
  const run = await subagents.startActivation(activation(provider, request, signal, 'caller'))

  // There the signal covers only the start, and a result does not say why it failed.
  const dispose = () => run.dispose()
  // Whoever awaits the result disposes too, and hears of a failure then.
  const stop = () => dispose().catch(() => {})
  if (signal.aborted) stop()
  signal.addEventListener('abort', stop)
  const session = parent.ctx.agents.get(run.childId)?.session
  const result = run.result.then((result) =>
    session && result.stopReason === 'error' ? { diagnostic: lastError(session), ...result } : result,
  )
  return { id: run.childId, result, dispose }
}

/**
 * Whether the host had no room under its cap on live children.
 * @param {unknown} error
 */
export const isCapRefusal = (error) => Object(error).code === 'ACTIVATION_LIMIT_REACHED'

/**
 * Puts `around` before each child that DSH composes itself for `provider`, and leaves all others alone. DSH tells
 * a provider nothing of such a request, and would record the parent's model and tools for the child's resumption.
 * @param {Dsh.Context} ctx
 * @param {string} provider
 * @param {(request: Dsh.StartRequest, compose: (changes: object) => Promise<object>) => Promise<object>} around
 */
export function aroundComposing(ctx, provider, around) {
  const { subagents } = ctx
  const name = subagents.startActivation ? 'startActivation' : 'startContinuable'
  const original = Object.getOwnPropertyDescriptor(subagents, name)
  const start = original?.value ?? Object.getPrototypeOf(subagents)[name]
  let isLoaded = true
  /** @this {Dsh.Subagents} @param {Dsh.StartRequest & { provider: string, request?: object }} spec */
  function value(spec) {
    if (!isLoaded || spec.provider !== provider) return start.call(this, spec)
    const compose = (/** @type {object} */ changes) =>
      start.call(this, {
        ...spec,
        ...changes,
        ...(spec.request && { request: { ...spec.request, ...changes } }),
      })
    return around({ delivery: 'parent', ...spec, ...spec.request }, compose)
  }
  ctx.effect(() => {
    Object.defineProperty(subagents, name, { value, configurable: true, writable: true })
    // Not taken off again, since another plugin may have built on it.
    return () => void (isLoaded = false)
  })
}

/**
 * The log of one of this parent's children, live or stored.
 * @param {Dsh.Context} ctx
 * @param {Dsh.Agent} parent
 * @param {string} child
 */
export async function childEvents(ctx, parent, child) {
  const log = await readLog(ctx, child)
  if (log?.header.parentSession !== parent.id) throw new Error(`You have no subagent "${child}".`)
  return log.events
}

/**
 * @param {Dsh.Context} ctx
 * @param {string} id
 */
async function readLog(ctx, id) {
  const live = ctx.agents.get(id)?.session
  if (live) return { header: live.header, events: eventsOf(live) }
  const inspected = await ctx.get('sessionPersistence')?.inspect?.(id)
  if (inspected) return { header: inspected.meta, events: inspected.events }
  const queried = await ctx.get('sessionQuery')?.readSession(id)
  return queried && { header: queried.session, events: queried.events }
}

/** @param {Dsh.Session} session */
const lastError = (session) =>
  eventsOf(session).findLast(({ type }) => type === 'turn/end')?.data.reason.error?.message

/**
 * Hosts read the request either nested or flat, and nothing tells which.
 * @param {string} provider
 * @param {Dsh.ChildRequest} request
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
 * @param {Dsh.ChildRequest} request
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
