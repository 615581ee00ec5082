// The /tabbit command.
import { loadAddon } from '../addon.js'
import { cancellable } from './core.js'

/**
 * Returns the function to call with the language that a page shows.
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerCommand(ctx, core) {
  const { COMMAND_USAGE, Doctor, commandDescription } = loadAddon()
  const doctor = new Doctor(core.plugin)
  let register = () => {}

  /** @param {{ rawInput: string, signal: AbortSignal }} invocation */
  async function handler({ rawInput, signal }) {
    await core.refresh()
    const hasProvider = Boolean(ctx.subagents.getProvider(core.plugin.providerName))
    const sections = ctx.get('settings')?.describe() ?? []
    const namespaces = sections.map(({ ns }) => ns)
    const language =
      sections.find(({ ns }) => ns === 'locale')?.value?.preference ?? core.pageLanguage ?? 'en'
    return cancellable(signal, (cancel) =>
      doctor.command(rawInput, hasProvider, namespaces, language, cancel),
    )
  }

  ctx.inject(['commands'], ({ commands }) => {
    let unregister = () => {}
    // DSH keeps the description that it was given.
    register = () => {
      unregister()
      const description = commandDescription(core.pageLanguage ?? 'en')
      unregister = commands.register({ name: 'tabbit', description, input: { hint: COMMAND_USAGE }, handler })
    }
    register()
  })
  return (/** @type {string} */ language) => {
    if (language === core.pageLanguage) return
    core.pageLanguage = language
    register()
  }
}
