// The settings: the row's config, with the user's on top, live.
import { loadAddon, plain } from '../addon.js'
import { keepsSettingsInRow, otherProviders, rowValues } from './compat.js'
import { settingsSchema } from './config.js'

const NAMESPACE = 'tabbit-brain'

/**
 * A plugin that follows the settings from now on.
 * @param {Dsh.Context} ctx
 * @param {Dsh.Context} row The row's own context.
 * @param {Record<string, unknown>} config
 */
export function followSettings(ctx, row, config) {
  const { Plugin, validateSettings } = loadAddon()
  const takenNames = otherProviders(ctx)
  if (keepsSettingsInRow(ctx)) {
    const plugin = new Plugin(plain(rowValues(config)), takenNames)
    // Only the row's own context hears this.
    ctx.effect(() => row.on('loader/volatile-update', () => plugin.configure(plain(rowValues(config)))))
    return plugin
  }
  // A section whose lines are all commented out reads as null, which DSH would refuse to register.
  if (ctx.settings.document?.[NAMESPACE] === null) delete ctx.settings.document[NAMESPACE]
  /** @type {Native.Plugin | undefined} */
  let plugin
  /** @type {string | null | undefined} */
  let lastRefusal

  /** @param {object} values */
  function validate(values) {
    // Refusing a value that is already stored would leave no settings card to mend it with.
    if (!plugin) return
    try {
      validateSettings(plain(values), otherProviders(ctx, plugin.providerName))
      lastRefusal = undefined
    } catch (error) {
      const { message } = /** @type {Error} */ (error)
      // When the edit was made in the file, DSH tells nobody.
      if (message !== lastRefusal) console.error(`dsh-tabbit-brain did not take the new settings: ${message}`)
      lastRefusal = message
      throw error
    }
  }

  const schema = settingsSchema({ volatile: false })
  const settings = ctx.settings.register(NAMESPACE, schema, { base: rowValues(config), validate })
  plugin = new Plugin(plain(settings.get()), takenNames)
  lastRefusal = plugin.problem
  ctx.effect(() => settings.watch((values) => plugin.configure(plain(values))))
  return plugin
}
