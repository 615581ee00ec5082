// A stand-in for each DSH release, with the real plugin and addon loaded in it.
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { setImmediate as flush } from 'node:timers/promises'
import * as plugin from '../../index.js'
import { defer, startGateway, temporaryFolder, until, writeFiles } from '../support/index.js'
import { agents } from './agent.js'
import { blocks, Context, message, personaSection, provide, textOf } from './kit.js'
import { llm, systemPrompt } from './request.js'
import { agentPresets, catalog, jobs, settings, storedLogs } from './services.js'
import { subagents } from './subagents.js'
import { STOCK_TOOLS, tools } from './tools.js'

export { RELEASES, releasesWith } from './releases.js'

/**
 * Boots the double with one main agent. `has` is an entry of `RELEASES`. `without` names a method to take away,
 * `presets` is `{ id: { name, persona, broken } }`, and without `credentials` there is no such service.
 */
export async function startHost(t, has, { answer, config, presets = {}, ...options } = {}) {
  const folder = temporaryFolder(t)
  process.env.DSH_HOME = join(folder, 'home')
  process.env.DSH_TABBIT_BRAIN_STATE = join(folder, 'state')
  const host = {
    gateway: await startGateway(t, answer),
    home: process.env.DSH_HOME,
    workspace: join(folder, 'workspace'),
    /** Where the main agent works now, on hosts that can move it. */
    movedTo: undefined,
    /** Every model request that DSH put together. */
    requests: [],
    refusals: [],
    /** What was logged. A test fails if it leaves any here. */
    warnings: [],
    /** Runs within each request to DSH's own provider, and gives the reply. */
    think: async () => ({ text: 'From DSH’s own model.' }),

    /** Calls a tool as the main agent, and returns its value with the text that the model would see. */
    async call(name, args, signal = new AbortController().signal) {
      const [agent, id] = [host.parent, randomUUID()]
      const batch = {
        calls: [{ type: 'tool-call', id, name, arguments: JSON.stringify(args) }],
        agent,
        signal,
      }
      const result = has.toolBatches
        ? (await host.ctx.tools.execute(batch)).results[0].result
        : await host.ctx.tools.execute({ callId: id, name, arguments: args, agent, signal })
      if (result.isError) throw new Error(result.error.message)
      return { ...result.value, text: textOf(result) }
    },
    delegate: (args, signal) => host.call('subagent_tabbit', { description: 'Think', ...args }, signal),

    /** Starts a background child as DSH's own tool does, with nothing of ours in the request. */
    startChild(provider) {
      const { subagents } = host.ctx
      const request = { parent: host.parent, prompt: blocks('Task.') }
      const spec = { ...request, request, provider, label: 'Stock', signal: AbortSignal.any([]) }
      return subagents.startActivation?.({ ...spec, delivery: 'parent' }) ?? subagents.startContinuable(spec)
    },
    /** Follows up as DSH's own tool does. */
    sendMessage(child, text) {
      const { subagents } = host.ctx
      const options = { source: { kind: 'coordinator' }, signal: AbortSignal.any([]) }
      return subagents[has.relays ? 'sendMessage' : 'followup'](host.parent, child, blocks(text), options)
    },
    /** Resolves when DSH has let go of every child, and the main agent is idle. */
    async quiet() {
      await until(() => host.ctx.agents.list().length === 1, 'every child to settle')
      await flush()
      await host.parent.whenIdle()
    },

    /** Gives the main agent a turn. */
    async prompt(text) {
      host.parent.followup(message({ kind: 'user' }, blocks(text)))
      await host.parent.whenIdle()
    },
    transcript: () => host.parent.session.deriveMessages().map(textOf),
    /** The main agent's messages that hold `text`, once there is one and its turn has ended. */
    async heard(text) {
      const holding = () => host.transcript().filter((one) => one.includes(text))
      await until(() => holding().length > 0, `the parent to hear "${text}"`)
      await host.parent.whenIdle()
      return holding()
    },

    async restart({ withoutPlugin } = {}) {
      await stop()
      stop = await boot(host, has, { ...world, withoutPlugin })
    },
  }
  writeFiles(host.workspace, { '.keep': '' })
  const row = { gatewayUrl: host.gateway.url, ...config }
  const world = {
    disk: new Map(),
    shipped: join(folder, 'presets'),
    presets: declare(presets),
    row,
    ...options,
  }
  for (const [id, { name, yaml }] of Object.entries(has.registeredPresets ? {} : world.presets))
    writeFiles(join(world.shipped, id), { 'agent.cordis.yml': yaml, 'preset.yml': { name } })

  let stop = await boot(host, has, world)
  defer(t, () => stop().then(() => assert.deepEqual(host.warnings, [])))
  return host
}

