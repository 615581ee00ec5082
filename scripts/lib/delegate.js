// One delegation in a throwaway DSH home, for `npm start`.
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { dsh, dshEnvironment, node } from './dsh.js'
import { closedUrl, listen } from './loopback.js'
import { root } from './project.js'
import { start } from './run.js'
import { copyTemplate } from './template.js'

/**
 * @typedef {object} Gateway
 * @property {string} url
 * @property {string} [model]
 * @property {string[]} [command] Serves `url`. The plugin starts it, and it is stopped afterwards.
 */

/**
 * @param {string} task
 * @param {Gateway} gateway
 * @param {{ stdio?: 'inherit' | 'pipe', signal?: AbortSignal }} [options]
 */
export async function delegate(task, { url, model, command }, { stdio = 'pipe', signal } = {}) {
  const home = mkdtempSync(join(tmpdir(), 'tabbit-start-'))
  const tether = command && (await openTether(command))
  try {
    copyTemplate(home)
    const settings = { gatewayUrl: url, agentModel: model, ...tether?.settings }
    writeFileSync(join(home, 'settings.yaml'), JSON.stringify({ 'tabbit-brain': settings }))
    writeFileSync(join(home, 'cordis.patch.yml'), JSON.stringify(rows(task)))
    // The main agent's model is never asked, so its address leads nowhere.
    const env = {
      ...dshEnvironment(home, await closedUrl()),
      ...tether?.env,
      TABBIT_API_KEY: process.env.TABBIT_API_KEY,
    }
    const { child, exited } = start(node, [dsh, '--profile', 'headless'], { cwd: home, env, stdio })
    signal?.addEventListener('abort', () => child.kill('SIGKILL'))
    return await exited
  } finally {
    await tether?.cut()
    rmSync(home, { recursive: true, force: true, maxRetries: 10 })
  }
}

/** @param {string} task */
function rows(task) {
  const name = pathToFileURL(join(root, 'examples/delegate/index.js')).href
  return [
    { id: 'headless-startup', disabled: true },
    { id: 'headless-runner', disabled: true },
    { insert: [{ id: 'delegate-once', name, config: { task } }] },
  ]
}

/** @param {string[]} command */
async function openTether(command) {
  /** @type {import('node:net').Socket[]} */
  const lines = []
  // An error on a line only means that its gateway is gone.
  const server = createServer((line) => lines.push(line.on('error', () => {}).resume()))
  const port = await listen(server)
  return {
    settings: {
      gatewayAutoStart: true,
      gatewayStartCommand: 'node scripts/tether.js',
      gatewayStartCwd: root,
      gatewayStartTimeoutMs: 120_000,
    },
    // A variable needs no shell quoting.
    env: { TABBIT_TETHER: JSON.stringify({ port, command }) },
    /** Resolves once the gateway has exited. */
    cut() {
      for (const line of lines) line.end()
      return once(server.close(), 'close')
    },
  }
}
