// What the settings card asks of the host. Saving is not here: the card writes through DSH.
import { readFile } from 'node:fs/promises'
import { loadAddon } from '../addon.js'
import { serveCard } from './compat.js'
import { cancellable } from './core.js'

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
    review,
    status: async () => (await checks()).status(),
    models: async () => (await checks()).models(),
    doctor: ({ ask }, signal) => cancellable(signal, async (cancel) => (await checks()).doctor(ask, cancel)),
  }
  /** @type {Dsh.CardHandler} */
  async function answer({ name, input }, signal) {
    try {
      return { value: await operations[name](input, signal) }
    } catch (error) {
      return { error: /** @type {Error} */ (error).message }
    }
  }
  ctx.inject(['connection'], (ctx) => {
    try {
      serveCard(ctx.connection, answer)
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

/**
 * Rust's verdict on each setting by itself, and the writes that would save the changed ones.
 * @param {Card.Proposal} proposal
 * @returns {Card.Answers['review']}
 */
function review({ inherited, own, changed }) {
  const { values: defaults } = judge({})
  // Emptying a field resets it, unless empty is a value that the setting can have.
  /** @param {string} name */
  const isReset = (name) => changed.includes(name) && `${own[name]}`.trim() === '' && defaults[name] !== ''
  const kept = Object.fromEntries(Object.entries(own).filter(([name]) => !isReset(name)))
  const { values, problems } = judge({ ...inherited, ...kept })
  const { values: fallbacks } = judge(inherited)
  /** @type {Card.Change[]} */
  const changes = changed.map((name) =>
    Object.hasOwn(kept, name) && values[name] !== fallbacks[name]
      ? { op: 'set', path: [name], value: values[name] }
      : { op: 'unset', path: [name] },
  )
  return { values, problems, changes }
}

/** @param {Card.Values} given */
function judge(given) {
  /** @type {(settings: object) => Card.Values} */
  const normalize = (settings) => ({ ...loadAddon().normalizeSettings(settings) })
  const values = normalize({})
  /** @type {Record<string, string>} */
  const problems = {}
  for (const [name, value] of Object.entries(given)) {
    try {
      values[name] = normalize({ [name]: value })[name]
    } catch (error) {
      delete values[name]
      problems[name] = /** @type {Error} */ (error).message
    }
  }
  return { values, problems }
}
