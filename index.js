import { loadAddon, plain, REINSTALL } from './addon.js'

export { Config } from './host/config.js'

export const name = 'tabbit-brain'

// DSH refuses to boot while a row waits for a service, so `install` does the waiting.
/** @type {string[]} */
export const inject = []

/**
 * @param {Dsh.Context} ctx
 * @param {Record<string, unknown>} [config]
 */
export async function apply(ctx, config = {}) {
  try {
    loadAddon()
    // Projects that only want the functions below never load the rest.
    const { install } = await import('./host/bundle.js').catch((error) => {
      throw new Error(`dsh-tabbit-brain cannot load: ${error.message}. ${REINSTALL}`)
    })
    install(ctx, config)
  } catch (error) {
    console.error(/** @type {Error} */ (error).message)
  }
}

export const ensureGateway = async (settings = {}) => loadAddon().ensureGateway(plain(settings))

/**
 * @param {string} url
 * @param {number} [timeoutMs]
 */
export const pingGateway = async (url, timeoutMs) => loadAddon().pingGateway(url, timeoutMs)

/** @type {typeof import('./index.js').ask} */
export async function ask(options) {
  // The caller may change its object while the import is pending.
  const given = options && typeof options === 'object' ? { ...options } : options
  return (await import('./ask.js')).ask(given)
}
