// Generated from src/node/ by `npm run build`.
export as namespace Native
export type Callback<I, O> = (input: I, id: number) => Promise<[error: string | null, output?: O]>
export type Operation<I, O> = Callback<I, [O] extends [undefined] ? unknown : O>

/** An `AbortSignal`'s counterpart. */
export declare class Cancel {
  constructor()
  cancel(): void
}

/** Renew the plugin's host snapshot before each call. */
export declare class Doctor {
  constructor(plugin: Plugin)
  glance(url: string): Promise<Card.Glance>
  /** With `ask`, the gateway may be launched, and gets one short question. */
  examine(ask: boolean, cancel: Cancel): Promise<Card.Report>
  /** Runs `/tabbit`. */
  command(input: string, hasProvider: boolean, namespaces: Array<string>, language: string, cancel: Cancel): Promise<CommandResult>
}

export declare class Plugin {
  /**
   * Bad settings do not throw here: they are the `problem`, and fail each delegation.
   * `taken_names` are those of DSH's other subagent providers.
   */
  constructor(settings: object, takenNames: Array<string>)
  configure(settings: object): void
  get problem(): string | null
  /** The name of the credential that holds the gateway's key. */
  get keyName(): string | null
  get providerName(): string
  setHost(host: HostSnapshot): void
  /** Returns no promise, because a pending one would keep Node alive. */
  warmUp(): void
}

export declare class Provider {
  constructor(plugin: Plugin)
  /** Any tool filter is honoured, since no tool is ever left. */
  get capabilities(): Record<string, boolean>
  /** Makes every check. The host then creates the child while sending `Run.delegation`. */
  prepare(request: StartRequest, cancel: Cancel): Promise<Run>
  /** Whether this delegation has been through `prepare` or the tool, and its child is yet to be created. */
  awaitsChild(delegation?: string | undefined | null): boolean
  /** Throws if it does not: the child would not be isolated. */
  expectChild(delegation?: string | undefined | null): void
  ensureGateway(): Promise<import('./index.js').GatewayResult>
  pingGateway(url?: string | undefined | null, timeoutMs?: number | undefined | null): Promise<boolean>
}

export declare class Registry {
  constructor(plugin: Plugin)
  /** With a spec, the agent is our child and must now be isolated. */
  created(id: string, parent: string, delegation: string): ChildSpec | null
  /** Likewise, for a subagent that no delegation is due to create. */
  resumed(id: string, parent: string, stored: StoredChild): ChildSpec | null
  queued(child: string, message: string, source: string, delegation?: string | undefined | null): boolean
  admit(child: string, workspace: string | undefined | null, log: Array<LogEntry>, claimed: Array<ChildMessage>): Admission
  failed(child: string, error: string): void
  turnEnded(child: string, ending: Ending): Array<Command>
  childIdle(child: string, inbox: Array<string>): Array<Command>
  wakeFailed(agent: string, error: string, inbox: Array<string>): Array<Command>
  cancel(delegation: string): Array<Command>
  disposed(agent: string): Array<Command>
  close(): Array<Command>
  inserted(agent: string, message: string, settled?: string | undefined | null): Array<Command>
  jobRead(job: string): void
  logged(notice: string): void
  parentResumed(parent: string, inbox: Array<string>): Array<Command>
  parentIdle(parent: string, inbox: Array<string>, turnWasEmpty: boolean): Array<Command>
  isOwed(parent: string): boolean
  summary(parent: string, shown: string): string | null
  /** Also resolves on cancellation. An `async` method would begin later, and could miss news. */
  hold(parent: string, isSubagent: boolean, hasPage: boolean, cancel: Cancel): Promise<undefined>
  stopping(parent: string): Array<Command>
}

export declare class Reply {
  /**
   * Sends the request that this session's child has just admitted. Only the child's page shows the failure that
   * DSH is given, so that is worded in the page's `language`.
   */
  constructor(plugin: Plugin, session: string, language: string, cancel: Cancel)
  /** Everything that has arrived since the last call, as soon as there is anything. */
  next(): Promise<Batch>
}

export declare class Run {
  readonly delegation: string
  /** The user preset to mount. */
  readonly preset?: string
  get route(): AgentOptions
  /** Asks the child. A failure is a result too, as DSH expects. */
  result(send: Operation<OutgoingMessage, undefined>, cancel: Cancel): Promise<RunResult>
  close(): void
  /** The child could not be created. */
  abandon(error: string): void
}

export declare class Tool {
  constructor(plugin: Plugin, row: ToolRow)
  description(inheritsContext: boolean): string
  parameters(): Dsh.JsonSchema
  static outputSchema(): Dsh.JsonSchema
  static render(outcome: unknown): string
  call(args: unknown, caller: Caller, port: ParentPort, cancel: Cancel): Promise<unknown>
}

/** The gateway's name among DSH's model providers. */
export declare const ADAPTER_NAME: string

export interface Admission {
  taken?: ChildMessage
  refusal?: string
  deferred: Array<string>
}

/** A route, or some of one, as DSH's agent options hold it. */
export interface AgentOptions {
  provider?: string
  model?: string
  maxTokens?: number
}

/** Resolves to the answer or to `{ error }`, once every call of `onText` has returned. */
export declare function ask(options: unknown, onText: (piece: string | null) => void, cancel: Cancel): Promise<import('./index.js').AskResult | { error: Pick<import('./index.js').AskError, 'code' | 'message' | 'help' | 'partial'> }>

/** DSH logs and renders every chunk, so deltas that are already waiting go over as one. */
export interface Batch {
  reasoning: string
  text: string
  /** Whether the text of earlier batches is void. */
  restarts: boolean
  usage?: Usage
  /** Set once the reply has ended. */
  finish?: Finish
}

