// A running `dsh web`, driven through the API that its page uses.
import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { until } from './basics.js'

export class Web {
  #home
  #options
  #running

  constructor(home, options = {}) {
    this.#home = home
    this.#options = options
  }

  /** `{ stdout, stderr }` so far. */
  get output() {
    return this.#running.output
  }

  get pid() {
    return this.#running.child.pid
  }

  async start() {
    const { args = [], ...options } = this.#options
    this.#running = this.#home.startDsh(['--profile', 'web', ...args, '--no-open', '--port', '0'], options)
    const { child, output } = this.#running
    this.url = await until(() => {
      if (child.exitCode !== null || child.signalCode) throw new Error(`DSH did not boot:\n${output.stderr}`)
      return /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(output.stdout)?.[0]
    }, 'DSH to print its URL')
    return this
  }

  stop(signal = 'SIGTERM') {
    this.#running.child.kill(signal)
    return this.#running.exited
  }

  /** Kills DSH with no chance to clean up, and boots it again. Sessions stay usable. */
  async restart() {
    await this.stop('SIGKILL')
    return this.start()
  }

  /** Calls any API method. A refusal is thrown, with DSH's own error as its cause. */
  async api(method, payload = {}) {
    const response = await fetch(`${this.url}/api/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload }),
    })
    if (!response.ok) throw new Error(`${method}: HTTP ${response.status} ${await response.text()}`)
    const { result } = await response.json()
    if (!result.ok) throw new Error(`${method}: ${result.error.message}`, { cause: result.error })
    return result.value
  }

  updateSettings(patch, ns = 'tabbit-brain') {
    return this.api('settings.update', { ns, patch })
  }

  async createSession(agentPreset = 'standard', path = this.#home.workspace) {
    const { workspace } = await this.api('workspace.create', { path })
    const { sessionId } = await this.api('session.create', {
      workspaceId: workspace.workspaceId,
      agentPreset,
    })
    return this.session(sessionId)
  }

  session(id) {
    return new Session(this, id)
  }
}

class Session {
  #web

  constructor(web, id) {
    this.#web = web
    this.id = id
  }

  /** Sends a message and returns at once. */
  prompt(text = 'Go.', mode = 'queue') {
    return this.#web.api('session.prompt', { sessionId: this.id, mode, content: [{ type: 'text', text }] })
  }

  /** Sends a message and waits until the session is idle. */
  async ask(text) {
    await this.prompt(text)
    await this.idle()
  }

  /** Waits until neither the agent nor a child runs. Two equal looks bridge the moment between the two. */
  async idle() {
    let previous
    await until(async () => {
      const childRuns = (await this.children()).some(({ activity }) => activity === 'running')
      const { items } = await this.#web.api('session.list')
      const summary = items.find(({ sessionId }) => sessionId === this.id)
      const before = previous
      previous = childRuns || summary.running ? undefined : summary
      return previous && isDeepStrictEqual(previous, before)
    }, 'the session to be idle')
  }

  cancel() {
    return this.#web.api('session.cancel', { sessionId: this.id })
  }

  /** Runs a slash command, such as `/tabbit`. */
  command(line) {
    return this.#web.api('commands/execute', { args: { agentId: this.id, line, images: [] } })
  }

  /** The session's events, oldest first. */
  history() {
    return this.#events('session.history', { sessionId: this.id })
  }

  /** DSH's subagent list: `{ id, mode, label, activity }` each. */
  async children() {
    return (await this.#web.api('subagent.list', { parentSessionId: this.id })).entries
  }

  /** The events of an entry of `children()`. */
  childHistory({ id, mode }) {
    return this.#events('subagent.history', { parentSessionId: this.id, childSessionId: id, mode })
  }

  async #events(method, address) {
    const { events } = await this.#web.api(method, { ...address, maxMessages: 1000 })
    return events.map(({ event }) => event)
  }
}
