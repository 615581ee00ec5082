// Tells the registry of each parent's turns and inbox, so that every report reaches its log.
import { hasPage, isNotice, onJobRead } from './compat.js'
import { cancellable, notice } from './core.js'
import { inboxIds, lastStep, textOf } from './messages.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function followParents(ctx, core) {
  const { registry } = core

  onJobRead(ctx, (job) => registry.jobRead(job))
  ctx.on('agent/disposed', ({ agent }) => core.carryOut(registry.disposed(agent.id)))

  /** @param {Dsh.Agent} agent */
  function resume(agent) {
    if (agent.session.requestHeader()) core.carryOut(registry.parentResumed(agent.id, inboxIds(agent)))
  }
  ctx.on('agent/created', ({ agent }) => core.contain(() => resume(agent)))
  // Agents outlive a reload of the plugin.
  ctx.agents.list().forEach(resume)

  ctx.on('agent/inbox/inserted', ({ agent, message: { id, source } }) => {
    const settledChild = source.kind === 'subagent-settled' ? source.senderSessionId : undefined
    core.carryOut(registry.inserted(agent.id, id, settledChild))
  })

  ctx.on('session/event', (_session, { type, data }) => {
    if (type === 'user/message' && isNotice(data)) registry.logged(data.id)
  })

  ctx.on('agent/status', ({ agent, status }) => {
    if (status !== 'idle') return
    const inbox = inboxIds(agent)
    core.carryOut(registry.parentIdle(agent.id, inbox, inbox.length > 0 && turnWasEmpty(agent.session)))
  })

  /** @param {Dsh.Agent} agent */
  function summaryFor(agent) {
    if (!registry.isOwed(agent.id)) return
    const shown = agent.session.deriveMessages().filter(isNotice)
    const summary = registry.summary(agent.id, textOf(shown.flatMap(({ content }) => content)))
    return summary && notice(agent, summary)
  }
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    const summary = core.contain(() => summaryFor(agent))
    return summary ? { ...decision, messages: [summary, ...decision.messages] } : decision
  })

  /** @type {Dsh.Events['agent/turn-stopping']} */
  async function hold({ agent, signal }) {
    if (!registry.isOwed(agent.id)) return
    const isSubagent = agent.session.header.origin === 'subagent'
    if (inboxIds(agent).length === 0)
      await cancellable(signal, (cancel) => registry.hold(agent.id, isSubagent, hasPage(ctx), cancel))
    if (!signal.aborted && agent.inbox.nextStep.length === 0) core.carryOut(registry.stopping(agent.id))
  }
  ctx.on('agent/turn-stopping', (turn) => hold(turn).catch((error) => ctx.logger.warn(error)))
}

/** @param {Dsh.Session} session */
function turnWasEmpty(session) {
  const events = lastStep(session)
  return events[0].type === 'turn/start' && events.some(({ data }) => data.reason?.kind === 'completed')
}