export const presetYaml = (persona) =>
  JSON.stringify([{ name: '@deepseek-ai/dsh-persona', config: { prefix: persona } }])

const declare = (presets) =>
  Object.fromEntries(
    Object.entries(presets).map(([id, one]) => [id, { ...one, yaml: presetYaml(one.persona) }]),
  )

async function boot(host, has, world) {
  const { disk, shipped, presets, row, without, completePersona, credentials } = world
  const root = new Context()
  root.logger.exporter({
    levels: { default: 2 },
    export: ({ type, args }) => type === 'warn' && host.warnings.push(args[0]),
  })
  const loading = Promise.withResolvers()
  const jobControl = jobs(has, root)
  let fiber
  const services = {
    agentPresets: agentPresets(has, presets, shipped, loading.promise),
    agents: agents(has, disk, () => host.ctx),
    commands: catalog(({ name, description, input }) => assert.ok(name && description && input.hint)),
    connection: { rpc: { handle() {} } },
    jobs: jobControl.service,
    llm: llm(host.requests),
    loader: { await: () => loading.promise, entries: () => [] },
    settings: settings(has, () => fiber),
    skills: catalog(({ name }) => assert.match(name, /^[a-z0-9]+(-[a-z0-9]+)*$/)),
    subagents: subagents(has, root, disk, host.refusals),
    systemPrompt: systemPrompt(has),
    tools: tools(has),
    ...storedLogs(has, disk),
    ...(credentials && { credentials: { resolve: async (name) => ({ value: credentials[name] }) } }),
    ...(has.workingDirectory && { workingDirectory: { get: ({ header }) => host.movedTo ?? header.cwd } }),
  }
  const [service, method] = without?.split('.') ?? []
  delete services[service]?.[method]
  for (const [name, members] of Object.entries(services)) await provide(root, name, members)
  await root.inject(Object.keys(services), (ctx) => {
    host.ctx = ctx
    addStockRows(host, has, completePersona)
    ctx.tools.register(jobControl.tool)
  })

  fiber = root.plugin(world.withoutPlugin ? () => {} : plugin, row)
  await fiber
  loading.resolve()
  await until(() => world.withoutPlugin || root.get('tabbitBrain'), 'the plugin to register')

  const agentOptions = { provider: 'deepseek', model: 'first-model', reasoningEffort: 'high', maxTokens: 64 }
  const parent = await root.agents.create({
    sessionId: 'parent',
    meta: { cwd: host.workspace },
    agentOptions,
  })
  host.parent = parent.agent
  return () => parent.dispose().then(() => fiber.dispose())
}

/** What a child would inherit if nothing stopped it. */
function addStockRows(host, has, complete) {
  const { llm, subagents, systemPrompt, tools } = host.ctx
  systemPrompt.section({
    name: personaSection(has),
    order: 0,
    text: 'You are a coding agent.',
    complete,
  })
  systemPrompt.section({
    name: 'tool:subagent',
    order: has.sectionOrders ? 2800 : 117,
    text: 'Use subagents.',
  })
  systemPrompt.context({ name: 'time', text: 'It is noon.' })
  if (has.workingDirectory)
    systemPrompt.context({ name: 'working-directory:current', required: true, text: 'In /work.' })

  for (const tool of STOCK_TOOLS) tools.register(tool)

  const overrides = !has.flatActivations
  const capabilities = { agentOptions: true, depthLimit: true, persona: overrides, toolFilter: overrides }
  subagents.registerProvider({ name: 'spawn', capabilities, prepareContinuable: async () => ({}) })

  async function* stream(request) {
    const { text = '', kind = 'stop', failure } = await host.think(request)
    yield { type: 'text-delta', index: 0, text }
    yield { type: 'finish', reason: { kind, failure } }
  }
  llm.registerAdapter(['deepseek'], {
    providerInfo: (id) => ({ id }),
    providerRetryPolicy() {},
    imageRequestPricing() {},
    resolveModel() {},
    prepareCall: async (provider, id) => ({ model: { provider, id, reasoning: {} }, stream }),
  })
}
