/**
 * The part of DSH that the plugin uses, across its releases. An optional method is one that `compat.js` tests
 * for. DSH's own types would need its packages, which a plugin must not bring.
 */
declare namespace Dsh {
  type Dispose = () => void
  type Next<T> = () => Promise<T>
  type CardHandler = (request: Card.Request, signal: AbortSignal) => Promise<Card.Reply>

  interface Context extends Services {
    get<K extends keyof Services>(name: K): Services[K] | undefined
    get(name: string): unknown
    inject(names: string[], apply: (ctx: Context) => void): { dispose(): void }
    plugin(apply: (ctx: Context) => void): { dispose(): void }
    provide(name: string, service: object): void
    effect(start: () => Dispose): void
    on<K extends keyof Events>(name: K, listener: Events[K], options?: { prepend: boolean }): Dispose
    logger: { warn(problem: unknown): void }
    agent: Agent
  }

  interface Services {
    agents: {
      get(id: string): Agent | undefined
      list(): Agent[]
      create(options: {
        setup(ctx: Context, agent?: Agent): Promise<void>
        [key: string]: unknown
      }): Promise<AgentHandle>
    }
    agentPresets: {
      roots?: { path: string; trust: string }[]
      list(): Promise<{ id: string; name?: string }[]>
      resolve(id: string): Promise<{ broken?: string }>
      mount(ctx: Context, id: string): Promise<unknown>
      register?: unknown
      standingKeyFor?(id: string): Promise<unknown>
      readDocument?(id: string): Promise<{ content: string }>
    }
    commands: {
      register(command: {
        name: string
        description: string
        input: { hint: string }
        handler(call: { rawInput: string; signal: AbortSignal }): Promise<Native.CommandResult>
      }): Dispose
    }
    connection: {
      rpc: {
        handle(
          channel: string,
          handler: (endpoint: string, payload: Card.Request, signal: AbortSignal) => Promise<object>,
          options: { authority: 'loopback' },
        ): void
      }
      fetch?: {
        register(route: { fetch(request: Request): Promise<Response>; [key: string]: unknown }): void
      }
    }
    credentials: {
      resolve(name: string): Promise<{ value: string } | undefined>
      describe(name: string): Promise<Card.StoredKey>
      set(name: string, value: string): Promise<void>
      unset(name: string): Promise<void>
    }
    jobs: Jobs
    llm: {
      listProviders(): { id: string }[]
      registerAdapter(routes: string[], adapter: Record<string, (...args: never[]) => unknown>): Dispose
    }
    loader: {
      await(): Promise<void>
      entries(): Iterable<{ disabled: boolean; options: { config?: { toolName?: string } } }>
    }
    sandboxPolicy: {
      overrideOf(session: Session): string | undefined
      resolve(request: { session: Session }): { mode: string }
    }
    sessionPersistence: { inspect?(id: string): Promise<{ meta: Session['header']; events: Event[] }> }
    sessionQuery: { readSession(id: string): Promise<{ session: Session['header']; events: Event[] }> }
    settings: {
      describe(): { ns: string; value?: { preference?: string } }[]
      document?: Record<string, unknown>
      register(
        namespace: string,
        schema: object,
        options: { base: object; validate(values: object): unknown },
      ): { get(): object; watch(listener: (values: object) => void): Dispose }
    }
    skills: {
      register(skill: object): Dispose
      get(
        name: string,
        options: object,
      ): Promise<{ content: string; invocation: { modelInvocable: boolean } } | undefined>
    }
    subagents: Subagents
    systemPrompt: {
      section(section: PromptPart & { complete?: boolean }): Dispose
      context(context: PromptPart & { required?: boolean }): Dispose
      variable(name: string, value: (scope: PromptScope) => string): Dispose
      suppressRuntimeContext(): Dispose
      getSectionOrder?(name: string): number
    }
    tabbitBrain: { mountTool(ctx: Context, row: import('./tool.js').ToolRow): void }
    tools: {
      register(tool: Tool): Dispose
      get(name: string, scope?: object): Tool | undefined
      restrict(filter: { allow: string[] }): Dispose
      guard(deny: () => string): Dispose
      execute(call: { callId: string; [key: string]: unknown }): Promise<ToolResult>
      execute(batch: {
        calls: object[]
        [key: string]: unknown
      }): Promise<{ results: { result: ToolResult }[] }>
      presentAs?(mode: 'native'): Dispose
      setExecutor?(executor: object): Dispose
      setRoot?(registry: object): Dispose
      registered?(name: string, scope?: object): Tool | undefined
    }
    workingDirectory: { get(session: Session): string }
  }

