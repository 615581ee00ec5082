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
  ctx.on('agent/created', ({ agent }) => resume(agent))
  // Agents outlive a reload of the plugin.
  ctx.agents.list?.().forEach(resume)

  ctx.on('agent/inbox/inserted', ({ message: { id, source } }) => {
    if (source.kind === 'subagent-settled') core.carryOut(registry.settled(source.senderSessionId ?? '', id))
  })

  ctx.on('session/event', (_session, { type, data }) => {
    if (type === 'user/message' && isNotice(data)) registry.logged(data.id)
  })

  ctx.on('agent/status', ({ agent, status }) => {
    if (status !== 'idle') return
    const inbox = inboxIds(agent)
    core.carryOut(registry.parentIdle(agent.id, inbox, inbox.length > 0 && turnWasEmpty(agent.session)))
  })

  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter' || !registry.isOwed(agent.id)) return decision
    const shown = agent.session.deriveMessages().filter(isNotice)
    const summary = registry.summary(agent.id, textOf(shown.flatMap(({ content }) => content)))
    return summary ? { ...decision, messages: [notice(agent, summary), ...decision.messages] } : decision
  })

  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    if (!registry.isOwed(agent.id)) return
    await untilItMayStop(agent, signal)
    if (!signal.aborted && agent.inbox.nextStep.length === 0) core.carryOut(registry.stopping(agent.id))
  })

  /**
   * Or until it has news to go on with.
   * @param {Dsh.Agent} agent
   * @param {AbortSignal} signal
   */
  async function untilItMayStop(agent, signal) {
    const isSubagent = agent.session.header.origin === 'subagent'
    while (!signal.aborted && inboxIds(agent).length === 0) {
      const news = new AbortController()
      const stopListening = agent.ctx.on('agent/inbox/inserted', () => news.abort())
      const either = AbortSignal.any([signal, news.signal])
      await cancellable(either, (cancel) => registry.mayStop(agent.id, isSubagent, hasPage(ctx), cancel))
      stopListening()
      // The news may have been a notice that was withdrawn at once.
      if (!news.signal.aborted) return
    }
  }
}

/** @param {Dsh.Session} session */
function turnWasEmpty(session) {
  const events = lastStep(session)
  return events[0].type === 'turn/start' && events.some(({ data }) => data.reason?.kind === 'completed')
}
