interface Window {
  __ModuleLoader__: {
    load(module: { id: string; factory(require: (name: 'react') => typeof import('react')): object }): void
  }
}

/** What the card uses of DSH's page, and what it exchanges with `host/card.js`. */
declare namespace Card {
  type Values = Record<string, unknown>
  type Phrase = { en: string; zh: string }

  interface Context {
    inject(names: string[], apply: (ctx: Context) => void): void
    slots: {
      inject(name: string, register: () => unknown): void
      register(entry: { name: string; key: string }, component: () => unknown): unknown
    }
    locale: Source<{ active: string }>
    connection: {
      rpc: Rpc
      api: {
        settings: {
          mutate(request: {
            ns: string
            ops: Change[]
          }): Promise<{ result: { ok: true; value: object } | { ok: false; error: Error } }>
        }
      }
    }
    settingsScope: {
      bind(spec: { namespace: string }): Store | Source<Stored>
      describe(): { acceptView(view: object): void }
    }
    configForms: { get(row: string): Store }
  }

  interface Rpc {
    call(channel: string, endpoint: string, request: Request, signal?: AbortSignal): Promise<{ value: Reply }>
  }

  interface Source<T> {
    getSnapshot(): T
    subscribe(listener: () => void): () => void
  }

  interface Stored {
    status: 'loading' | 'ready' | 'unavailable'
    writable: boolean
    value?: Values
    base?: Values
    user?: Values
  }

  interface Store extends Source<Stored> {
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
    label: Phrase
    description: Phrase
  }

  /** The settings as they would be after saving. */
  interface Proposal {
    inherited: Values
    own: Values
    changed: string[]
  }

  interface Draft extends Proposal {
    edit(name: string, value: unknown): void
    discard(): void
  }

  interface GatewayStatus {
    url: string
    state: 'up' | 'loading' | 'down'
    pid: number | null
  }

  interface Report {
    ok: boolean
    url: string | null
    checks: { name: string; verdict: 'ok' | 'warn' | 'fail'; detail: string; fix?: string }[]
  }

  interface Answers {
    ping: null
    parts: { fields: Field[]; words: Record<string, Phrase>; css: string }
    review: { values: Values; problems: Record<string, string>; changes: Change[] }
    status: GatewayStatus
    models: string[] | null
    doctor: Report
  }

  type Request = { name: keyof Answers; input?: object }
  // biome-ignore lint/suspicious/noExplicitAny: `Call` gives each answer its type
  type Reply = { value: any } | { error: string }
  type Call = <K extends keyof Answers>(name: K, input: object, signal?: AbortSignal) => Promise<Answers[K]>
  type Outcome<T> = { asked?: string; value?: T; error?: string; isPending: boolean }

  interface Shared {
    call: Call
    store: Store
    draft: Draft
    saved?: Values
    fields: Field[]
    language: keyof Phrase
    say(key: string): string
    isLocked: boolean
  }
}
