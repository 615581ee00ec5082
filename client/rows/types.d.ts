/** What the conversation shows of delegations. `src/dsh/rows.rs` makes it. */
declare namespace Rows {
  interface Row {
    id: string
    label: string
    call: string | null
    notice: string | null
    job: string | null
    started: number
    time: number
    state: 'running' | 'interrupted' | 'answered' | 'landed' | 'stopped' | 'failed'
    step?: { name: string } & Record<string, string | number>
    cause?: Page.Phrase
    help?: Page.Phrase
    error?: string
    change: Change | null
    /** Whether it is of a conversation from which this one was branched. */
    isInherited?: boolean
  }

  /** A row, or what DSH's log says in place of one. A call that went to the background is then only `sent`. */
  type Shown = Partial<Omit<Row, 'state'>> & { label: string; state: Row['state'] | 'sent' }

  interface Change {
    files: File[]
    checks: Check[]
  }

  interface File {
    path: string
    isNew: boolean
    added: number
    removed: number
    hunks: { removed: string[]; added: string[] }[]
  }

  interface Check {
    command: string
    outcome: { name: 'passed' | 'blind' | 'failed' | 'timed-out' | 'killed' | 'not-run'; code?: number }
    output: string
  }

  interface Source extends Page.Source<Row[]> {
    refresh(): void
  }

  interface Shared extends Page.Words {
    rows: Row[]
    refresh(): void
    openFile(path: string): void
  }

  // DSH's side

  /** What DSH gives each component that is drawn in a conversation. */
  interface Seat {
    sessionId: string
    openFile(path: string): void
    useSessions<T>(select: (list: { byId: Record<string, { parentId?: string; origin?: string }> }) => T): T
  }

  type Content = { text?: string }[]

  interface CallProps extends Seat {
    callId: string
    inspect?(): void
    /** It has `content` once the call has ended. */
    block: {
      argsRaw?: string
      call?: { argsRaw: string } | null
      content?: Content
      isError?: boolean
      error?: { code: string }
    }
  }

  interface NoticeProps extends Seat {
    node: {
      id: string
      data: { time: number; content: Content; source: { kind: string; plugin?: string; summary?: string } }
    }
  }

  interface Turn {
    turn: number
    start?: { time: number }
    end?: { time: number }
  }

  interface TailProps extends Seat {
    turn: Turn
    matched: string[]
    useSession<T>(select: (session: { chat?: { timeline: { turns: Map<number, Turn> } } }) => T): T
  }

  /** A component in one of DSH's slots. */
  interface Entry {
    component: React.FC<object>
    options: { key?: string }
    locale?: string
    select?(owner: unknown): string[] | null
    inject?: unknown
    children?: unknown
    store?: unknown
  }

  interface Parts {
    DisclosureRow: React.FC<React.PropsWithChildren<Record<string, unknown>>>
    StateDot: React.FC<{ state: 'done' | 'warning' | 'ongoing' | 'error' }>
    DiffBlock: React.FC<{
      diffs: { path: string; oldText: string; newText: string }[]
      maxLines: number
      className: string
      labels: object
    }>
  }
}
