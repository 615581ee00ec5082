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

export const name: 'tabbit-brain'
export const inject: string[]

/** The row's schema. Called, it fills in the defaults and throws on a bad value. */
export const Config: (settings?: Partial<Settings>) => Settings

/** Called by DSH. */
export function apply(ctx: object, config?: Partial<Settings>): Promise<void>
