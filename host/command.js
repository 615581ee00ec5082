// The /tabbit command.
import { loadAddon } from '../addon.js'
import { cancellable } from './core.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerCommand(ctx, core) {
  const { COMMAND_USAGE, Doctor } = loadAddon()
  const doctor = new Doctor(core.plugin)
  ctx.inject(['commands'], ({ commands }) => {
    commands.register({
      name: 'tabbit',
      description: 'Check the gateway that subagent_tabbit delegates to',
      input: { hint: COMMAND_USAGE },
      async handler({ rawInput, signal }) {
        await core.refresh()
        const hasProvider = Boolean(ctx.subagents.getProvider(core.plugin.providerName))
        const namespaces =
          ctx
            .get('settings')
            ?.describe()
            .map(({ ns }) => ns) ?? []
        return cancellable(signal, (cancel) => doctor.command(rawInput, hasProvider, namespaces, cancel))
      },
    })
  })
}
