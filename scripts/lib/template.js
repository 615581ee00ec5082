// A DSH home with the packed plugin added to both profiles. Runs copy it, and never boot it.
import { cpSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { buildAddon } from './addon.js'
import { dsh, installDsh, node, toolEnvironment } from './dsh.js'
import { cached, packed, readJson, root, sha256 } from './project.js'
import { npm, run } from './run.js'

export const tarball = join(packed, 'dsh-tabbit-brain.tgz')
const templateHome = join(packed, 'home')

/**
 * Brings the addon, DSH, the tarball and the template home up to date.
 * @param {Parameters<typeof buildAddon>[0]} [options]
 */
export async function setUp(options) {
  const [build] = await Promise.all([buildAddon(options), installDsh()])
  await cached(packed, sha256(build.sha256 + shippedSources()), async () => {
    console.error('Packing the plugin and adding it to DSH')
    await npm(['pack', '--ignore-scripts', '--pack-destination', packed], { cwd: root })
    renameSync(join(packed, `dsh-tabbit-brain-${readJson(join(root, 'package.json')).version}.tgz`), tarball)
    await Promise.all(['headless', 'web'].map(addPlugin))
  })
}

/** @param {string} home */
export function copyTemplate(home) {
  cpSync(templateHome, home, { recursive: true, verbatimSymlinks: true })
}

/** @param {string} profile */
function addPlugin(profile) {
  const env = { ...toolEnvironment(), DSH_HOME: templateHome }
  // On Windows, DSH hands its arguments to a shell as they are.
  const spec = process.platform === 'win32' ? `"${tarball}"` : tarball
  return run(node, [dsh, 'plugin', '--profile', profile, 'add', '--prefer-offline', spec], { env })
}

function shippedSources() {
  /** @type {string[]} */
  const entries = ['package.json', ...readJson(join(root, 'package.json')).files]
  return entries.filter((entry) => !entry.startsWith('npm/')).map((entry) => snapshot(join(root, entry)))
}

/**
 * @param {string} path
 * @returns {string}
 */
function snapshot(path) {
  const found = statSync(path, { throwIfNoEntry: false })
  if (!found?.isDirectory()) return found ? readFileSync(path, 'utf8') : ''
  return readdirSync(path)
    .map((name) => name + snapshot(join(path, name)))
    .join()
}
