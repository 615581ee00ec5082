declare module '*.css' {
  const text: string
  export default text
}

declare module '*.ftl' {
  const text: string
  export default text
}

declare module '@deepseek-ai/dsh-client-ui-primitives'

/** What the plugin uses of DSH's page. */
declare namespace Page {
  type Language = 'en' | 'zh'
  /** Worded by the host, in every language, so that a switch needs no new request. */
  type Phrase = Record<Language, string>
  type Outcome<T> = { value?: T; error?: string; isPending: boolean }

  interface Words {
    language: Language
    say(id: string, values?: Record<string, string | number>): string
  }

  interface Context {
    inject(names: string[], apply: (ctx: Context) => void): void
    effect(begin: () => () => void): void
    on(event: 'connection/reset', listener: () => void): void
    slots: {
      inject(name: string, register: () => unknown): void
      register(
        entry: { name: string } & Record<string, unknown>,
        component: (props: never) => unknown,
      ): unknown
      entries(name: string): Rows.Entry[]
      subscribe(name: string, listener: () => void): () => void
    }
    locale: Source<{ active: string }>
    connection: {
      rpc: Rpc
      api: {
        settings: {
          mutate(request: {
            ns: string
            ops: Card.Change[]
          }): Promise<{ result: { ok: true; value: object } | { ok: false; error: Error } }>
        }
      }
    }
    settingsScope: {
      bind(spec: { namespace: string }): Card.Store | Source<Card.Stored>
      describe(): { acceptView(view: object): void }
    }
    configForms: { get(row: string): Card.Store }
  }

  interface Rpc {
    call(
      channel: string,
      endpoint: string,
      request: Card.Request,
      signal?: AbortSignal,
    ): Promise<{ value: Card.Reply }>
  }

  interface Source<T> {
    getSnapshot(): T
    subscribe(listener: () => void): () => void
  }
}
