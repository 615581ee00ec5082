// What the settings card asks of the host. Saving is not here: the card writes through DSH.
import { readFile } from 'node:fs/promises'
import { loadAddon } from '../addon.js'
import { serveCard } from './compat.js'
import { cancellable } from './core.js'
import { perform } from './port.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerCard(ctx, core) {
  const checks = async () => {
    await core.refresh()
    return new (loadAddon().Checks)(core.plugin)
  }
  /** @type {import('./port.js').Operations} */
  const operations = {
    ping: () => null,
    parts,
    review: (proposal) => loadAddon().reviewSettings(proposal),
    status: async () => (await checks()).status(),
    models: async () => (await checks()).models(),
    doctor: ({ ask }, signal) => cancellable(signal, async (cancel) => (await checks()).doctor(ask, cancel)),
  }
  ctx.inject(['connection'], (ctx) => {
    try {
      serveCard(ctx.connection, ({ name, input }, signal) => perform(operations, name, input, signal))
    } catch (error) {
      const { message } = /** @type {Error} */ (error)
      console.error(
        `dsh-tabbit-brain has no settings card: ${message}. Use \`dsh-tabbit-brain setup\` instead.`,
      )
    }
  })
}

async function parts() {
  const files = ['../settings.json', '../client/words.json', '../client/card.css']
  const [fields, words, css] = await Promise.all(
    files.map((file) => readFile(new URL(file, import.meta.url), 'utf8')),
  )
  return { fields: JSON.parse(fields), words: JSON.parse(words), css }
}
