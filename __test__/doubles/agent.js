// An agent and its loop.
import assert from 'node:assert/strict'
import { blocks, createScope, message, scopeTarget, textOf } from './kit.js'
import { Inbox, Session } from './session.js'

class Agent {
  status = 'idle'
  inbox = new Inbox(this)
  #has
  #stored
  #turn = new AbortController()
  #activity

  constructor(ctx, has, id, options, stored) {
    this.#has = has
    this.#stored = stored
    this.id = id
    this.options = options
    this.scope = createScope(ctx, this)
    this.ctx = this.scope.ctx
    this.session = new Session(has, stored, (...event) => this.notify(...event))
    if (has.modelSelection) this.model = { select: (route) => this.session.append('model/selection', route) }
  }

  dispatch(mode, ...event) {
    return this.ctx[mode](scopeTarget(this, this), ...event)
  }

  /** A listener that fails is only logged. */
  notify(name, ...payload) {
    for (const listener of this.ctx.events.dispatch('emit', [scopeTarget(this, this), name, ...payload]))
      Promise.try(listener, ...payload).catch((error) => this.ctx.logger.warn(error))
  }

  followup = (input) => this.#send('nextTurn', input)
  steer = (input) => this.#send('nextStep', input)
  inject = (input) => this.#send('nextStep', input, { wake: false })

  cancel(_cause, { keepInbox } = {}) {
    if (!keepInbox) this.inbox.clear()
    this.#turn.abort()
  }

  async whenIdle() {
    while (this.status !== 'idle') await this.#activity
  }

  #send(queue, input, { wake = true } = {}) {
    this.inbox.insert(queue, Infinity, input)
    if (wake && this.status === 'idle') this.#activity = this.#run()
  }

  #become(status) {
    this.status = status
    this.notify('agent/status', { agent: this, status })
  }

  /** A failed or stopped turn leaves the inbox waiting. */
  async #run() {
    this.#become('running')
    let reason
    do {
      this.#turn = new AbortController()
      this.session.append('turn/start', {})
      reason = await this.#steps(this.#turn.signal).catch((error) => this.#breakOff(error))
      this.session.append('turn/end', { reason })
    } while (this.inbox.hasPending && reason.kind !== 'error' && reason.kind !== 'aborted')
    this.#become('idle')
  }

  #breakOff(error) {
    if (this.#has.returnsClaims) this.inbox.returnClaimed()
    if (this.#turn.signal.aborted) return { kind: 'aborted' }
    this.notify('agent/error', { agent: this, error })
    return { kind: 'error', error: { message: error.message, code: error.code ?? 'UNKNOWN' } }
  }

  async #steps(signal) {
    let kind = 'completed'
    for (let step = 1; step === 1 || this.inbox.nextStep.length > 0; step++) {
      const claimed = this.inbox.claim(step === 1)
      const selection = this.#selection()
      const prompt = await this.ctx.systemPrompt.assemble(this)
      const context = prompt.contexts.map((text) => message({ kind: 'runtime-context' }, blocks(text)))
      const instructions = message({ kind: 'agent-instructions' }, blocks('From AGENTS.md.'))
      // The newest loop adds the context where no listener can take it out.
      const [early, late] = this.#has.modelSelection ? [[], context] : [context, []]
      const added = claimed.length > 0 ? [instructions, ...early] : []
      const enter = async () => ({ kind: 'enter', messages: [...claimed, ...added] })
      const { messages } = await this.dispatch('waterfall', 'agent/pre-step', { agent: this, step }, enter)
      signal.throwIfAborted()
      this.inbox.claimed = []
      if (messages.length === 0) break
      const finish = await this.#step(prompt, selection, [...messages, ...late], signal)
      // Once one step has run out of tokens, the whole turn has.
      if (finish === 'max-tokens') kind = finish
      if (this.inbox.nextStep.length > 0) continue
      await this.dispatch('serial', 'agent/turn-stopping', { agent: this, signal })
    }
    return { kind }
  }

  /** A selection is in the log, so it outlasts a restart and outranks the options. */
  #selection() {
    return this.#stored.events.findLast(({ type }) => type === 'model/selection')?.data ?? this.options
  }

  async #step({ system, tools }, selection, messages, signal) {
    const { session } = this
    session.append('step/start', {})
    const config = await this.#route(selection)
    const before = session.deriveMessages().findLast(({ role }) => role === 'system')
    if (this.#has.messageLog && (!before || textOf(before) !== system))
      session.append('system/message', { message: { role: 'system', content: blocks(system) } })
    for (const input of messages) session.append('user/message', input)
    session.append('request/header', { header: { config, ...(!this.#has.messageLog && { system }) } })

    const prompt = this.#has.messageLog ? [] : [{ role: 'system', content: blocks(system) }]
    const request = {
      ...config,
      messages: [...prompt, ...session.deriveMessages()],
      tools,
      sessionId: this.id,
      signal,
    }
    const chunks = await Array.fromAsync(await this.ctx.llm.stream(request))
    const texts = chunks.filter(({ type }) => type === 'text-delta').map(({ text }) => text)
    const { kind, failure } = chunks.at(-1).reason
    if (failure) {
      if (this.#has.messageLog)
        session.append('assistant/attempt', { stream: [{ type: 'text-chunks', texts }] })
      else
        for (const text of texts) session.append('assistant/chunk', { chunk: { type: 'text-delta', text } })
      throw failure
    }
    session.append('assistant/message', { message: { role: 'assistant', content: blocks(texts.join('')) } })
    return kind
  }

  async #route({ provider, model, reasoningEffort }) {
    const seed = JSON.parse(
      JSON.stringify({ provider, model, reasoningEffort, maxTokens: this.options.maxTokens }),
    )
    const config = await this.dispatch('waterfall', 'agent/request', { agent: this }, async () => seed)
    const isRerouted = ['provider', 'model', 'reasoningEffort'].some((key) => config[key] !== seed[key])
    if (isRerouted && this.#has.modelSelection) throw new Error('agent/request changed a fixed route')
    return config
  }
}

/** The `agents` service. `disk` holds each session's header and events, and outlives a restart. */
export function agents(has, disk, loopContext) {
  const live = new Map()
  return {
    get: (id) => live.get(id),
    list: () => [...live.values()],

    async create({ sessionId, meta, agentOptions, setup }) {
      if (!disk.has(sessionId)) disk.set(sessionId, { header: { id: sessionId, ...meta }, events: [] })
      const agent = new Agent(loopContext(), has, sessionId, agentOptions, disk.get(sessionId))
      assert.equal(await setup?.(agent.ctx, agent), undefined, 'a value from setup would be committed')
      live.set(sessionId, agent)
      async function dispose() {
        agent.cancel()
        await agent.whenIdle()
        await agent.scope.dispose()
        if (live.delete(sessionId)) agent.notify('agent/disposed', { agent })
      }
      await agent.dispatch('serial', 'agent/created', { agent }).catch(async (error) => {
        await dispose()
        throw error
      })
      return { agent, dispose }
    },
  }
}
