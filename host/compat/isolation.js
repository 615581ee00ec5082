// What keeps a child's prompt, tools and route its own.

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
 * @param {Native.AgentOptions} route
 */
export function pinRoute(agent, route) {
  // Where an agent has `model`, the listener may no longer change the route or the effort.
  agent.model?.select({ provider: route.provider, model: route.model })
  const pin = /** @type {Dsh.Events['agent/request']} */ (
    async (_payload, next) => {
      const { maxTokens: _limit, reasoningEffort: _effort, ...config } = await next()
      return { ...config, ...route }
    }
  )
  agent.ctx.on('agent/request', pin, { prepend: true })
}
