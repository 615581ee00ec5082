// The /tabbit command.
import { loadAddon } from '../addon.js'
import { cancellable } from './core.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerCommand(ctx, core) {
  const { COMMAND_USAGE, Checks } = loadAddon()
  const checks = new Checks(core.plugin)
  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name: 'tabbit',
      description: 'Check the gateway that subagent_tabbit delegates to',
      input: { hint: COMMAND_USAGE },
      async handler({ rawInput, signal }) {
        await core.refresh()
        const registered = {
          provider: Boolean(ctx.subagents.getProvider(checks.providerName)),
          namespaces: ctx.settings.describe().map(({ ns }) => ns),
        }
        return cancellable(signal, (cancel) => checks.command(rawInput, registered, cancel))
      },
    })
  })
}
