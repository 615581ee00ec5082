// The subagent provider. Rust runs it; DSH's agents stay here.
import { randomUUID } from 'node:crypto'
import { loadAddon } from '../addon.js'
import { capabilitiesHere, checkPreset, mounterOf } from './compat.js'
import { cancellable, link } from './core.js'
import { countAttachments, textOf, userMessage } from './messages.js'
import { port } from './port.js'

/**
 * Returns the provider's name.
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerProvider(ctx, core) {
  const provider = new (loadAddon().Provider)(core.plugin)
  ctx.subagents.registerProvider({
    name: provider.name,
    capabilities: capabilitiesHere(ctx, provider.capabilities),
    inheritsParentContext: provider.inheritsParentContext,

    async start(request) {
      const child = oneShotChild(ctx, request)
      await core.refresh()
      const { cancel, unlink } = link(request.signal)
      try {
        const run = await provider.start(describe(request), port(child.operations), cancel)
        return {
          id: run.id,
          localAgent: child.agent(),
          result: run.result().finally(unlink),
          dispose: () => run.dispose(),
        }
      } catch (error) {
        unlink()
        throw error
      }
    },

    async prepareContinuable({ sessionId, parent, signal }) {
      await core.refresh()
      const dsh = port({ checkPreset: (id) => checkPreset(ctx, id) })
      await cancellable(signal, (cancel) => provider.prepareContinuable(sessionId, parent.id, dsh, cancel))
      return {}
    },

    ensureGateway: () => core.refresh().then(() => provider.ensureGateway()),
    pingGateway: (url, timeoutMs) => provider.pingGateway(url, timeoutMs),
  })
  return provider.name
}

/**
 * @param {Dsh.StartRequest} request
 * @returns {Wire.StartRequest}
 */
function describe({ parent, prompt, label, maxDepth, agentOptions, persona, outputSchema }) {
  const { cwd, delegationDepth = 0 } = parent.session.header
  return {
    parent: parent.id,
    parentDepth: Math.max(delegationDepth, parent.options.subagentDepth ?? 0),
    workspace: cwd,
    prompt: textOf(prompt),
    attachments: countAttachments(prompt),
    ...{ label, maxDepth, agentOptions, persona, outputSchema },
  }
}

/**
 * @param {Dsh.Context} ctx
 * @param {Dsh.StartRequest} request
 */
function oneShotChild(ctx, { parent, descriptor }) {
  // Read now: a later change of the parent's policy belongs to the parent's future.
  const mode = parent.ctx.get('sandboxPolicy')?.overrideOf(parent.session)
  /** @type {Dsh.AgentHandle} */
  let handle

  /** @type {import('./port.js').Operations} */
  const operations = {
    async create(/** @type {Wire.Blueprint} */ { depth, options, preset }, signal) {
      const { cwd } = parent.session.header
      const lineage = {
        parentSession: parent.id,
        origin: 'subagent',
        delegationDepth: depth,
        isSeeded: false,
      }
      handle = await parent.ctx.agents.create({
        sessionId: randomUUID(),
        parentAgent: parent,
        meta: { ...lineage, ...(cwd && { cwd }), ...(preset && { agentPreset: preset }) },
        agentOptions: { ...options, subagentDepth: depth },
        signal,
        async setup(childCtx, { session } = childCtx.agent) {
          session.append('subagent/descriptor', descriptor)
          if (mode) session.append('sandbox/mode', { mode, source: 'delegation' })
          if (parent.ctx.get('approval'))
            session.append('approval/policy', { policy: 'never', source: 'delegation' })
          if (preset) await (await mounterOf(ctx, preset))?.mount(childCtx, preset)
        },
      })
      return handle.agent.id
    },

    async send(/** @type {string} */ text, signal) {
      signal.addEventListener('abort', () => handle.agent.cancel({ kind: 'parent' }))
      handle.agent.followup(userMessage(text, { kind: 'user' }))
      await handle.agent.whenIdle()
    },

    dispose: () => handle.dispose(),
  }
  return { operations, agent: () => handle.agent }
}
