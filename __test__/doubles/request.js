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
      return addOnce(sections, this.ctx, section)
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
          .map(render),
        tools: agent.ctx.tools.describe(agent),
      }
      const edited = await agent.dispatch(
        'waterfall',
        'system-prompt/assemble',
        assembly,
        {},
        async () => assembly,
      )
      return has.executors ? { ...edited, tools: assembly.tools } : edited
    },
  }
}

export function tools(has) {
  const [definitions, restrictions, guards, presenters] = Array.from({ length: 4 }, () => new Layers())
  const tokens = new Set()

  /** A restriction does not reach the agent's own tools. */
  function visible(agent) {
    const isAllowed = ({ name }) => restrictions.for(agent).every(({ allow }) => allow.includes(name))
    return [...definitions.in(undefined).filter(isAllowed), ...(agent ? definitions.in(agent) : [])]
  }
  const get = (name, agent) => visible(agent).find((tool) => tool.name === name)

  async function run(call) {
    const exec = { ...call, token: Symbol('call'), rootCallId: call.rootCallId ?? call.callId }
    tokens.add(exec.token)
    const result = await Promise.try(async () => {
      const denial = guards.for(call.agent).find((guard) => guard(exec))
      if (denial) throw new Error(denial(exec))
      if (call.parent && !tokens.has(call.parent)) throw new Error('unknown parent call')
      const tool = get(call.name, call.agent)
      const value = await tool.execute(call.arguments, exec)
      return { isError: false, value, content: tool.output.render(call.arguments, value) }
    }).catch(({ message }) => ({ isError: true, error: { message } }))
    call.agent.dispatch('emit', 'tools/result', exec, result)
    return result
  }

  const withExecutors = {
    setExecutor(executor) {
      return presenters.add(this.ctx, () => executor.describe([]).schemas)
    },
    async execute({ calls, agent, signal }) {
      const settle = async ({ id: callId, name, arguments: json }) => ({
        callId,
        result: await run({ callId, name, arguments: JSON.parse(json), agent, signal }),
      })
      return { results: await Promise.all(calls.map(settle)) }
    },
  }
  const withModes = {
    presentAs(mode) {
      assert.equal(mode, 'native')
      return presenters.add(this.ctx, (names) => names)
    },
    execute: run,
  }

  return {
    ...(has.executors ? withExecutors : withModes),
    get,
    /** Unless told otherwise the host offers `run_code` too, which no restriction removes. */
    describe(agent) {
      const names = visible(agent).map(({ name }) => name)
      return presenters.for(agent).at(-1)?.(names) ?? [...names, 'run_code']
    },
    register(tool) {
      return definitions.add(this.ctx, tool)
    },
    restrict(filter) {
      assert.ok(scopeOf(this.ctx), 'a restriction needs an agent')
      return restrictions.add(this.ctx, filter)
    },
    guard(guard) {
      return guards.add(this.ctx, guard)
    },
  }
}

/** `requests` gets every request as DSH hands it to an adapter. */
export function llm(requests) {
  const adapters = new Layers()
  return {
    registerAdapter([name], adapter) {
      assert.equal(adapter.providerInfo(name).id, name)
      adapter.providerRetryPolicy(name)
      return adapters.add(this.ctx, { name, adapter })
    },
    listProviders: () => adapters.for().map(({ name }) => ({ id: name })),
    async stream(request) {
      const { adapter } = adapters.byName().get(request.provider)
      adapter.imageRequestPricing(request.provider, request.model)
      const { model, stream } = await adapter.prepareCall(request.provider, request.model)
      assert.deepEqual([model.provider, model.id], [request.provider, request.model])
      if (request.reasoningEffort && !model.reasoning) throw new Error('The model has no reasoning effort')
      requests.push(request)
      return stream(request)
    },
  }
}
