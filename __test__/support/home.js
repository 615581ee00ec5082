import { chmodSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { dsh, dshEnvironment, node } from '../../scripts/lib/dsh.js'
import { start } from '../../scripts/lib/run.js'
import { copyTemplate } from '../../scripts/lib/template.js'
import { defer, PATIENCE_MS, temporaryFolder, writeFiles } from './basics.js'
import { startGateway } from './gateway.js'
import { startParent } from './parent.js'
import { Web } from './web.js'

/**
 * A throwaway DSH home and workspace, wired to a scripted parent model and a scripted gateway.
 *
 * @param t The test context, or anything with `after(fn)`.
 * @param {object} [options]
 * @param [options.script] The parent's steps; see `startParent`.
 * @param [options.answer] The gateway's answers; see `startGateway`.
 * @param [options.settings] The `tabbit-brain` section of settings.yaml.
 * @param [options.otherSettings] Its other sections.
 * @param [options.credentials] `{ NAME: value }` for DSH's credential store.
 * @param [options.presets] `{ id: rows }` user presets. Rows are a list or YAML text.
 * @param [options.patch] The home's cordis.patch.yml, as a list or YAML text.
 * @param [options.files] `{ path: content }` in the workspace.
 * @param [options.env] More variables for DSH.
 * @param [options.plugin] `false` gives a stock DSH.
 */
export async function createHome(t, options = {}) {
  const { script, answer, settings, otherSettings, credentials, presets = {}, patch, files = {} } = options
  const [parent, gateway] = await Promise.all([startParent(t, script), startGateway(t, answer)])
  const home = new Home(t, parent, gateway, options.env)
  if (options.plugin !== false) copyTemplate(home.path)
  home.writeSettings(settings, otherSettings)
  if (credentials) home.writeCredentials(credentials)
  for (const [id, rows] of Object.entries(presets)) home.writePreset(id, rows)
  if (patch) writeFiles(home.path, { 'cordis.patch.yml': patch })
  writeFiles(home.workspace, files)
  return home
}

class Home {
  #t

  constructor(t, parent, gateway, env) {
    this.#t = t
    this.parent = parent
    this.gateway = gateway
    /** The user's home folder, as DSH sees it. */
    this.user = temporaryFolder(t)
    this.path = join(this.user, 'dsh-home')
    this.workspace = join(this.user, 'workspace')
    this.env = { ...dshEnvironment(this.path, parent.url), HOME: this.user, USERPROFILE: this.user, ...env }
    mkdirSync(this.workspace)
  }

  /** Where `profile` has the plugin installed. */
  packagePath(profile = 'headless') {
    return join(this.path, 'profiles', profile, 'node_modules/dsh-tabbit-brain')
  }

  /** Replaces settings.yaml. `gatewayUrl` is this home's gateway unless given. */
  writeSettings(settings = {}, otherSettings = {}) {
    const section = { ...settings, gatewayUrl: settings.gatewayUrl ?? this.gateway.url }
    writeFiles(this.path, { 'settings.yaml': { ...otherSettings, 'tabbit-brain': section } })
  }

  writeCredentials(credentials) {
    writeFiles(this.path, { '.credentials.yaml': credentials })
    chmodSync(join(this.path, '.credentials.yaml'), 0o600)
  }

  writePreset(id, rows) {
    writeFiles(join(this.path, '.agent-presets', id), {
      'agent.cordis.yml': rows,
      'preset.yml': { name: id },
    })
  }

  /** Starts Node in the workspace with this home's environment. Gives `{ child, output, exited }`. */
  startNode(args, options = {}) {
    const running = start(node, args, {
      cwd: this.workspace,
      ...options,
      env: { ...this.env, ...options.env },
    })
    defer(this.#t, async () => {
      running.child.kill('SIGKILL')
      await running.exited
    })
    return running
  }

  startDsh(args, options) {
    return this.startNode([dsh, ...args], options)
  }

  /** Runs one task to its end. Gives `{ code, stdout, stderr }`. */
  runHeadless(task = 'Go.', { args = [], ...options } = {}) {
    const limit = { timeout: PATIENCE_MS, killSignal: 'SIGKILL' }
    return this.startDsh(['--profile', 'headless', ...args, task], { ...limit, ...options }).exited
  }

  startWeb(options) {
    return new Web(this, options).start()
  }
}
