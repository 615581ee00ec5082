// DSH takes messages from the inbox before a step starts, and loses them if the turn is cancelled in between.
import { eventsOf } from './compat.js'

/**
 * Puts reports that never reached the log back in the inbox, for the agent's next turn.
 * @param {Dsh.Context} ctx
 * @param {(agent: Dsh.Agent, message: Dsh.Message) => boolean} isReport
 */
export function guardClaims(ctx, isReport) {
  /** @type {WeakMap<Dsh.Agent, Map<string, Dsh.Message>>} */
  const claims = new WeakMap()

  ctx.on('agent/inbox/claimed', ({ agent, message }) => {
    if (isReport(agent, message)) claims.set(agent, (claims.get(agent) ?? new Map()).set(message.id, message))
  })

  ctx.on('agent/status', ({ agent, status }) => {
    const claimed = status === 'idle' && claims.get(agent)
    if (!claimed) return
    claims.delete(agent)
    for (const { type, data } of eventsOf(agent.session)) if (type === 'user/message') claimed.delete(data.id)
    for (const message of claimed.values()) agent.inject(message)
  })

  return {
    /**
     * A claimed message has been rewritten or, with no `message`, is not wanted after all.
     * @param {Dsh.Agent} agent
     * @param {string} id
     * @param {Dsh.Message} [message]
     */
    replace(agent, id, message) {
      if (message) claims.get(agent)?.set(id, message)
      else claims.get(agent)?.delete(id)
    },
  }
}