export declare const BRACES_VARIABLE: string

export interface Caller {
  id: string
  call: string
  ancestors: Array<string>
  workspace?: string
  readOnly: boolean
}

/** Words the failure of a step of isolation. */
export declare function cannotIsolate(reason: string): string

export interface ChildMessage {
  id: string
  source: string
  text: string
  attachments: number
}

export interface ChildRequest {
  delegation?: string
  provider: string
  label: string
  prompt: string
  agentOptions?: AgentOptions
  persona?: string
  toolFilter?: ToolFilter
}

export interface ChildSpec {
  route: AgentOptions
  persona: string
  preset: string
}

export type Command =
  | { type: 'post'; agent: string; id: string; text: string; summary?: string; wake: boolean }
  | { type: 'withdraw'; agent: string; message: string }
  | { type: 'wake'; agent: string }
  | { type: 'interrupt'; agent: string }

export declare const COMMAND_USAGE: string

export declare function commandDescription(language: string): string

export interface CommandResult {
  kind: 'success' | 'error'
  text: string
}

export interface Ending {
  reason: string
  error?: string
  text: string
}

export declare function ensureGateway(settings: object): Promise<import('./index.js').GatewayResult>

export interface Finish {
  kind: string
  failure?: ModelFailure
}

export type FinishedChild =
  | { type: 'ran'; child: string; ending: Ending }
  | { type: 'noRoom'; error: string }

export interface FollowUp {
  delegation: string
  child: string
  message: string
}

/** Whether the address's port is open. It makes no request. */
export declare function gatewayListens(url: string): Promise<boolean>

export interface GatewayResult {
  ok: boolean
  action: string
  message?: string
}

/** The guidance for an agent whose tool has these parameters. */
export declare function guidance(plugin: Plugin, parameters: Array<string>): string

export interface HostSnapshot {
  key?: string
  presetRoots: Array<string>
  registeredPresets: Array<RegisteredPreset>
  modelProviders: Array<string>
  lacks: Array<string>
  ignoresOverrides: boolean
}

export interface JobResult {
  status: string
  output: string
}

export type LogEntry =
  | { type: 'setUp'; provider?: string; route?: AgentOptions; persona?: string }
  | { type: 'asked'; message: ChildMessage }
  | { type: 'answered'; text: string }
  | { type: 'ended'; code?: string }

export interface ModelFailure {
  message: string
  code: string
}

/** Every setting in its plain form. Throws on a bad one. */
export declare function normalizeSettings(settings: object): import('./index.js').Settings

export interface OutgoingMessage {
  delegation: string
  text: string
}

export interface ParentPort {
  /** The caller's tools by name, each with whether its results carry an exit code. */
  tools: Record<string, boolean>
  abort: Operation<number, undefined>
  checkPreset: Operation<string, undefined>
  runChild: Operation<ChildRequest, FinishedChild>
  startChild: Operation<ChildRequest, string>
  followUp: Operation<FollowUp, undefined>
  cancel: Operation<string, undefined>
  interrupt: Operation<string, undefined>
  childLog: Operation<string, Array<LogEntry>>
  skill: Operation<string, string>
  callTool: Operation<ToolCall, any>
  openJob: Operation<string, string>
  jobEnded: Operation<undefined, undefined>
  closeJob: Operation<JobResult, undefined>
}

export declare function pingGateway(url: string, timeoutMs?: number | undefined | null): Promise<boolean>

/** What the page shows of a conversation's delegations, but for the `known` stored rows that it has. */
export declare function readRows(plugin: Plugin, session: string, known: number): Promise<unknown>

export interface RegisteredPreset {
  id: string
  name?: string
  yaml: string
}

/** Records that a child's isolation is in place, or why it is not. */
export declare function reportSetup(preset: string, child?: string | undefined | null, failure?: string | undefined | null): void

export declare function reviewSettings(proposal: Card.Proposal, takenNames: Array<string>): Card.Answers['review']

/** Resolves to the exit code. `argv` starts with the program's own path. */
export declare function runProgram(argv: string[], parseEnv: (text: string) => object, cancel: Cancel): Promise<number>

export interface RunResult {
  stopReason: string
  text: string
  diagnostic?: string
  structured?: any
}

export declare function skill(): Skill

export interface Skill {
  name: string
  description: string
  content: string
}

export interface StartRequest {
  delegation?: string
  parent: string
  label?: string
  prompt: string
  attachments: number
  workspace?: string
  depth: number
  maxDepth?: number
  agentOptions?: AgentOptions
  persona?: string
  outputSchema?: any
  /** Who gets the result of a child that DSH runs. Unset for one that we run. */
  delivery?: 'caller' | 'parent'
}

export interface StoredChild {
  label?: string
  workspace?: string
  provider?: string
  route: AgentOptions
  persona?: string
  lastRoute?: AgentOptions
  lastPersona?: string
}

/** Tidies up after drafts whose process was killed, and removes expired texts, on a thread of its own. */
export declare function tidyAfterStart(): void

export declare function tidyBeforeExit(): void

export declare const TOOL_NAME: string

export interface ToolCall {
  name: string
  args: any
}

export interface ToolFilter {
  allow?: Array<string>
  deny?: Array<string>
}

export interface ToolRow {
  provider: string
  backgroundMode: 'continuable' | 'one-shot'
  presetHints: Array<string>
}

export interface Usage {
  inputTokens: number
  cacheReadTokens: number
  outputTokens: number
  reasoningTokens: number
}

/** Throws on a bad setting. `taken_names` are those of DSH's other subagent providers. */
export declare function validateSettings(settings: object, takenNames: Array<string>): void