  interface Events {
    'agent/created'(payload: { agent: Agent }): void
    'agent/disposed'(payload: { agent: Agent }): void
    'agent/inbox/claimed'(payload: { agent: Agent; message: Message }): void
    'agent/error'(payload: { agent: Agent; error: unknown }): void
    'agent/inbox/inserted'(payload: { agent: Agent; message: Message }): void
    'agent/pre-step'(payload: { agent: Agent }, next: Next<StepDecision>): Promise<StepDecision>
    'agent/request'(payload: unknown, next: Next<Route & { reasoningEffort?: string }>): Promise<Route>
    'agent/status'(payload: { agent: Agent; status: string }): void
    'agent/turn-stopping'(payload: { agent: Agent; signal: AbortSignal }): Promise<void>
    'loader/volatile-update'(): void
    'session/event'(session: Session, event: Event): void
    'system-prompt/assemble'(assembly: object, scope: PromptScope, next: Next<object>): Promise<object>
    'tools/result'(call: { name: string }, result: ToolResult): void
  }

  type StepDecision = { kind: 'reject' } | { kind: 'enter'; messages: Message[] }

  interface Agent {
    id: string
    ctx: Context
    options: AgentOptions
    session: Session
    inbox: { nextTurn: Message[]; nextStep: Message[]; remove(id: string): void }
    followup(message: Message): void
    inject(message: Message): void
    steer(message: Message): void
    cancel(cause: { kind: 'parent' }, options?: { keepInbox: boolean }): void
    model?: { select(route: Native.AgentOptions): void }
  }

  interface AgentHandle {
    agent: Agent
    dispose(): Promise<void>
  }

  interface Route {
    provider: string
    model: string
    maxTokens?: number
  }

  type AgentOptions = Partial<Route> & { subagentDepth?: number }

  interface Session {
    header: {
      version: number
      cwd?: string
      origin?: string
      parentSession?: string
      delegationDepth?: number
    }
    events: Event[]
    snapshotEvents?(): Event[]
    append(type: string, data: object): void
    requestHeader(): { config: Route; system?: string } | undefined
    deriveMessages(): Message[]
  }

  interface Event {
    type: string
    // biome-ignore lint/suspicious/noExplicitAny: each of the many event types has a payload of its own
    data: any
  }

  interface Message {
    id: string
    role: string
    content: Block[]
    source: Source
  }

  interface Block {
    type: string
    text?: string
  }

  interface Source {
    kind: string
    plugin?: string
    form?: string
    summary?: string
    senderSessionId?: string
  }

  interface PromptScope {
    agent?: Agent
    scope?: object
  }

  interface PromptPart {
    name: string
    order: number
    text: string | ((scope: PromptScope) => string)
  }

  interface Subagents {
    registerProvider(provider: Provider): Dispose
    getProvider(name: string): Provider | undefined
    list?(): string[]
    start(provider: string, request: object): Promise<Run>
    startContinuable(spec: object): Promise<{ childId: string }>
    startActivation?(spec: object): Promise<Activation>
    resolveMaxDepth?(): number
    followup?(parent: Agent, child: string, content: Block[], options: object): Promise<unknown>
    sendMessage(sender: Agent, target: string, content: Block[], options: object): Promise<unknown>
    interrupt(child: string, authority: { kind: 'ancestor'; agent: Agent }): void
  }

  interface Provider {
    name: string
    capabilities: Record<string, boolean>
    inheritsParentContext: boolean
    start(request: StartRequest): Promise<Run & { localAgent: Agent }>
    prepareContinuable(): Promise<object>
    ensureGateway(): Promise<object>
    pingGateway(url?: string, timeoutMs?: number): Promise<boolean>
  }

  interface StartRequest {
    parent: Agent
    prompt: Block[]
    signal: AbortSignal
    descriptor: object
    label?: string
    maxDepth?: number
    agentOptions?: AgentOptions
    persona?: string
    outputSchema?: JsonSchema
    delivery?: 'caller' | 'parent'
  }

  type ChildRequest = { label: string; parent: Agent }

  interface Run {
    id: string
    result: Promise<SubagentResult>
    dispose(): Promise<void>
  }

  type Activation = Omit<Run, 'id'> & { childId: string }

  interface SubagentResult {
    stopReason: string
    output: Block[]
    diagnostic?: string
    structured?: unknown
  }

  interface Jobs {
    start(spec: object): string
    readAt?: unknown
  }

  interface JsonSchema {
    properties?: Record<string, unknown>
  }

  interface Tool {
    name: string
    description: string
    parameters: JsonSchema
    output: { schema: JsonSchema; render(args: unknown, value: unknown): Block[] }
    isConcurrencySafe(): boolean
    execute(args: unknown, exec: Execution): Promise<unknown>
  }

  interface Execution {
    agent?: Agent
    signal: AbortSignal
    token: symbol
    callId: string
    rootCallId: string
  }

  type ToolResult = { isError: false; value: unknown } | { isError: true; error: { message: string } }
}
