// What the page asks of the host. The card writes the settings through DSH.
import { loadAddon } from '../addon.js'
import { otherProviders, serveCard } from './compat.js'
import { cancellable } from './core.js'
import { messageOf } from './port.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 * @param {(tag: string) => void} onLanguage Called with the language that a page shows.
 */
export function registerCard(ctx, core, onLanguage) {
  const { Doctor, gatewayListens, readRows, reviewSettings } = loadAddon()
  const doctor = new Doctor(core.plugin)
  /** @type {Record<string, (input: any, signal: AbortSignal) => unknown>} */
  const operations = {
    ping: () => null,
    language: ({ tag }) => onLanguage(tag),
    review: (proposal) => reviewSettings(proposal, otherProviders(ctx, core.plugin.providerName)),
    describeKey: ({ name }) =>
      ctx.get('credentials')?.describe(name) ?? { configured: false, writable: false },
    storeKey: ({ name, key }) =>
      key ? ctx.get('credentials')?.set(name, key) : ctx.get('credentials')?.unset(name),
    rows: ({ session, known }) => readRows(core.plugin, session, known),
    listens: ({ url }) => gatewayListens(url),
    glance: ({ url }) => core.refresh().then(() => doctor.glance(url)),
    doctor: ({ ask }, signal) =>
      core.refresh().then(() => cancellable(signal, (cancel) => doctor.examine(ask, cancel))),
  }
  ctx.inject(['connection'], (ctx) => {
    try {
      serveCard(ctx.connection, async ({ name, input }, signal) => {
        try {
          return { value: (await operations[name](input, signal)) ?? null }
        } catch (error) {
          return { error: messageOf(error) }
        }
      })
    } catch (error) {
      console.error(
        `dsh-tabbit-brain has no settings card: ${messageOf(error)}. Use \`dsh-tabbit-brain setup\` instead.`,
      )
    }
  })
}
