// JavaScript functions in the form that Rust calls them.

/** @type {Map<number, AbortController>} */
const running = new Map()

/**
 * It never rejects: a failure goes back as text.
 * @template I, O
 * @param {(input: I, signal: AbortSignal) => O | Promise<O>} work
 * @returns {Native.Callback<I, O>}
 */
export const operation = (work) => async (input, id) => {
  const controller = new AbortController()
  running.set(id, controller)
  try {
    return [null, await work(input, controller.signal)]
  } catch (error) {
    return [messageOf(error), undefined]
  } finally {
    running.delete(id)
  }
}

export const abort = operation((/** @type {number} */ id) => running.get(id)?.abort())

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error))
