// Edits that wait to be saved.
import { useSnapshot } from '../hooks.js'

/** @type {Card.Edits} */
const NONE = { settings: {} }

/** @returns {Card.EditStore} */
export function createEdits() {
  let edits = NONE
  /** @type {Set<() => void>} */
  const listeners = new Set()
  return {
    getSnapshot: () => edits,
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
    update(change) {
      edits = change(edits)
      for (const listener of listeners) listener()
    },
  }
}

/**
 * @param {Card.Store} store
 * @param {Card.EditStore} edits
 * @returns {Card.Draft}
 */
export function useDraft(store, edits) {
  const { base, user } = useSnapshot(store)
  const { settings, key } = useSnapshot(edits)
  const changed = Object.keys(settings).filter((name) => !isSame(settings[name], user?.[name]))
  const own = Object.entries({ ...user, ...settings }).filter(([, value]) => value !== undefined)
  return {
    inherited: base ?? {},
    own: Object.fromEntries(own),
    changed,
    key,
    isDirty: changed.length > 0 || key !== undefined,
    edit: (name, value) => edits.update((old) => ({ ...old, settings: { ...old.settings, [name]: value } })),
    editKey: (key) => edits.update((old) => ({ ...old, key })),
    discard: () => edits.update(() => NONE),
    // What was typed while the save was under way stays.
    forgetSaved: () =>
      edits.update((now) => ({
        settings: Object.fromEntries(
          Object.entries(now.settings).filter(
            ([name, value]) => !(name in settings) || value !== settings[name],
          ),
        ),
        key: now.key === key ? undefined : now.key,
      })),
  }
}

/** @param {unknown} value */
export const asText = (value) =>
  value && typeof value === 'object' ? JSON.stringify(value) : `${value ?? ''}`

/** @type {(a: unknown, b: unknown) => boolean} */
const isSame = (a, b) => (a === undefined) === (b === undefined) && asText(a) === asText(b)
