/** The data that crosses between `host/` and `src/node/`. Each shape mirrors the Rust type of its name. */
declare namespace Wire {
  type Port = (operation: {
    id: number
    name: string
    input: unknown
  }) => Promise<{ value?: unknown; error?: string }>

  interface Scene {
    key?: string
    presets: Shelf
    modelProviders: string[]
    lacks: string[]
    ignoresOverrides: boolean
  }

  interface Shelf {
    roots?: string[]
    registered?: { id: string; name?: string; yaml: string }[]
  }

  interface StartRequest
    extends Pick<Dsh.StartRequest, 'label' | 'maxDepth' | 'agentOptions' | 'persona' | 'outputSchema'> {
    parent: string
    parentDepth: number
    workspace?: string
    prompt: string
    attachments: number
  }

  interface Blueprint {
    depth: number
    options: Dsh.AgentOptions
    preset: string | null
  }

  interface Newcomer {
    id: string
    parent?: string
    workspace?: string
    options: Dsh.AgentOptions
    parentOptions: Dsh.AgentOptions
    descriptor?: object
    lastRoute?: Dsh.Route
    lastPersona?: string
  }

  interface Incoming {
    source: string
    text: string
    attachments: number
  }

  type Entry =
    ({ type: 'asked' } & Incoming) | { type: 'answered'; text: string } | { type: 'ended'; code?: string }

  interface Ending {
    reason: string
    error?: string
    text: string
  }

  interface Batch {
    reasoning: string
    text: string
    closing?: object[]
  }

  type Notice = { action: 'keep' | 'drop' } | { action: 'rewrite'; report: string }

  interface Row {
    provider: string
    backgroundMode: 'continuable' | 'one-shot'
    presetHints: string[]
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

  interface Caller {
    id: string
    ancestors: string[]
    workspace?: string
    readOnly: boolean
    tools: Record<string, boolean>
  }

  interface ChildRequest {
    provider: string
    label: string
    prompt: string
    maxDepth: number
    agentOptions?: Dsh.AgentOptions
    persona?: string
    toolFilter?: { allow?: string[]; deny?: string[] }
  }
}
