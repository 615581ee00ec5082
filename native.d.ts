// Generated from src/node/ by `npm run build`.

/** An `AbortSignal`'s counterpart. */
export declare class Cancel {
  constructor()
  cancel(): void
}

/** Refresh the plugin's scene before each call. */
export declare class Checks {
  constructor(plugin: Plugin)
  get providerName(): string
  status(): Promise<Wire.GatewayStatus>
  /** `null` when the gateway has no list. */
  models(): Promise<Array<string> | null>
  /** With `ask`, the gateway may be launched, and gets one short question. */
  doctor(ask: boolean, cancel: Cancel): Promise<Wire.Report>
  /** Runs `/tabbit`. */
  command(input: string, registered: { provider: boolean, namespaces: string[] }, cancel: Cancel): Promise<Dsh.CommandResult>
}

export declare class Child {
  get persona(): string
  get route(): Dsh.Route
  /** Records that isolation is in place, or why it is not. */
  reportSetup(failure?: string | undefined | null): void
  /** Throws if the step must not start. */
  admit(history: Wire.Entry[], incoming: Wire.Incoming[]): void
  conclude(ending: Wire.Ending): void
  /** The last turn's report, when no settle notice will carry it. */
  release(isParked: boolean): string | null
}

export declare class Plugin {
  /** Bad settings do not throw here: they are the `problem`, and fail each delegation. */
  constructor(settings: object)
  configure(settings: object): void
  get problem(): string | null
  /** The name of the credential that holds the gateway's key. */
  get keyName(): string | null
  /** The gateway's name among DSH's model providers. */
  get adapterName(): string
  setScene(scene: Wire.HostSnapshot): void
  /** Returns no promise, because a pending one would keep Node alive. */
  warmUp(): void
}

export declare class Provider {
  constructor(plugin: Plugin)
  get name(): string
  /** Any tool filter is honoured, since no tool is ever left. */
  get capabilities(): Record<string, boolean>
  get inheritsParentContext(): boolean
  start(request: Wire.StartRequest, port: Wire.Port, cancel: Cancel): Promise<Run>
  prepareContinuable(id: string, parent: string, port: Wire.Port, cancel: Cancel): Promise<void>
  ensureGateway(): Promise<import('./index.js').GatewayResult>
  pingGateway(url?: string | undefined | null, timeoutMs?: number | undefined | null): Promise<boolean>
}

export declare class Reply {
  /** Sends the request that this session's child has just admitted. */
  constructor(plugin: Plugin, session: string, cancel: Cancel)
  /** Everything that has arrived since the last call, as soon as there is anything. */
  next(): Promise<Wire.Batch>
}

export declare class Run {
  readonly id: string
  /** Asks the child. A failure is a result too, as DSH expects. */
  result(): Promise<Dsh.SubagentResult>
  dispose(): Promise<void>
}

export declare class Threads {
  constructor(plugin: Plugin)
  hasAny(parent: string): boolean
  summary(parent: string, shown: string): string | null
  settle(child: string): void
  notice(child: string): Wire.Notice
  markRead(jobs: Array<string>): void
  takeUnread(parent: string): string | null
  /** Resolves once nothing is running for the parent, or on cancellation. */
  quiet(parent: string, cancel: Cancel): Promise<void>
  forget(agent: string): void
}

export declare class Tool {
  constructor(plugin: Plugin, row: Wire.Row)
  description(inheritsContext: boolean): string
  parameters(): Dsh.JsonSchema
  static outputSchema(): Dsh.JsonSchema
  static render(outcome: unknown): string
  call(args: unknown, caller: Wire.Caller, port: Wire.Port, cancel: Cancel): Promise<unknown>
}

/** The newcomer as our child, which must now be isolated; `null` if it is somebody else's. */
export declare function adopt(plugin: Plugin, newcomer: Wire.Newcomer): Child | null

export declare const BRACES_VARIABLE: string

export declare const COMMAND_USAGE: string

export declare function ensureGateway(settings: object): Promise<import('./index.js').GatewayResult>

/** The guidance for an agent whose tool has these parameters. */
export declare function guidance(plugin: Plugin, parameters: Array<string>): string

/** Whether a caller wrote a message of this source, rather than DSH. */
export declare function isCallers(source: string): boolean

/** Every setting in its plain form. Throws on a bad one. */
export declare function normalizeSettings(settings: object): import('./index.js').Settings

export declare function pingGateway(url: string, timeoutMs?: number | undefined | null): Promise<boolean>

export declare function reviewSettings(proposal: Card.Proposal): Card.Answers['review']

/** Resolves to the exit code. `argv` starts with the program's own path. */
export declare function runProgram(argv: string[], parseEnv: (text: string) => object, cancel: Cancel): Promise<number>

export declare function skill(): { name: string, description: string, content: string }

export declare const TOOL_NAME: string
