// What the settings card asks of the host. Saving is not here: the card writes through DSH.
import { readFile } from 'node:fs/promises'
import { loadAddon } from '../addon.js'
import { serveCard } from './compat.js'
import { cancellable } from './core.js'
import { messageOf } from './port.js'

/**
 * @param {Dsh.Context} ctx
 * @param {import('./core.js').Core} core
 */
export function registerCard(ctx, core) {
  const doctor = async () => {
    await core.refresh()
    return new (loadAddon().Doctor)(core.plugin)
  }
  /** @type {Record<string, (input: any, signal: AbortSignal) => unknown>} */
  const operations = {
    ping: () => null,
    parts,
    rows: ({ session, known }) => loadAddon().readRows(core.plugin, session, known),
    review: (proposal) => loadAddon().reviewSettings(proposal),
    status: async () => (await doctor()).status(),
    models: async () => (await doctor()).models(),
    doctor: ({ ask }, signal) => cancellable(signal, async (cancel) => (await doctor()).examine(ask, cancel)),
  }
  ctx.inject(['connection'], (ctx) => {
    try {
      serveCard(ctx.connection, async ({ name, input }, signal) => {
        try {
          return { value: await operations[name](input, signal) }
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

async function parts() {
  const files = ['../settings.json', '../client/words.json', '../client/card.css']
  const [fields, words, css] = await Promise.all(
    files.map((file) => readFile(new URL(file, import.meta.url), 'utf8')),
  )
  return { fields: JSON.parse(fields), words: JSON.parse(words), css }
}
