// Every difference between DSH releases, each behind a test of the feature itself. docs/compatibility.md says
// which release has which.

// Settings and presets

/** @param {Dsh.Context} ctx */
export const keepsSettingsInRow = (ctx) => !ctx.settings.register

/**
 * A volatile field is a live reference to its value.
 * @param {Record<string, any>} config
 */
export const rowValues = (config) =>
  Object.fromEntries(Object.entries(config).map(([name, value]) => [name, value?.get ? value.get() : value]))

/**
 * @param {Dsh.Context} ctx
 * @returns {Promise<Wire.Shelf>}
 */
export async function presetShelf(ctx) {
  const presets = ctx.get('agentPresets')
  if (!presets?.readDocument) {
    return { roots: presets?.roots.filter(({ trust }) => trust === 'system').map(({ path }) => path) }
  }
  const registered = (await presets.list()).map(async ({ id, name }) => {
    const document = await presets.readDocument?.(id).catch(() => undefined)
    return { id, name, yaml: document?.content ?? '' }
  })
  return { registered: await Promise.all(registered) }
}

/**
 * Rejects if the preset cannot be mounted.
 * @param {Dsh.Context} ctx
 * @param {string} id
 */
export async function checkPreset(ctx, id) {
  const presets = ctx.get('agentPresets')
  await presets?.standingKeyFor?.(id)
  const broken = (await presets?.resolve(id))?.broken
  if (broken) throw new Error(`The preset "${id}" is broken: ${broken}`)
}

// The settings card

/**
 * Serves one of the two routes that client/index.js tries. `rpc.handle` throws on some hosts that have `fetch`.
 * @param {Dsh.Context['connection']} connection
 * @param {Dsh.CardHandler} answer
 */
export function serveCard(connection, answer) {
  /** @type {(payload: Card.Request, signal: AbortSignal) => Promise<object>} */
  const result = async (payload, signal) => ({ ok: true, value: await answer(payload, signal) })
  if (!connection.fetch?.register) {
    return connection.rpc.handle('/tabbit-brain', (_endpoint, payload, signal) => result(payload, signal), {
      authority: 'loopback',
    })
  }
  connection.fetch.register({
    path: '/api/tabbit-brain/card',
    methods: ['POST'],
    requestBody: 'buffered',
    async fetch(request) {
      const { rpcId, payload } = await request.json()
      return Response.json({ type: 'server-response', rpcId, result: await result(payload, request.signal) })
    },
  })
}

// Isolation

/**
 * What `isolate` calls and this host does not have.
 * @param {Dsh.Context} ctx
 */
export function isolationLacks({ systemPrompt, tools }) {
  const needs = {
    'systemPrompt.suppressRuntimeContext': systemPrompt.suppressRuntimeContext,
    'systemPrompt.variable': systemPrompt.variable,
    'tools.restrict': tools.restrict,
    'tools.guard': tools.guard,
    'tools.presentAs': tools.presentAs ?? tools.setExecutor,
  }
  return Object.entries(needs).flatMap(([name, method]) => (method ? [] : name))
}

/** @param {Dsh.Context} ctx */
export const personaSection = (ctx) =>
  ctx.systemPrompt.getSectionOrder ? 'deployment:persona-prefix' : 'deployment:persona'

/** @param {Dsh.Context} ctx */
export const guidanceOrder = (ctx) => (ctx.systemPrompt.getSectionOrder?.('TOOL_SUBAGENT') ?? 117) + 1

/**
 * Hides what a restriction leaves: `run_code`, and the child's own `report`.
 * @param {Dsh.Context} ctx
 */
export function hideTools(ctx) {
  if (ctx.tools.setExecutor) {
    const execute = () => Promise.reject(new Error('This child has no tools.'))
    return ctx.tools.setExecutor({ describe: () => ({ schemas: [] }), execute })
  }
  ctx.tools.presentAs?.('native')
  ctx.on('system-prompt/assemble', async (_assembly, _scope, next) => ({ ...(await next()), tools: [] }), {
    prepend: true,
  })
}

/**
 * Replaces the route, the token limit and the effort that a child may have inherited.
 * @param {Dsh.Agent} agent
 * @param {Dsh.Route} route
 */
export function pinRoute(agent, route) {
  agent.model?.select({ provider: route.provider, model: route.model })
  const pin = /** @type {Dsh.Events['agent/request']} */ (
    async (_payload, next) => {
      const { maxTokens: _inherited, reasoningEffort, ...config } = await next()
      // A host with `agent.model` refuses any change of effort here.
      return { ...config, ...(agent.model && reasoningEffort ? { reasoningEffort } : {}), ...route }
    }
  )
  agent.ctx.on('agent/request', pin, { prepend: true })
}

// The session log

/** @param {Dsh.Session} session */
export const eventsOf = (session) => session.snapshotEvents?.() ?? session.events

/**
 * The system prompt of the session's last request.
 * @param {Dsh.Session} session
 */
