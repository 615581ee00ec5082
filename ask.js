// The `ask()` export: callbacks, signals and errors, around the addon's one call.
import { loadAddon, plain } from './addon.js'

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
