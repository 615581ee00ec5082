// An agent: its log, its inbox and its loop.
import assert from 'node:assert/strict'
import { blocks, createScope, message, scopeTarget, textOf } from './kit.js'

const KINDS_BEFORE_FORMAT_4 = ['user', 'plugin', 'coordinator', 'agent-message', 'subagent-settled']

/** DSH refuses to write, or later to upgrade, a log with any other. */
function checkSource({ kind, ...rest }, format) {
  if (format >= 4) return assert.notEqual(kind, 'plugin', 'a message needs a source kind of its producer')
  assert.ok(KINDS_BEFORE_FORMAT_4.includes(kind), `the upgrade to format 3 refuses the source kind ${kind}`)
  if (kind === 'plugin') assert.deepEqual(Object.keys(rest), ['plugin', 'form', 'summary'])
}

class Session {
  #emit
  #events

  constructor(has, { header, events }, emit) {
    if (has.messageLog) this.snapshotEvents = () => [...events]
    else this.events = events
    this.header = { ...header, version: has.logFormat }
    this.#events = events
    this.#emit = emit
  }

  append(type, data) {
    assert.deepEqual(JSON.parse(JSON.stringify(data)), data, `${type} must be lossless JSON`)
    this.#events.push({ type, data })
    this.#emit('session/event', this, { type, data })
  }

  requestHeader = () => this.#events.findLast(({ type }) => type === 'request/header')?.data.header

  deriveMessages = () =>
    this.#events.filter(({ type }) => type.endsWith('/message')).map(({ data }) => data.message ?? data)
}

class Agent {
  status = 'idle'
  inbox = {
    nextTurn: [],
    nextStep: [],
    remove(id) {
      this.nextTurn = this.nextTurn.filter((queued) => queued.id !== id)
      this.nextStep = this.nextStep.filter((queued) => queued.id !== id)
    },
  }
  #has
  #selection
  #turn = new AbortController()
  #activity

  constructor(ctx, has, id, options, stored) {
    this.#has = has
    this.id = id
    this.options = options
    this.scope = createScope(ctx, this)
    this.ctx = this.scope.ctx
    this.session = new Session(has, stored, (...event) => this.dispatch('emit', ...event))
    this.#selection = options
    if (has.modelSelection) this.model = { select: (selection) => (this.#selection = selection) }
  }

  dispatch(mode, ...event) {
    return this.ctx[mode](scopeTarget(this, this), ...event)
  }

  followup = (input) => this.#send('nextTurn', input)
  steer = (input) => this.#send('nextStep', input)
  inject = (input) => this.#send('nextStep', input, { wake: false })

  cancel(_cause, { keepInbox } = {}) {
    if (!keepInbox) Object.assign(this.inbox, { nextTurn: [], nextStep: [] })
    this.#turn.abort()
  }

  async whenIdle() {
    while (this.status !== 'idle') await this.#activity
  }

  get hasInput() {
    return this.inbox.nextTurn.length + this.inbox.nextStep.length > 0
  }

  #send(queue, input, { wake = true } = {}) {
    checkSource(input.source, this.#has.logFormat)
    this.inbox[queue].push(input)
    this.dispatch('emit', 'agent/inbox/inserted', { agent: this, message: input })
    if (wake && this.status === 'idle') this.#activity = this.#run()
  }

  /** A failed or stopped turn leaves the inbox waiting. */
  async #run() {
    this.status = 'running'
    let reason
    do {
      this.#turn = new AbortController()
      this.session.append('turn/start', {})
      reason = await this.#steps(this.#turn.signal).catch(({ message, code = 'UNKNOWN' }) =>
        this.#turn.signal.aborted ? { kind: 'aborted' } : { kind: 'error', error: { message, code } },
      )
      this.session.append('turn/end', { reason })
    } while (this.hasInput && reason.kind !== 'error' && reason.kind !== 'aborted')
    this.status = 'idle'
    this.dispatch('emit', 'agent/status', { agent: this, status: 'idle' })
  }

  async #steps(signal) {
    let kind = 'completed'
    for (let step = 1; step === 1 || this.inbox.nextStep.length > 0; step++) {
      const claimed = [...this.inbox.nextStep.splice(0), ...this.inbox.nextTurn.splice(0, step === 1 ? 1 : 0)]
      for (const message of claimed) this.dispatch('emit', 'agent/inbox/claimed', { agent: this, message })
      const prompt = await this.ctx.systemPrompt.assemble(this)
      const context = prompt.contexts.map((text) => message({ kind: 'runtime-context' }, blocks(text)))
      const instructions = message({ kind: 'agent-instructions' }, blocks('From AGENTS.md.'))
      // The newest loop adds the context where no listener can take it out.
      const [early, late] = this.#has.modelSelection ? [[], context] : [context, []]
      const enter = async () => ({ kind: 'enter', messages: [...claimed, instructions, ...early] })
      const { messages } = await this.dispatch('waterfall', 'agent/pre-step', { agent: this, step }, enter)
      if (messages.length === 0) break
      const finish = await this.#step(prompt, [...messages, ...late], signal)
      // Once one step has run out of tokens, the whole turn has.
      if (finish === 'max-tokens') kind = finish
      if (this.inbox.nextStep.length > 0) continue
      await this.dispatch('serial', 'agent/turn-stopping', { agent: this, signal })
    }
    return { kind }
  }

  async #step({ system, tools }, messages, signal) {
    const { session } = this
    session.append('step/start', {})
    const config = await this.#route()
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

  async #route() {
    const { provider, model, reasoningEffort } = this.#selection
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
      await agent.dispatch('serial', 'agent/created', { agent })
      async function dispose() {
        agent.cancel()
        await agent.whenIdle()
        await agent.scope.dispose()
        if (live.delete(sessionId)) loopContext().emit('agent/disposed', { agent })
      }
      return { agent, dispose }
    },
  }
}
