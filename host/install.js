// Registers each seam, or says once why the plugin cannot work. It never stops DSH from booting.
import { loadAddon } from '../addon.js'
import { registerCard } from './card.js'
import { followChildren } from './children.js'
import { registerCommand } from './command.js'
import { Core } from './core.js'
import { registerAdapter } from './llm.js'
import { followParents } from './parents.js'
import { registerGuidance } from './prompt.js'
import { registerProvider } from './provider.js'
import { followSettings } from './settings.js'
import { mountOwnTool, mountTool } from './tool.js'

const SERVICES = ['agents', 'llm', 'subagents', 'systemPrompt', 'tools']

const tidyBeforeExit = () => loadAddon().tidyBeforeExit()

/**
 * @param {Dsh.Context} row
 * @param {Record<string, unknown>} config
 */
export function install(row, config) {
  const booted = Promise.resolve(row.get('loader')?.await()).catch(() => {})
  // DSH disposes of its plugins before it exits, so no scope may own this listener. A reload replaces it.
  process.off('exit', tidyBeforeExit).on('exit', tidyBeforeExit)
  booted.then(() => loadAddon().tidyAfterStart())
  const start = (/** @type {Dsh.Context} */ ctx) => {
    // One scope, so that a failure takes back whatever was registered before it.
    const scope = ctx.plugin((/** @type {Dsh.Context} */ ctx) => {
      try {
        register(ctx, followSettings(ctx, row, config), booted)
      } catch (error) {
        complain(/** @type {Error} */ (error).message)
        queueMicrotask(() => scope.dispose())
      }
    })
  }
  const withSettings = row.inject([...SERVICES, 'settings'], start)
  booted.then(() => {
    const missing = SERVICES.filter((service) => !row.get(service)).join(', ')
    if (missing) complain(`DSH lacks the service ${missing}. Enable the row that provides it.`)
    if (row.get('settings')) return
    // Only now is it certain that the row's config is all there is.
    withSettings.dispose()
    row.inject(SERVICES, start)
  })
}

/**
 * @param {Dsh.Context} ctx
 * @param {Native.Plugin} plugin
 * @param {Promise<unknown>} booted
 */
function register(ctx, plugin, booted) {
  const core = new Core(ctx, plugin)
  if (plugin.problem) complain(plugin.problem)
  registerAdapter(ctx, core)
  followChildren(ctx, core)
  followParents(ctx, core)
  registerProvider(ctx, core)
  mountOwnTool(ctx, core)
  registerGuidance(ctx, core)
  registerCard(ctx, core, registerCommand(ctx, core))
  /** @type {Dsh.Context['tabbitBrain']} */
  const service = { mountTool: (scope, row) => mountTool(scope, core, row) }
  ctx.provide('tabbitBrain', service)
  ctx.effect(() => () => core.carryOut(core.registry.close()))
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
