// The services that put a model request together and send it.
import assert from 'node:assert/strict'
import { Layers, scopeOf } from './kit.js'

export function systemPrompt(has) {
  const [sections, contexts, variables, suppressors] = Array.from({ length: 4 }, () => new Layers())
  const addOnce = (layers, ctx, part) => {
    const isTaken = layers.in(scopeOf(ctx)).some(({ name }) => name === part.name)
    if (isTaken) throw new Error(`"${part.name}" is already registered in this scope`)
    return layers.add(ctx, part)
  }
  return {
    ...(has.sectionOrders && { getSectionOrder: (name) => ({ TOOL_SUBAGENT: 2800 })[name] }),
    section(section) {
      return has.latestSectionWins ? sections.add(this.ctx, section) : addOnce(sections, this.ctx, section)
    },
    context(context) {
      return addOnce(contexts, this.ctx, context)
    },
    variable(name, value) {
      return addOnce(variables, this.ctx, { name, value })
    },
    suppressRuntimeContext() {
      return suppressors.add(this.ctx, true)
    },

    async assemble(agent) {
      const render = ({ text }) =>
        (typeof text === 'function' ? text({ agent, scope: agent }) : text).replace(
          /\{\{(.*?)\}\}/g,
          (_, name) => variables.byName(agent).get(name).value(),
        )
      const all = [...sections.byName(agent).values()].sort((one, other) => one.order - other.order)
      const complete = all.filter((section) => section.complete)
      if (complete.length > 1) throw new Error('multiple complete prompt sections')
      const isSuppressed = suppressors.for(agent).length > 0
      const assembly = {
        system: (complete.length > 0 ? complete : all).map(render).filter(Boolean).join('\n\n'),
        contexts: [...contexts.byName(agent).values()]
          .filter((one) => one.required || !isSuppressed)
          .map(render)
          .filter(Boolean),
        tools: agent.ctx.tools.describe(agent),
      }
      const edited = await agent.dispatch(
        'waterfall',
        'system-prompt/assemble',
        assembly,
        {},
        async () => assembly,
      )
      return has.toolBatches ? { ...edited, tools: assembly.tools } : edited
    },
  }
}

/** `requests` gets every request as DSH hands it to an adapter. */
export function llm(requests) {
  const adapters = new Layers()
  function adapterOf(provider) {
    assert.ok(adapters.byName().has(provider), `no adapter registered for provider "${provider}"`)
    return adapters.byName().get(provider).adapter
  }
  return {
    registerAdapter([name], adapter) {
      assert.equal(adapter.providerInfo(name).id, name)
      adapter.providerRetryPolicy(name)
      return adapters.add(this.ctx, { name, adapter })
    },
    listProviders: () => adapters.for().map(({ name }) => ({ id: name })),
    resolveCallConfig: ({ provider, model }) => adapterOf(provider).resolveModel(provider, model),
    async stream(request) {
      const adapter = adapterOf(request.provider)
      adapter.imageRequestPricing(request.provider, request.model)
      const { model, stream } = await adapter.prepareCall(request.provider, request.model)
      assert.deepEqual([model.provider, model.id], [request.provider, request.model])
      if (request.reasoningEffort && !model.reasoning) throw new Error('The model has no reasoning effort')
      requests.push(request)
      return stream(request)
    },
  }
}
