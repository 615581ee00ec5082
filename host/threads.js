// The parent's side of background work: its answers arrive whole, and its turn does not end without them.
import { loadAddon } from '../addon.js'
import { guardClaims } from './claims.js'
import { onJobRead, settledHeading } from './compat.js'
import { cancellable } from './core.js'
import { blocks, isNotice, notice, visibleNotices } from './messages.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function keepThreads(ctx, core) {
  const threads = new (loadAddon().Threads)(core.plugin)
  const isSettleNotice = (/** @type {Dsh.Message} */ { source }) => source.kind === 'subagent-settled'
  const claims = guardClaims(
    ctx,
    (agent, message) => isNotice(message) || (isSettleNotice(message) && threads.hasAny(agent.id)),
  )

  /**
   * @param {Dsh.Agent} agent
   * @param {Dsh.Message} message
   * @returns {Dsh.Message | undefined}
   */
  function withReport(agent, message) {
    if (!isSettleNotice(message)) return message
    const verdict = threads.notice(message.source.senderSessionId ?? '')
    if (verdict.action === 'keep') return message
    const text = verdict.action === 'rewrite' && `${settledHeading(message)}\n${verdict.report}`
    const rewritten = text ? { ...message, content: blocks(text) } : undefined
    claims.replace(agent, message.id, rewritten)
    return rewritten
  }

  /**
   * @param {Dsh.Agent} agent
   * @param {AbortSignal} signal
   */
  async function waitForNews(agent, signal) {
    const news = new AbortController()
    const stopListening = agent.ctx.on('agent/inbox/inserted', () => news.abort())
    await cancellable(AbortSignal.any([signal, news.signal]), (cancel) => threads.quiet(agent.id, cancel))
    stopListening()
  }

  onJobRead(ctx, (job) => threads.markRead([job]))
  ctx.on('subagent/end', ({ id }) => threads.settle(id))
  ctx.on('agent/disposed', ({ agent }) => threads.forget(agent.id))

  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter' || !threads.hasAny(agent.id)) return decision
    const summary = threads.summary(agent.id, visibleNotices(agent.session))
    const messages = decision.messages.flatMap((message) => withReport(agent, message) ?? [])
    return { ...decision, messages: summary ? [notice(summary), ...messages] : messages }
  })

  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    if (!threads.hasAny(agent.id)) return
    const { nextTurn, nextStep } = agent.inbox
    // Nothing would wake these again: headless exits, and a subagent may be disposed of.
    const isLastTurn = ctx.get('headlessStartup') || agent.session.header.origin === 'subagent'
    if (isLastTurn && nextTurn.length + nextStep.length === 0) await waitForNews(agent, signal)
    if (signal.aborted || agent.inbox.nextStep.length > 0) return
    const unread = threads.takeUnread(agent.id)
    if (unread) agent.steer(notice(unread))
  })
}
