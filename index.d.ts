/** Described in docs/settings.md. */
export interface Settings {
  providerName: string
  presetId: string
  agentProvider: string
  agentModel: string
  fallbackModels: string | string[]
  gatewayUrl: string
  gatewayApiKeyEnv: string
  gatewayAutoStart: boolean
  gatewayWarmup: boolean
  gatewayStartCommand: string
  gatewayStartCwd: string
  gatewayStartTimeoutMs: number
  inputLimitChars: number
  requestTimeoutMs: number
  maxConcurrency: number
  delegationStyle: 'off' | 'standard' | 'aggressive'
  diagnostics: boolean
  diagnosticsPath: string
}

export type GatewayResult =
  /** `cached` means that this URL was healthy within the last 15 seconds. */
  | { ok: true; action: 'started' | 'already-running' | 'cached'; message?: undefined }
  /** The message says why, and what to do. */
  | { ok: false; action: 'failed'; message: string }

/** Probes the gateway and, with `gatewayAutoStart`, launches it if it is down. Needs no DSH. */
export function ensureGateway(settings?: Partial<Settings>): Promise<GatewayResult>

/** Whether anything answers a keyless `GET /healthz`, with any status. Waits 2 seconds by default. */
export function pingGateway(url: string, timeoutMs?: number): Promise<boolean>

/** Described in docs/api.md. */
export interface AskOptions {
  /** The complete task. */
  prompt: string
  /** What to attach: paths, folders, globs, `!glob`, `a.rs:10-80`, `run.log:-100`, `grep:REGEX`. */
  files?: readonly string[]
  /** Paths, folders or globs of any size that the model may search and read. */
  explore?: readonly string[]
  /** Has material that is over the limit read in parts. */
  split?: boolean
  /** Another model than the settings name. With `"a, b"` or a list, each of up to four answers. */
  model?: string | readonly string[]
  /** The system prompt: text, or `@preset:<id>`. */
  persona?: string
  /** Paths start here and cannot leave it. By default the current folder. */
  cwd?: string
  /** The rest keep their defaults. DSH's own settings are not read. */
  settings?: Partial<Settings>
  signal?: AbortSignal
  /** Gets the answer piece by piece. `restart` says that the pieces so far were not part of it. */
  onText?: (text: string, restart?: true) => unknown
}

export interface AskResult {
  answer: string
  receipt: Receipt
}

/** Sizes are in characters. */
export interface Receipt {
  /** The model that was asked for. */
  asked: string
  /** The model that the gateway named in its reply. */
  answered: string | null
  /** The size of the largest request. */
  sent: number
  /** The most that one request holds. */
  limit: number | null
  requests: number
  /** The size of all requests together. */
  total: number
  ms: number
  /** What was attached, skipped, masked or cited without being shown, a few words each. */
  notes: string[]
}

/** What `ask` rejects with. */
export interface AskError extends Error {
  code:
    | 'TABBIT_SETTINGS'
    | 'TABBIT_KEY'
    | 'TABBIT_USAGE'
    | 'TABBIT_REFUSED'
    | 'TABBIT_UNREACHABLE'
    | 'TABBIT_NO_ANSWER'
    | 'TABBIT_HOST'
    | 'TABBIT_CANCELLED'
  /** The next step. It may be empty. */
  help: string
  /** What the model had written by then. It is not a whole answer. */
  partial: string
}

/** Puts one task to the gateway, launching it if the settings allow. Needs no DSH. Rejects with an {@link AskError}. */
export function ask(options: AskOptions): Promise<AskResult>

export const name: 'tabbit-brain'
export const inject: string[]

/** The row's schema. Called, it fills in the defaults and throws on a bad value. */
export const Config: (settings?: Partial<Settings>) => Settings

/** Called by DSH. */
export function apply(ctx: object, config?: Partial<Settings>): Promise<void>
