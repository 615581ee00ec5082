// The Rust plugin, kept up to date with what only DSH knows, and its commands carried out.
import { AsyncLocalStorage } from 'node:async_hooks'
import { loadAddon } from '../addon.js'
import { ignoresOverrides, isolationLacks, noticeSource, presetSources } from './compat.js'
import { inboxIds, textMessage } from './messages.js'
import { messageOf } from './port.js'

/**
 * The id of the delegation that is being sent. DSH has no field for it, but creates the child and fills its inbox
 * within the call that sends it.
 * @type {AsyncLocalStorage<string | undefined>}
 */
export const sending = new AsyncLocalStorage()

export class Core {
  #ctx
  /** The language that a page last showed. @type {string | undefined} */
  pageLanguage

  /**
   * @param {Dsh.Context} ctx
   * @param {Native.Plugin} plugin
   */
  constructor(ctx, plugin) {
    this.#ctx = ctx
    this.plugin = plugin
    this.registry = new (loadAddon().Registry)(plugin)
  }

  /** Call once for each piece of work that may reach a model. */
  async refresh() {
    const ctx = this.#ctx
    const { keyName } = this.plugin
    const [credential, presets] = await Promise.all([
      keyName ? ctx.get('credentials')?.resolve(keyName) : undefined,
      presetSources(ctx),
    ])
    const providers = ctx.llm.listProviders().map(({ id }) => id)
    this.plugin.setHost({
      key: credential?.value,
      ...presets,
      modelProviders: providers.filter((id) => id !== loadAddon().ADAPTER_NAME),
      lacks: isolationLacks(ctx),
      ignoresOverrides: ignoresOverrides(ctx),
    })
  }

  /**
   * One that fails, as on a full disk, holds up neither the others nor DSH.
   * @param {Native.Command[]} commands
   */
  carryOut(commands) {
    for (const command of commands) {
      const agent = this.#ctx.agents.get(command.agent)
      if (!agent) continue
      try {
        carryOut(agent, command)
      } catch (error) {
        this.#ctx.logger.warn(error)
        if (command.type === 'wake')
          this.carryOut(this.registry.wakeFailed(agent.id, messageOf(error), inboxIds(agent)))
      }
    }
  }

  /**
   * For our part in what DSH does for every agent, where a fault of ours would fail that agent.
   * @template T
   * @param {() => T} work
   */
  contain(work) {
    try {
      return work()
    } catch (error) {
      this.#ctx.logger.warn(error)
    }
  }
}

/**
 * @param {Dsh.Agent} agent
 * @param {Native.Command} command
 */
function carryOut(agent, command) {
  switch (command.type) {
    case 'post': {
      const message = { ...notice(agent, command.text, command.summary), id: command.id }
      return command.wake ? agent.steer(message) : agent.inject(message)
    }
    case 'withdraw':
      return agent.inbox.remove(command.message)
    case 'interrupt':
      return agent.cancel({ kind: 'parent' }, { keepInbox: true })
    case 'wake': {
      // Only a message wakes an agent, so the last one is sent again.
      const { nextTurn, nextStep } = agent.inbox
      const [last, send] =
        nextTurn.length > 0 ? [nextTurn.at(-1), agent.followup] : [nextStep.at(-1), agent.steer]
      if (!last) return
      agent.inbox.remove(last.id)
      return send.call(agent, last)
    }
  }
}

/**
 * A message from the plugin. The UI folds it to its summary.
 * @param {Dsh.Agent} agent
 * @param {string} text
 */
export const notice = ({ session }, text, summary = text.split(/:?\n/, 1)[0]) =>
  textMessage(text, {
    ...noticeSource(session),
    form: 'notice',
    summary: summary.slice(0, 120),
  })

/**
 * A Rust cancellation that follows `signal` until `unlink` is called.
 * @param {AbortSignal | undefined} signal
 */
export function link(signal) {
  const cancel = new (loadAddon().Cancel)()
  const abort = () => cancel.cancel()
  if (signal?.aborted) abort()
  signal?.addEventListener('abort', abort)
  return { cancel, unlink: () => signal?.removeEventListener('abort', abort) }
}

/**
 * @template T
 * @param {AbortSignal | undefined} signal
 * @param {(cancel: Native.Cancel) => Promise<T>} work
 */
export function cancellable(signal, work) {
  const { cancel, unlink } = link(signal)
  return work(cancel).finally(unlink)
}
