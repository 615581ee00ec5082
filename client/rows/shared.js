import { createContext, useContext, useEffect } from 'react'

const REFRESH_MS = 500

export const Shared = createContext(/** @type {Rows.Shared} */ ({}))

/** DSH's own components. A release may lack any of them, which must not keep the card from loading. */
export const parts = /** @type {Rows.Parts} */ ({})
try {
  Object.assign(parts, require('@deepseek-ai/dsh-client-ui-primitives'))
} catch {}

/**
 * Reads the rows anew at first, and all the while that there is work to wait for.
 * @param {boolean} isWaiting
 */
export function useFreshRows(isWaiting) {
  const { refresh } = useContext(Shared)
  useEffect(() => {
    refresh()
    if (!isWaiting) return
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS)
    return () => clearInterval(timer)
  }, [refresh, isWaiting])
}

/** @param {Rows.Content} content */
export const textOf = (content) => content.map(({ text }) => text ?? '').join('')
