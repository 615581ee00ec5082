import { useCallback, useEffect, useState, useSyncExternalStore } from 'react'

/** @type {<T>(source: Page.Source<T>) => T} */
export const useSnapshot = (source) =>
  useSyncExternalStore(
    useCallback((listener) => source.subscribe(listener), [source]),
    () => source.getSnapshot(),
  )

/**
 * The latest outcome of `ask`, which is aborted and run again when `key` changes.
 * @template T
 * @param {(signal: AbortSignal) => Promise<T> | undefined} ask
 * @param {unknown} key
 * @returns {Page.Outcome<T>}
 */
export function useOutcome(ask, key, pauseMs = 0) {
  const asked = JSON.stringify(key)
  const [outcome, setOutcome] = useState(/** @type {{ asked?: string, value?: T, error?: string }} */ ({}))
  useEffect(() => {
    const controller = new AbortController()
    const { signal } = controller
    const timer = setTimeout(async () => {
      try {
        const value = await ask(signal)
        if (!signal.aborted) setOutcome({ asked, value })
      } catch (error) {
        if (!signal.aborted) setOutcome({ asked, error: /** @type {Error} */ (error).message })
      }
    }, pauseMs)
    return () => {
      clearTimeout(timer)
      controller.abort()
    }
  }, [asked])
  return { ...outcome, isPending: outcome.asked !== asked }
}
