import { loadAddon, plain, REINSTALL } from './addon.js'

export { Config } from './host/config.js'

export const name = 'tabbit-brain'

// DSH refuses to boot while a row waits for a service, so `install` does the waiting.
/** @type {string[]} */
export const inject = []

/**
 * @param {Dsh.Context} ctx
 * @param {Record<string, unknown>} [config]
 */
export async function apply(ctx, config = {}) {
  try {
    loadAddon()
    // Projects that only want the functions below never load the rest.
    const { install } = await import('./host/bundle.js').catch((error) => {
      throw new Error(`dsh-tabbit-brain cannot load: ${error.message}. ${REINSTALL}`)
    })
    install(ctx, config)
  } catch (error) {
    console.error(/** @type {Error} */ (error).message)
  }
}

export const ensureGateway = async (settings = {}) => loadAddon().ensureGateway(plain(settings))

/**
 * @param {string} url
 * @param {number} [timeoutMs]
 */
export const pingGateway = async (url, timeoutMs) => loadAddon().pingGateway(url, timeoutMs)

/** @type {typeof import('./index.js').ask} */
export async function ask(options) {
  const addon = attempt('TABBIT_HOST', loadAddon)
  const { signal, onText, inquiry } = attempt('TABBIT_USAGE', () => read(options))
  const cancel = new addon.Cancel()
  const abort = () => cancel.cancel()
  /** @type {{ cause: unknown } | undefined} */
  let thrown

  /** @param {string | null} piece */
  async function hear(piece) {
    if (!onText || thrown || signal?.aborted) return
    try {
      await (piece === null ? onText('', true) : onText(piece))
    } catch (cause) {
      thrown ??= { cause }
      abort()
    }
  }

  if (signal?.aborted) abort()
  signal?.addEventListener('abort', abort)
  const outcome = await addon.ask(inquiry, (piece) => void hear(piece), cancel)
  signal?.removeEventListener('abort', abort)

  const partial = 'error' in outcome ? outcome.error.partial : outcome.answer
  if (thrown) {
    const reason = thrown.cause instanceof Error ? `: ${thrown.cause.message}` : '.'
    throw failure({ code: 'TABBIT_USAGE', message: `onText threw${reason}`, partial }, thrown)
  }
  if (signal?.aborted) {
    const aborted = { name: 'AbortError', code: 'TABBIT_CANCELLED', message: 'The delegation was cancelled.' }
    throw failure({ ...aborted, partial }, { cause: signal.reason })
  }
  if ('error' in outcome) throw failure(outcome.error)
  return outcome
}

/**
 * Parts the options that JSON cannot hold from those that the addon checks.
 * @param {import('./index.js').AskOptions} options
 */
function read(options) {
  if (typeof options !== 'object' || !options) throw new Error('ask() takes an object, such as { prompt }.')
  const { signal, onText, ...inquiry } = options
  if (signal && !signal.addEventListener) throw new Error('`signal` must be an AbortSignal.')
  if (onText && typeof onText !== 'function') throw new Error('`onText` must be a function.')
  return { signal, onText, inquiry: plain(inquiry) }
}

/**
 * @template T
 * @param {string} code For whatever `work` throws.
 * @param {() => T} work
 */
function attempt(code, work) {
  try {
    return work()
  } catch (cause) {
    throw failure({ code, message: /** @type {Error} */ (cause).message }, { cause })
  }
}

/**
 * @param {{ code: string, message: string, help?: string, partial?: string }} fields
 * @param {ErrorOptions} [options]
 */
function failure({ message, ...fields }, options) {
  return Object.assign(new Error(message, options), { help: '', partial: '' }, fields)
}
