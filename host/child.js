// Recognises our children as DSH creates or resumes them, and tells Rust about each of their turns.
import { loadAddon } from '../addon.js'
import { eventsOf, inheritedOptions, lastPersona, workspaceOf } from './compat.js'
import { callersOnly, isolate } from './isolate.js'
import { history, incoming, lastReply, notice } from './messages.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function adoptChildren(ctx, core) {
  // Throwing here rolls the creation back, so a child is isolated or does not exist.
  ctx.on('agent/created', ({ agent }) => {
    if (agent.session.header.origin !== 'subagent') return
    const parent = () => ctx.agents.get(agent.session.header.parentSession ?? '')
    const child = loadAddon().adopt(core.plugin, newcomer(agent, parent()))
    if (!child) return
    try {
      isolate(agent, child)
      followTurns(agent, child, parent)
    } catch (error) {
      child.reportSetup(String(error))
      throw error
    }
    child.reportSetup()
  })
}

/**
 * @param {Dsh.Agent} agent
 * @param {Dsh.Agent | undefined} parent
 * @returns {Wire.Newcomer}
 */
function newcomer(agent, parent) {
  const { id, options, session } = agent
  return {
    id,
    parent: session.header.parentSession,
    workspace: workspaceOf(agent),
    options,
    parentOptions: inheritedOptions(agent, parent),
    descriptor: eventsOf(session).findLast(({ type }) => type === 'subagent/descriptor')?.data,
    lastRoute: session.requestHeader()?.config,
    lastPersona: lastPersona(session),
  }
}

/**
 * @param {Dsh.Agent} agent
 * @param {import('../native.js').Child} child
 * @param {() => Dsh.Agent | undefined} parent
 */
function followTurns(agent, child, parent) {
  const { ctx, session, inbox } = agent
  let wasStopped = false

  /** @param {{ isParked: boolean }} state */
  function forward({ isParked }) {
    const report = child.release(isParked)
    if (report) parent()?.steer(notice(report))
  }

  ctx.on(
    'agent/pre-step',
    async ({ step }, next) => {
      const decision = await next()
      if (decision.kind !== 'enter') return decision
      const messages = callersOnly(decision.messages)
      if (step > 1) {
        // Newer hosts steer a follow-up into the running turn. Each answer needs a turn's end of its own.
        for (const message of messages) agent.followup(message)
        return { ...decision, messages: [] }
      }
      child.admit(history(session), decision.messages.map(incoming))
      return { ...decision, messages }
    },
    { prepend: true },
  )

  ctx.on('session/event', (subject, { type, data }) => {
    if (subject !== session) return
    if (type === 'turn/start') forward({ isParked: false })
    if (type !== 'turn/end') return
    wasStopped = data.reason.kind === 'aborted'
    child.conclude({ reason: data.reason.kind, error: data.reason.error?.message, text: lastReply(session) })
  })

  ctx.on('agent/status', ({ status }) => {
    const queued = inbox.nextTurn.at(-1) ?? inbox.nextStep.at(-1)
    if (status !== 'idle' || !queued) return
    if (wasStopped) return forward({ isParked: true })
    // After a failed turn DSH would leave the queued follow-ups waiting for ever.
    inbox.remove(queued.id)
    agent.followup(queued)
  })
}