export function lastPersona(session) {
  const header = session.requestHeader()
  if (!header || header.system) return header?.system
  return session
    .deriveMessages()
    .findLast(({ role }) => role === 'system')
    ?.content.at(-1)?.text
}

/**
 * The text that this event records as streamed.
 * @param {Dsh.Event} event
 * @returns {string}
 */
export function streamedText({ type, data }) {
  if (type === 'assistant/chunk') return data.chunk.type === 'text-delta' ? data.chunk.text : ''
  /** @type {{ type: string, texts: string[] }[]} */
  const records = type === 'assistant/attempt' ? data.stream : []
  return records.flatMap((record) => (record.type === 'text-chunks' ? record.texts : [])).join('')
}

const HOST_FRAMING =
  /^\s*(Agent \S+ sent a message: $|Your parent agent id is |Your final answer is delivered )/

/**
 * A message without the blocks that newer hosts put around the caller's own.
 * @param {Dsh.Message} message
 */
export const callerBlocks = ({ content }) =>
  content.length > 1 ? content.filter(({ text = '' }) => !HOST_FRAMING.test(text)) : content

// Subagents

/**
 * @param {Dsh.Context} ctx
 * @param {Record<string, boolean>} capabilities
 */
export const capabilitiesHere = (ctx, capabilities) =>
  // Such a host never calls `start`, and collects structured output through a tool.
  ctx.subagents.startActivation ? { ...capabilities, outputSchema: false } : capabilities

/** @param {Dsh.Context} ctx */
export const ignoresOverrides = (ctx) => ctx.subagents.getProvider('spawn')?.capabilities.persona !== true

/**
 * @param {Dsh.Subagents} subagents
 * @param {string} provider
 * @param {{ label: string }} request
 * @param {AbortSignal} signal
 * @returns {Promise<Dsh.Run>}
 */
export async function startRun(subagents, provider, request, signal) {
  if (!subagents.startActivation) return subagents.start(provider, { ...request, signal })
  const run = await subagents.startActivation({ ...request, request, provider, signal, delivery: 'caller' })
  // There the signal covers only the start.
  const dispose = () => run.dispose()
  if (signal.aborted) dispose()
  signal.addEventListener('abort', dispose)
  return { id: run.childId, result: run.result, dispose }
}

/**
 * Starts a continuable child and returns its id.
 * @param {Dsh.Subagents} subagents
 * @param {string} provider
 * @param {{ label: string }} request
 * @param {AbortSignal} signal
 */
export async function startChild(subagents, provider, request, signal) {
  // Hosts read the request either nested or flat, and nothing tells which.
  const spec = { ...request, request, provider, signal }
  const started =
    subagents.startActivation?.({ ...spec, delivery: 'parent' }) ?? subagents.startContinuable(spec)
  return (await started).childId
}

/**
 * @param {Dsh.Subagents} subagents
 * @param {Dsh.Agent} parent
 * @param {string} child
 * @param {Dsh.Block[]} content
 * @param {AbortSignal} signal
 */
export function followUp(subagents, parent, child, content, signal) {
  if (!subagents.followup) return subagents.sendMessage(parent, child, content, { signal })
  const source = { kind: 'coordinator', form: 'relay', senderSessionId: parent.id }
  return subagents.followup(parent, child, content, { source, signal })
}

// Jobs and tools

/**
 * @param {Dsh.Jobs} jobs
 * @param {Dsh.Agent} agent
 */
export const jobOwner = (jobs, agent) => (jobs.readAt ? agent.id : agent)

/**
 * Each host reads the name that it knows.
 * @param {string} status
 * @param {string} text
 */
export const jobOutcome = (status, text) => ({ status, output: text, result: text })

/**
 * Which of the tools that a draft needs the agent has, each with whether it reports an exit code.
 * @param {Dsh.Context} ctx
 * @param {Dsh.Agent} agent
 * @returns {Record<string, boolean>}
 */
export function handsOf(ctx, agent) {
  const hands = ['bash', 'pwsh', 'read', 'write', 'job_kill'].flatMap((name) => {
    const tool = ctx.tools.get(name, agent)
    return tool ? [[name, JSON.stringify(tool.output.schema).includes('"exitCode"')]] : []
  })
  return Object.fromEntries(hands)
}

/**
 * Runs a tool from within the tool call `outer`.
 * @param {Dsh.Context} ctx
 * @param {{ callId: string, name: string, arguments: object, agent: Dsh.Agent, signal: AbortSignal }} call
 * @param {Dsh.Execution} outer
 * @returns {Promise<Dsh.ToolResult>}
 */
export async function executeTool(ctx, call, outer) {
  if (!ctx.tools.setExecutor)
    return ctx.tools.execute({ ...call, parent: outer.token, rootCallId: outer.rootCallId })
  const { callId: id, name, agent, signal } = call
  const calls = [{ type: 'tool-call', id, name, arguments: JSON.stringify(call.arguments) }]
  return (await ctx.tools.execute({ calls, agent, signal })).results[0].result
}
