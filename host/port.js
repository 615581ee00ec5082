// The JavaScript end of Rust's view of DSH.

/** @typedef {Record<string, (input: any, signal: AbortSignal) => unknown>} Operations */

/**
 * One function that performs operations by name. It never rejects: a failure goes back as text.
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
    try {
      return { value: await operations[name](input, controller.signal) }
    } catch (error) {
      return { error: error instanceof Error ? error.message : String(error) }
    } finally {
      running.delete(id)
    }
  }
}
