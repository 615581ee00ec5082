// The Rust plugin, kept up to date with what only DSH knows.
import { loadAddon } from '../addon.js'
import { ignoresOverrides, isolationLacks, presetShelf } from './compat.js'

export class Core {
  #ctx

  /**
   * @param {Dsh.Context} ctx
   * @param {import('../native.js').Plugin} plugin
   */
  constructor(ctx, plugin) {
    this.#ctx = ctx
    this.plugin = plugin
  }

  /** Call before any work that may reach a model. */
  async refresh() {
    const ctx = this.#ctx
    const { keyName, adapterName } = this.plugin
    const [credential, presets] = await Promise.all([
      keyName ? ctx.get('credentials')?.resolve(keyName) : undefined,
      presetShelf(ctx),
    ])
    const providers = ctx.llm.listProviders().map(({ id }) => id)
    this.plugin.setScene({
      key: credential?.value,
      presets,
      modelProviders: providers.filter((id) => id !== adapterName),
      lacks: isolationLacks(ctx),
      ignoresOverrides: ignoresOverrides(ctx),
    })
  }
}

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
 * @param {(cancel: import('../native.js').Cancel) => Promise<T>} work
 */
export function cancellable(signal, work) {
  const { cancel, unlink } = link(signal)
  return work(cancel).finally(unlink)
}
