// What keeps a child's prompt, tools and route its own.

/**
 * What `isolate` calls and this host does not have.
 * @param {Dsh.Context} ctx
 */
export function isolationLacks({ agents, systemPrompt, tools }) {
  const session = agents.list()[0]?.session
  const needs = {
    'systemPrompt.suppressRuntimeContext': systemPrompt.suppressRuntimeContext,
    'systemPrompt.variable': systemPrompt.variable,
    'tools.restrict': tools.restrict,
    'tools.guard': tools.guard,
    'tools.setRoot': tools.setRoot ?? tools.setExecutor ?? tools.presentAs,
    'session.snapshotEvents': !session || 'snapshotEvents' in session || 'events' in session,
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
  if (ctx.tools.setRoot) {
    const ignore = () => () => {}
    return ctx.tools.setRoot({ register: ignore, include: ignore, get: () => undefined, getAll: () => [] })
  }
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
 * @param {Native.AgentOptions} route
 * @param {string} ownAdapter
 */
export function pinRoute(agent, route, ownAdapter) {
  // Where an agent has `model`, the listener may no longer change the route or the effort. Such a host also
  // resumes a child with all its tools once the plugin is gone, so an idle child is left on our own adapter.
  /** @param {string | undefined} provider */
  const select = (provider) => agent.model?.select({ provider, model: route.model })
  select(ownAdapter)
  agent.ctx.on('agent/status', ({ status }) => select(status === 'idle' ? ownAdapter : route.provider))

  const pin = /** @type {Dsh.Events['agent/request']} */ (
    async (_payload, next) => {
      const { maxTokens: _limit, reasoningEffort: _effort, ...config } = await next()
      return { ...config, ...route }
    }
  )
  agent.ctx.on('agent/request', pin, { prepend: true })
}
