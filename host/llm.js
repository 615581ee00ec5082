// The gateway as a DSH model adapter.
import { loadAddon } from '../addon.js'
import { link } from './core.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerAdapter(ctx, core) {
  /** @param {{ sessionId?: string, purpose?: string, signal?: AbortSignal }} options */
  async function* stream({ sessionId = '', purpose, signal }) {
    const { cancel, unlink } = link(signal)
    try {
      // A title or a summary is not the child's own turn.
      yield* chunks(
        new (loadAddon().Reply)(core.plugin, purpose ? '' : sessionId, core.pageLanguage ?? 'en', cancel),
      )
    } finally {
      cancel.cancel()
      unlink()
    }
  }

  /** @type {(provider: string, id: string) => Promise<object>} */
  const resolveModel = async (provider, id) => ({ provider, id, name: id })

  // Every method of DSH's base class, which cannot be imported from a linked checkout.
  ctx.llm.registerAdapter([loadAddon().ADAPTER_NAME], {
    providerInfo: (id) => ({ id, name: 'Tabbit Brain' }),
    providerRetryPolicy: () => undefined,
    imageRequestPricing: () => undefined,
    // Listed models would show in the main agent's picker.
    listModels: async () => [],
    resolveModel,
    prepareCall: async (provider, id) => ({ model: await resolveModel(provider, id), stream }),
    stream,
  })
}

/** @param {Native.Reply} reply */
async function* chunks(reply) {
  /** @type {Map<string, { index: number, text: string }>} */
  const blocks = new Map()
  for (;;) {
    const batch = await reply.next()
    // Deltas cannot be taken back, but DSH keeps what `block-end` says.
    const voided = batch.restarts && blocks.get('text')
    if (voided) voided.text = ''
    for (const type of /** @type {const} */ (['reasoning', 'text'])) {
      const text = batch[type]
      if (!text) continue
      const block = blocks.get(type) ?? { index: blocks.size, text: '' }
      if (!blocks.has(type)) yield { type: 'block-start', index: block.index, blockType: type }
      blocks.set(type, { ...block, text: block.text + text })
      yield { type: `${type}-delta`, index: block.index, text }
    }
    if (batch.finish) {
      for (const [type, { index, text }] of blocks) yield { type: 'block-end', index, block: { type, text } }
      if (batch.usage) yield { type: 'usage', usage: batch.usage }
      yield { type: 'finish', reason: batch.finish }
      return
    }
  }
}
