// Registers each seam, or says once why the plugin cannot work. It never stops DSH from booting.
import { loadAddon } from '../addon.js'
import { registerCard } from './card.js'
import { adoptChildren } from './child.js'
import { registerCommand } from './command.js'
import { Core } from './core.js'
import { registerAdapter } from './llm.js'
import { registerGuidance } from './prompt.js'
import { registerProvider } from './provider.js'
import { followSettings } from './settings.js'
import { keepThreads } from './threads.js'
import { mountOwnTool, mountTool } from './tool.js'

const SERVICES = ['agents', 'llm', 'settings', 'subagents', 'systemPrompt', 'tools']

/**
 * @param {Dsh.Context} row
 * @param {Record<string, unknown>} config
 */
export function install(row, config) {
  const booted = Promise.resolve(row.get('loader')?.await()).catch(() => {})
  try {
    loadAddon()
  } catch (error) {
    return console.error(/** @type {Error} */ (error).message)
  }
  booted.then(() => {
    const missing = SERVICES.filter((service) => !row.get(service)).join(', ')
    if (missing) complain(`DSH lacks the service ${missing}. Enable the row that provides it.`)
  })
  row.inject(SERVICES, (ctx) => {
    // One scope, so that a failure takes back whatever was registered before it.
    const scope = ctx.plugin((/** @type {Dsh.Context} */ ctx) => {
      try {
        register(ctx, followSettings(ctx, row, config), booted)
      } catch (error) {
        complain(/** @type {Error} */ (error).message)
        queueMicrotask(() => scope.dispose())
      }
    })
  })
}

/**
 * @param {Dsh.Context} ctx
 * @param {import('../native.js').Plugin} plugin
 * @param {Promise<unknown>} booted
 */
function register(ctx, plugin, booted) {
  const core = new Core(ctx, plugin)
  if (plugin.problem) complain(plugin.problem)
  registerAdapter(ctx, core)
  adoptChildren(ctx, core)
  keepThreads(ctx, core)
  mountOwnTool(ctx, core, registerProvider(ctx, core))
  registerGuidance(ctx, core)
  registerCard(ctx, core)
  registerCommand(ctx, core)
  /** @type {Dsh.Context['tabbitBrain']} */
  const service = { mountTool: (scope, row) => mountTool(scope, core, row) }
  ctx.provide('tabbitBrain', service)
  booted
    .then(() => core.refresh())
    .then(
      () => plugin.warmUp(),
      (error) => ctx.logger.warn(error),
    )
}

/**
 * To the terminal, because DSH's logger shows nothing by default.
 * @param {string} cause
 */
function complain(cause) {
  console.error(`dsh-tabbit-brain cannot delegate: ${cause}`)
}
