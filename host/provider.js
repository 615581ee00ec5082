// The subagent provider. Rust runs it; DSH's agents stay here.
import { randomUUID } from 'node:crypto'
import { loadAddon } from '../addon.js'
import { aroundComposing, capabilitiesHere, checkPreset, mounterOf } from './compat.js'
import { cancellable, link, sending } from './core.js'
import { attachmentsOf, blocks, textMessage, textOf } from './messages.js'
import { messageOf, operation } from './port.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerProvider(ctx, core) {
  const { Provider, reportSetup } = loadAddon()
  const provider = new Provider(core.plugin)
  const name = core.plugin.providerName

  /**
   * Has Rust check a request, and then `create` its child.
   * @template T
   * @param {Dsh.StartRequest} request
   * @param {(run: Native.Run) => Promise<T>} create
   */
  async function prepared(request, create) {
    const delegation = sending.getStore()
    if (!provider.awaitsChild(delegation)) await core.refresh()
    const run = await cancellable(request.signal, (cancel) =>
      provider.prepare({ ...describe(request), delegation }, cancel),
    )
    try {
      return await sending.run(run.delegation, () => create(run))
    } catch (error) {
      if (run.preset) reportSetup(run.preset, null, messageOf(error))
      run.abandon(messageOf(error))
      throw error
    }
  }

  aroundComposing(ctx, name, (request, compose) => {
    if (provider.awaitsChild(sending.getStore())) return compose({})
    return prepared(request, async (run) => {
      if (run.preset) await checkPreset(ctx, run.preset)
      const started = await compose({ agentOptions: run.route, toolFilter: { allow: [] } })
      run.close()
      return started
    })
  })

  ctx.subagents.registerProvider({
    name,
    capabilities: capabilitiesHere(ctx, provider.capabilities),
    inheritsParentContext: false,

    start: (request) =>
      prepared(request, async (run) => drive(run, await createChild(ctx, request, run), request.signal)),

    async prepareContinuable() {
      provider.expectChild(sending.getStore())
      return {}
    },

    ensureGateway: () => core.refresh().then(() => provider.ensureGateway()),
    pingGateway: (url, timeoutMs) => provider.pingGateway(url, timeoutMs),
  })
}

/**
 * @param {Dsh.StartRequest} request
 * @returns {Native.StartRequest}
 */
function describe({ parent, prompt, label, maxDepth, agentOptions, persona, outputSchema, delivery }) {
  return {
    parent: parent.id,
    depth: depthBelow(parent),
    workspace: parent.session.header.cwd,
    prompt: textOf(prompt),
    attachments: attachmentsOf(prompt).length,
    ...{ label, maxDepth, agentOptions, persona, outputSchema, delivery },
  }
}

/** @param {Dsh.Agent} parent */
const depthBelow = ({ session, options }) =>
  Math.max(session.header.delegationDepth ?? 0, options.subagentDepth ?? 0) + 1

/**
 * @param {Dsh.Context} ctx
 * @param {Dsh.StartRequest} request
 * @param {Native.Run} run
 */
function createChild(ctx, { parent, descriptor, signal }, { preset, route }) {
  const mode = parent.ctx.get('sandboxPolicy')?.overrideOf(parent.session)
  const [{ cwd }, depth] = [parent.session.header, depthBelow(parent)]
  const lineage = { parentSession: parent.id, origin: 'subagent', delegationDepth: depth, isSeeded: false }
  return parent.ctx.agents.create({
    sessionId: randomUUID(),
    parentAgent: parent,
    meta: { ...lineage, ...(cwd && { cwd }), ...(preset && { agentPreset: preset }) },
    agentOptions: { ...route, subagentDepth: depth },
    signal,
    async setup(childCtx, { session } = childCtx.agent) {
      session.append('subagent/descriptor', descriptor)
      if (mode) session.append('sandbox/mode', { mode, source: 'delegation' })
      if (parent.ctx.get('approval'))
        session.append('approval/policy', { policy: 'never', source: 'delegation' })
      if (preset) await (await mounterOf(ctx, preset))?.mount(childCtx, preset)
    },
  })
}

/**
 * @param {Native.Run} run
 * @param {Dsh.AgentHandle} handle
 * @param {AbortSignal} signal
 */
function drive(run, handle, signal) {
  const { agent } = handle
  const { cancel, unlink } = link(signal)
  const stop = () => agent.cancel({ kind: 'parent' })
  signal.addEventListener('abort', stop)
  const send = operation((/** @type {Native.OutgoingMessage} */ { delegation, text }) => {
    sending.run(delegation, () => agent.followup(textMessage(text, { kind: 'user' })))
    if (signal.aborted) stop()
  })
  const result = run.result(send, cancel).then(({ text, ...rest }) => {
    signal.removeEventListener('abort', stop)
    unlink()
    run.close()
    return { ...rest, output: text ? blocks(text) : [] }
  })
  return {
    id: agent.id,
    localAgent: agent,
    result,
    dispose() {
      cancel.cancel()
      return handle.dispose()
    },
  }
}
