// Isolates our children as DSH creates or resumes them, and tells the registry of their turns.
import { loadAddon } from '../addon.js'
import { eventsOf, firstRoute, lastPersona, workspaceOf } from './compat.js'
import { sending } from './core.js'
import { isolate } from './isolate.js'
import { attachmentsOf, blocks, childMessage, inboxIds, lastReply, logEntries } from './messages.js'
import { messageOf } from './port.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function followChildren(ctx, core) {
  const { registry } = core
  /** @type {WeakMap<Dsh.Session, Dsh.Agent>} */
  const children = new WeakMap()
  /** Messages that came with a fresh snapshot of the host. @type {WeakSet<Dsh.Message>} */
  const delegated = new WeakSet()

  /** @param {Dsh.Agent} agent */
  function adopt(agent) {
    const { origin, parentSession = '' } = agent.session.header
    if (origin !== 'subagent') return
    const delegation = sending.getStore()
    const due = delegation && registry.created(agent.id, parentSession, delegation)
    if (due) return due
    const record = core.contain(() => stored(agent))
    const resume = () => record && registry.resumed(agent.id, parentSession, record)
    // Only a child that is surely ours may fail by us.
    return record?.provider === core.plugin.providerName ? resume() : core.contain(resume)
  }

  /** @type {Dsh.Events['agent/pre-step']} */
  async function admit({ agent }, next) {
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    const { messages } = decision
    if (!messages.some((message) => delegated.has(message))) await core.refresh()
    const log = logEntries(eventsOf(agent.session))
    const { taken, refusal, deferred } = registry.admit(
      agent.id,
      workspaceOf(agent),
      log,
      messages.map(childMessage),
    )
    for (const message of messages) if (deferred.includes(message.id)) agent.followup(message)
    if (refusal) throw new Error(refusal)
    const message = messages.find(({ id }) => id === taken?.id)
    if (!taken || !message) return { ...decision, messages: [] }
    return {
      ...decision,
      messages: [{ ...message, content: [...blocks(taken.text), ...attachmentsOf(message.content)] }],
    }
  }

  // Throwing here rolls the creation back, so a child is isolated or does not exist.
  ctx.on('agent/created', ({ agent }) => {
    const spec = adopt(agent)
    if (!spec) return
    try {
      isolate(agent, spec)
      agent.ctx.on('agent/pre-step', admit, { prepend: true })
    } catch (error) {
      loadAddon().reportSetup(spec.preset, agent.id, String(error))
      core.carryOut(registry.disposed(agent.id))
      throw new Error(loadAddon().cannotIsolate(messageOf(error)), { cause: error })
    }
    children.set(agent.session, agent)
    loadAddon().reportSetup(spec.preset, agent.id)
  })

  ctx.on('agent/inbox/inserted', ({ agent, message }) => {
    if (!children.has(agent.session)) return
    if (registry.queued(agent.id, message.id, message.source.kind, sending.getStore())) delegated.add(message)
  })

  ctx.on('agent/error', ({ agent, error }) => {
    if (children.has(agent.session)) registry.failed(agent.id, messageOf(error))
  })

  ctx.on('session/event', (session, { type, data }) => {
    const agent = type === 'turn/end' && children.get(session)
    if (!agent) return
    const ending = { reason: data.reason.kind, error: data.reason.error?.message, text: lastReply(session) }
    core.carryOut(registry.turnEnded(agent.id, ending))
  })

  ctx.on('agent/status', ({ agent, status }) => {
    if (status === 'idle' && children.has(agent.session))
      core.carryOut(registry.childIdle(agent.id, inboxIds(agent)))
  })
}

/**
 * @param {Dsh.Agent} agent
 * @returns {Native.StoredChild}
 */
function stored(agent) {
  const { session } = agent
  const { provider, label, persona } =
    eventsOf(session).findLast(({ type }) => type === 'subagent/descriptor')?.data ?? {}
  const last = { lastRoute: session.requestHeader()?.config, lastPersona: lastPersona(session) }
  return { provider, label, persona, workspace: workspaceOf(agent), route: firstRoute(agent), ...last }
}
