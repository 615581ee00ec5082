// The rows of each conversation, as the host last gave them.

/**
 * @param {Card.Call} call
 * @returns {(lineage: string[]) => Rows.Source} For a session, and then those that it was branched from.
 */
export function rowSources(call) {
  /** @type {Map<string, Rows.Source>} */
  const sources = new Map()
  return (lineage) => {
    const source = sources.get(lineage.join()) ?? createSource(call, lineage)
    sources.set(lineage.join(), source)
    return source
  }
}

/**
 * @param {Card.Call} call
 * @param {string[]} lineage
 * @returns {Rows.Source}
 */
function createSource(call, lineage) {
  /** @type {Set<() => void>} */
  const listeners = new Set()
  /** @type {(Rows.Row | null)[][]} */
  const lines = lineage.map(() => [])
  /** @type {Rows.Row[]} */
  let rows = []
  let reading = Promise.resolve()
  let isQueued = false

  async function read() {
    isQueued = false
    /** @type {Map<string, Rows.Row>} */
    const latest = new Map()
    for (const [at, session] of lineage.entries()) {
      const { stored, running } = await call('rows', { session, known: lines[at].length })
      lines[at].push(...stored)
      for (const row of [...lines[at], ...running]) {
        if (row) latest.set(row.id, { ...row, isInherited: at > 0 })
      }
    }
    if (latest.size === 0 && rows.length === 0) return
    rows = [...latest.values()]
    for (const listener of listeners) listener()
  }

  return {
    getSnapshot: () => rows,
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
    /** Any number of calls come to one more reading. */
    refresh() {
      if (isQueued) return
      isQueued = true
      // While the host is away, the rows stay as they were.
      reading = reading.then(read).catch(() => {})
    },
  }
}
