/** What the card keeps, and what it exchanges with `host/card.js`. */
declare namespace Card {
  type Values = Record<string, unknown>

  interface Stored {
    status: 'loading' | 'ready' | 'unavailable'
    writable: boolean
    value?: Values
    base?: Values
    user?: Values
  }

  interface Store extends Page.Source<Stored> {
    mutate(changes: Change[]): Promise<boolean | undefined>
  }

  interface Change {
    op: 'set' | 'unset'
    path: [string]
    value?: unknown
  }

  interface Field {
    name: string
    type: string
    default: unknown
    automatic?: boolean
    choices?: string[]
    common: boolean
    label: Page.Phrase
    description: Page.Phrase
  }

  /** A setting of `undefined` is a reset, and a key of `null` a removal. */
  interface Edits {
    settings: Values
    key?: string | null
  }

  interface EditStore extends Page.Source<Edits> {
    update(change: (old: Edits) => Edits): void
  }

  /** The settings as they would be after saving. */
  interface Proposal extends Pick<Edits, 'key'> {
    inherited: Values
    own: Values
    changed: string[]
  }

  interface Draft extends Proposal {
    isDirty: boolean
    edit(name: string, value: unknown): void
    editKey(key: Edits['key']): void
    discard(): void
    forgetSaved(): void
  }

  interface SaveOutcome {
    /** Of the message to show. */
    id: string
    /** The edits that were not saved. */
    left?: string
    /** The one to correct first. */
    field?: string
    error?: string
  }

  interface StoredKey {
    configured: boolean
    writable: boolean
  }

  interface Glance {
    url: string
    state: 'up' | 'loading' | 'down' | 'locked' | 'unconfirmed'
    pid: number | null
    models: string[]
  }

  interface Gateway extends Partial<Pick<Glance, 'url' | 'pid'>> {
    state: Glance['state'] | 'checking' | 'unknown'
    models: string[]
  }

  interface Report {
    readiness: 'ready' | 'unconfirmed' | 'not-ready'
    checks: { title: Page.Phrase; verdict: 'ok' | 'warn' | 'fail'; detail: Page.Phrase; fix: Page.Phrase }[]
  }

  interface Answers {
    rows: { stored: (Rows.Row | null)[]; running: Rows.Row[] }
    ping: null
    language: null
    review: {
      values: Values
      problems: Record<string, Page.Phrase>
      keyProblem?: Page.Phrase
      changes: Change[]
    }
    describeKey: StoredKey
    storeKey: null
    listens: boolean
    glance: Glance
    doctor: Report
  }

  type Request = { name: keyof Answers; input?: object }
  // biome-ignore lint/suspicious/noExplicitAny: `Call` gives each answer its type
  type Reply = { value: any } | { error: string }
  type Call = <K extends keyof Answers>(name: K, input: object, signal?: AbortSignal) => Promise<Answers[K]>

  interface Shared extends Page.Words {
    call: Call
    store: Store
    draft: Draft
    saved?: Values
    isLocked: boolean
  }
}
