// The settings as a DSH schema. It only describes them: Rust checks them, and words the refusals.
import { createRequire } from 'node:module'
import { loadAddon, plain } from '../addon.js'

const require = createRequire(import.meta.url)

/**
 * Accepts any value, because a row that fails its schema stops DSH from booting.
 * @param {{ volatile: boolean }} options Hosts that keep user settings in the row edit only volatile fields.
 */
export function settingsSchema({ volatile }) {
  /** @type {typeof import('@deepseek-ai/schemastery').default} */
  const z = require('@deepseek-ai/schemastery')
  /** @type {{ name: string, default: unknown, automatic?: boolean, description: { en: string } }[]} */
  const fields = require('../settings.json')
  const entries = fields.map((field) => {
    const described = z.any().description(field.description.en)
    // With a default from DSH, an unset value could not be told from one that the user wrote.
    const schema = field.automatic ? described : described.default(field.default)
    return [field.name, volatile ? schema.volatile() : schema]
  })
  return z.object(Object.fromEntries(entries))
}

/** @type {ReturnType<typeof settingsSchema> | undefined} */
let rowSchema
const schema = () => (rowSchema ??= settingsSchema({ volatile: true }))

/** Built on first use: loading the schema library takes longer than a whole gateway probe. */
export const Config = new Proxy((settings = {}) => loadAddon().normalizeSettings(plain(settings)), {
  // `toJSON` copies its receiver's own keys, and this proxy has none.
  get: (_, key) => (key === 'toJSON' ? () => schema().toJSON() : Reflect.get(schema(), key)),
  has: (_, key) => key in schema(),
})
