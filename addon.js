// Finds and loads the Rust core. Every DSH boot pays for this file, so it does the least that is safe.
import { createRequire } from 'node:module'

// Importing `node:fs` as ESM would also load streams and `fs/promises`.
const require = createRequire(import.meta.url)
const fs = require('node:fs')
const path = require('node:path')

const PLATFORM = `${process.platform}-${process.arch}`
const BUILD = 'Build it from a checkout with `npm run build` (needs Rust), then add that folder to DSH.'
export const REINSTALL = 'Remove the plugin and add it again, or in a checkout run `npm run build`.'

/** @type {typeof import('./native.js') | undefined} */
let addon

/** The addon. Throws one error, with the cause and the fix, when it cannot be loaded. */
export function loadAddon() {
  addon ??= load()
  return addon
}

/**
 * Settings as JSON, which is what the addon takes. YAML's `.inf` becomes text, and is refused by name.
 * @param {object} settings
 * @returns {object}
 */
export const plain = (settings) =>
  JSON.parse(
    JSON.stringify(settings, (_, value) =>
      typeof value === 'number' && !Number.isFinite(value) ? String(value) : value,
    ),
  )

/** @returns {typeof import('./native.js')} */
function load() {
  const folder = path.join(require('node:url').fileURLToPath(import.meta.url), '../npm', PLATFORM)
  const file = path.join(folder, 'dsh-tabbit-brain.node')
  if (!fs.existsSync(folder)) throw failure(`this package has no build for ${PLATFORM}`, BUILD)
  if (!fs.existsSync(file)) throw failure(`${file} is missing; a virus scanner may have taken it`, REINSTALL)
  try {
    const built = JSON.parse(fs.readFileSync(path.join(folder, 'build.json'), 'utf8'))
    // Loading a truncated library kills the process, with no exception to catch.
    const { size } = fs.statSync(file)
    if (size !== built.size) throw new Error(`${file} is corrupt: it has ${size} bytes, not ${built.size}`)
    return process.platform === 'win32' ? loadCopy(copyOutOfPackage(file, built.sha256)) : require(file)
  } catch (error) {
    const reason = /** @type {Error} */ (error).message.trim().replace(/\.$/, '')
    throw /GLIBC_|ld-linux|libc\.|Error relocating/.test(reason)
      ? failure(`it was built for another C library than this system's (${reason})`, BUILD, error)
      : failure(reason, REINSTALL, error)
  }
}

/**
 * Windows locks a loaded library, which would make updating the package fail while DSH runs.
 * @param {string} file
 * @param {string} sha256
 */
function copyOutOfPackage(file, sha256) {
  const { DSH_TABBIT_BRAIN_STATE: state, LOCALAPPDATA: local } = process.env
  const cache = path.resolve(
    state || path.join(local || require('node:os').tmpdir(), 'dsh-tabbit-brain'),
    'addon',
  )
  const copy = path.join(cache, `${sha256.slice(0, 16)}.node`)
  if (fs.existsSync(copy)) return copy
  const partial = `${copy}.${process.pid}`
  fs.mkdirSync(cache, { recursive: true })
  fs.copyFileSync(file, partial)
  try {
    fs.renameSync(partial, copy)
  } catch (error) {
    fs.rmSync(partial)
    // Another process may have loaded the same copy meanwhile.
    if (!fs.existsSync(copy)) throw error
  }
  for (const name of fs.readdirSync(cache)) {
    // An earlier version that is still in use stays locked, and goes at the next update.
    if (name.endsWith('.node') && name !== path.basename(copy)) fs.unlink(path.join(cache, name), () => {})
  }
  return copy
}

/**
 * A damaged copy must go, or it would outlast a new install.
 * @param {string} copy
 */
function loadCopy(copy) {
  try {
    return require(copy)
  } catch (error) {
    fs.rmSync(copy, { force: true })
    throw error
  }
}

/**
 * @param {string} reason
 * @param {string} fix
 * @param {unknown} [cause]
 */
function failure(reason, fix, cause) {
  return new Error(`dsh-tabbit-brain cannot load its native addon: ${reason}. ${fix}`, { cause })
}
