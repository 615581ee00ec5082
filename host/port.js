// The JavaScript end of Rust's view of DSH.

/** @typedef {Record<string, (input: any, signal: AbortSignal) => unknown>} Operations */

/**
 * One function that performs operations by name, and aborts them by id.
 * @param {Operations} operations
 * @returns {Wire.Port}
 */
export function port(operations) {
  /** @type {Map<number, AbortController>} */
  const running = new Map()
  return async ({ id, name, input }) => {
    if (name === 'abort') {
      running.get(id)?.abort()
      return {}
    }
    const controller = new AbortController()
    running.set(id, controller)
    return perform(operations, name, input, controller.signal).finally(() => running.delete(id))
  }
}

/**
 * Never rejects: a failure goes back as text.
 * @param {Operations} operations
 * @param {string} name
 * @param {unknown} input
 * @param {AbortSignal} signal
 */
export async function perform(operations, name, input, signal) {
  try {
    return { value: await operations[name](input, signal) }
  } catch (error) {
    return { error: error instanceof Error ? error.message : String(error) }
  }
}
