// An agent's log and its inbox.
import assert from 'node:assert/strict'

const KINDS_BEFORE_FORMAT_4 = ['user', 'plugin', 'coordinator', 'agent-message', 'subagent-settled']

/** DSH refuses to write, or later to upgrade, a log with any other. */
function checkSource({ kind, ...rest }, format) {
  if (format >= 4) return assert.notEqual(kind, 'plugin', 'a message needs a source kind of its producer')
  assert.ok(KINDS_BEFORE_FORMAT_4.includes(kind), `the upgrade to format 3 refuses the source kind ${kind}`)
  if (kind === 'plugin') assert.deepEqual(Object.keys(rest), ['plugin', 'form', 'summary'])
}

export class Session {
  #notify
  #events
  #isAppending = false

  constructor(has, { header, events }, notify) {
    if (has.messageLog) this.snapshotEvents = () => Object.freeze([...events])
    else this.events = events
    this.header = { ...header, version: has.logFormat }
    this.#events = events
    this.#notify = notify
  }

  append(type, data) {
    assert.deepEqual(JSON.parse(JSON.stringify(data)), data, `${type} must be lossless JSON`)
    assert.ok(!this.#isAppending, `${type} was appended by a listener to the same log`)
    this.#events.push({ type, data })
    this.#isAppending = true
    this.#notify('session/event', this, { type, data })
    this.#isAppending = false
  }

  requestHeader = () => this.#events.findLast(({ type }) => type === 'request/header')?.data.header

  deriveMessages = () =>
    this.#events.filter(({ type }) => type.endsWith('/message')).map(({ data }) => data.message ?? data)
}

export class Inbox {
  nextTurn = []
  nextStep = []
  /** Taken for a step that has not yet begun. */
  claimed = []
  #agent

  constructor(agent) {
    this.#agent = agent
  }

  get hasPending() {
    return this.nextTurn.length + this.nextStep.length > 0
  }

  insert(queue, at, message) {
    checkSource(message.source, this.#agent.session.header.version)
    assert.ok(!this.#holds(message), `message "${message.id}" is already pending`)
    this.#agent.session.append('agent/inbox/spliced', { inserted: [message] })
    this[queue].splice(at, 0, message)
    this.#announce('agent/inbox/inserted', message)
  }

  remove(id) {
    if (this.#holds({ id })) this.#discard((message) => message.id === id)
  }

  clear() {
    this.#discard(() => true)
  }

  claim(startsTurn) {
    const batch = [...this.nextStep.splice(0), ...this.nextTurn.splice(0, startsTurn ? 1 : 0)]
    this.claimed = [...batch]
    for (const message of batch) this.#announce('agent/inbox/claimed', message)
    return batch
  }

  returnClaimed() {
    const lost = this.claimed.splice(0).filter((message) => !this.#holds(message))
    for (const [at, message] of lost.entries()) this.insert('nextTurn', at, message)
  }

  #holds({ id }) {
    return [...this.nextTurn, ...this.nextStep].some((message) => message.id === id)
  }

  #discard(isUnwanted) {
    const unwanted = [...this.nextTurn, ...this.nextStep].filter(isUnwanted)
    if (unwanted.length > 0) this.#agent.session.append('agent/inbox/spliced', { inserted: [] })
    for (const list of ['nextTurn', 'nextStep', 'claimed'])
      this[list] = this[list].filter((message) => !isUnwanted(message))
    for (const message of unwanted) this.#announce('agent/inbox/discarded', message)
  }

  #announce(event, message) {
    this.#agent.notify(event, { agent: this.#agent, message })
  }
}
