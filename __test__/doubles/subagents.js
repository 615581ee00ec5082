// The `subagents` service.
import { randomUUID } from 'node:crypto'
import { setImmediate as flush } from 'node:timers/promises'
import { blocks, Layers, message, personaSection } from './kit.js'

const refuse = (code, text) => Object.assign(new Error(text), { code })

/** `refusals` gets the id of each child that the cap turned away. */
export function subagents(has, root, disk, refusals) {
  const providers = new Layers()
  const getProvider = (name) => providers.byName().get(name)
  const resident = new Map()

  function accept(name, request) {
    const provider = getProvider(name)
    const needs = { agentOptions: 'agentOptions', maxDepth: 'depthLimit', outputSchema: 'outputSchema' }
    if (!has.flatActivations) Object.assign(needs, { persona: 'persona', toolFilter: 'toolFilter' })
    for (const [field, capability] of Object.entries(needs)) {
      if (request[field] !== undefined && !provider.capabilities[capability])
        throw refuse('UNSUPPORTED_CAPABILITY', `${name} does not support ${capability}`)
    }
    return provider
  }

  const relay = (sender, content) =>
    message({ kind: 'agent-message', form: 'relay', senderSessionId: sender.id }, [
      ...blocks(`Agent ${has.namedAgents ? 'lead' : sender.id} sent a message: `),
      ...content,
    ])

  /** Creates or resumes a child, gives it its input, and sees it to its end. */
  async function activate({ id, parent, meta, descriptor, agentOptions, delivery }, deliver) {
    if (resident.size >= has.childLimit) {
      refusals.push(id)
      throw refuse('ACTIVATION_LIMIT_REACHED', 'subagent limit reached')
    }
    const created = root.agents.create({
      sessionId: id,
      meta,
      agentOptions,
      setup(ctx, { session }) {
        if (meta) session.append('subagent/descriptor', descriptor)
        if (meta && has.routeInLog)
          session.append('model/selection', { provider: agentOptions.provider, model: agentOptions.model })
        const { persona, toolFilter } = descriptor
        if (persona) ctx.systemPrompt.section({ name: personaSection(has), order: 0, text: persona })
        if (toolFilter) ctx.tools.restrict(toolFilter)
        ctx.tools.register({ name: 'own_tool' })
      },
    })
    resident.set(id, created)
    const { agent, dispose } = await created.catch((error) => {
      resident.delete(id)
      throw error
    })
    deliver(agent)

    async function settle() {
      // An idle child with anything in its inbox stays, and keeps its place under the cap.
      do await agent.whenIdle().then(flush)
      while (agent.inbox.hasPending || agent.status !== 'idle')
      await dispose()
      resident.delete(id)
      const last = (type) => disk.get(id).events.findLast((event) => event.type === type)?.data
      const output = last('assistant/message')?.message.content ?? []
      if (delivery === 'parent') {
        const heading = `Background subagent ${has.namedAgents ? 'agent-1' : id} finished.`
        const source = { kind: 'subagent-settled', form: 'notice', senderSessionId: id }
        const notice = message(source, [...blocks(heading, 'Its closing message:'), ...output])
        parent[parent.status === 'idle' ? 'followup' : 'steer'](notice)
      }
      root.emit('subagent/end', { id })
      return { output, stopReason: last('turn/end')?.reason.kind ?? 'error' }
    }
    const result = settle()
    return { childId: id, result, dispose: () => Promise.all([agent.cancel(), result]) }
  }

  async function compose({ provider: name, label, signal, delivery = 'parent' }, request) {
    const { parent, prompt, maxDepth, persona, toolFilter } = request
    const { cwd, delegationDepth = 0 } = parent.session.header
    if (delegationDepth + 1 > maxDepth)
      throw refuse('DEPTH_EXCEEDED', `subagent depth exceeds maxDepth ${maxDepth}`)
    const { provider, model } = (has.latestRoute && parent.session.requestHeader()?.config) || parent.options
    const agentOptions = { ...parent.options, provider, model, ...request.agentOptions }
    if (agentOptions.provider !== provider || agentOptions.model !== model)
      delete agentOptions.reasoningEffort
    const descriptor = {
      mode: 'continuable',
      provider: name,
      label,
      ...(!has.routeInLog && { agentProvider: agentOptions.provider, agentModel: agentOptions.model }),
      ...(!has.flatActivations && JSON.parse(JSON.stringify({ persona, toolFilter }))),
    }
    if (has.routeInLog) await root.llm.resolveCallConfig(agentOptions)
    const id = randomUUID()
    await accept(name, request).prepareContinuable({ sessionId: id, parent, signal })
    signal.throwIfAborted()
    const meta = { cwd, origin: 'subagent', parentSession: parent.id, delegationDepth: delegationDepth + 1 }
    const advice = delivery === 'parent' ? blocks('Your final answer is delivered automatically.') : []
    const task = has.namedAgents ? relay(parent, [...prompt, ...advice]) : message({ kind: 'user' }, prompt)
    return activate({ id, parent, meta, descriptor, agentOptions, delivery }, (child) => child.followup(task))
  }

  /** Gives a child more input, resuming it if need be. */
  async function reach(parent, id, signal, deliver) {
    signal.throwIfAborted()
    if (resident.has(id)) return deliver((await resident.get(id)).agent)
    const descriptor = disk.get(id).events.find(({ type }) => type === 'subagent/descriptor').data
    const agentOptions = { provider: descriptor.agentProvider, model: descriptor.agentModel }
    await activate({ id, parent, descriptor, agentOptions, delivery: 'parent' }, deliver)
  }

  const withActivations = {
    startActivation: (spec) => compose(spec, has.flatActivations ? spec : spec.request),
  }
  const withDriver = {
    async start(provider, request) {
      const descriptor = { mode: 'one-shot', provider, label: request.label }
      return accept(provider, request).start({ ...request, descriptor })
    },
    startContinuable: (spec) => compose(spec, spec.request).then(({ childId }) => ({ childId })),
  }

  return {
    ...(has.activations ? withActivations : withDriver),
    ...(has.depthSetting !== undefined && { resolveMaxDepth: () => has.depthSetting }),
    getProvider,
    registerProvider(provider) {
      return providers.add(this.ctx, provider)
    },

    ...(has.relays
      ? {
          sendMessage: (parent, id, content, { signal }) =>
            reach(parent, id, signal, (child) => child.steer(relay(parent, content))),
        }
      : {
          followup: (parent, id, content, { source, signal }) =>
            reach(parent, id, signal, (child) => child.followup(message(source, content))),
        }),

    interrupt: (id) => root.agents.get(id)?.cancel({ kind: 'parent' }, { keepInbox: true }),
  }
}
