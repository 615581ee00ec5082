// The pinned DSH, with the Node and pnpm that it needs, kept apart from whatever the user has installed.
import { copyFileSync, readFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { cache, cached, packed, root, sha256 } from './project.js'
import { npm, run } from './run.js'

const NODE_VERSION = '24.24.0'
const PNPM_VERSION = '10.34.11'

const windows = process.platform === 'win32'
const system = `${windows ? 'win' : process.platform}-${process.arch}`
const nodePackage = system === 'darwin-arm64' ? `node-bin-${system}` : `node-${system}`
const tools = join(cache, 'tools')
const host = join(cache, 'dsh')

export const node = join(tools, 'node_modules', nodePackage, 'bin', windows ? 'node.exe' : 'node')
export const dsh = join(host, 'node_modules/@deepseek-ai/dsh/lib/bin.js')

/**
 * Installs npm packages into a folder of their own, once.
 * @param {string} folder
 * @param {string[]} packages
 */
export function installTools(folder, packages) {
  return cached(folder, packages.join(), async () => {
    console.error(`Installing ${packages.join(', ')}`)
    await npm(['install', '--prefix', folder, '--ignore-scripts', ...packages], { cwd: folder })
  })
}

export async function installDsh() {
  await installTools(tools, [`${nodePackage}@${NODE_VERSION}`, `pnpm@${PNPM_VERSION}`])
  const pinned = join(root, 'scripts/dsh-host')
  await cached(host, sha256(readFileSync(join(pinned, 'pnpm-lock.yaml'))), async () => {
    console.error('Installing DSH')
    for (const file of ['package.json', 'pnpm-lock.yaml']) copyFileSync(join(pinned, file), join(host, file))
    const pnpm = join(tools, 'node_modules/pnpm/bin/pnpm.cjs')
    const args = ['install', '--frozen-lockfile', '--store-dir', join(cache, 'pnpm-store')]
    await run(node, [pnpm, ...args], { cwd: host, env: toolEnvironment() })
  })
}

/**
 * This process's environment with our Node and pnpm first, and without the user's DSH settings and keys.
 * @returns {NodeJS.ProcessEnv}
 */
export function toolEnvironment() {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(DSH_|DEEPSEEK_|TABBIT_|NODE_TEST_|PATH$)/i.test(name),
  )
  // A lasting store would keep every addon ever built.
  const store = join(packed, 'store')
  return {
    ...Object.fromEntries(inherited),
    PATH: [dirname(node), join(tools, 'node_modules/.bin'), process.env.PATH].join(delimiter),
    npm_config_store_dir: store,
    pnpm_config_store_dir: store,
    npm_config_update_notifier: 'false',
  }
}

/**
 * The environment of a DSH that keeps its state in `home` and never calls DeepSeek.
 * @param {string} home
 * @param {string} modelUrl The loopback address that stands in for DeepSeek's.
 * @returns {NodeJS.ProcessEnv}
 */
export function dshEnvironment(home, modelUrl) {
  return {
    ...toolEnvironment(),
    DSH_HOME: home,
    DSH_TABBIT_BRAIN_STATE: join(home, 'state'),
    DSH_TELEMETRY_DISABLED: '1',
    DEEPSEEK_API_KEY: 'parent-key',
    DEEPSEEK_BASE_URL: modelUrl,
    DEEPSEEK_SEARCH_BASE_URL: modelUrl,
    NODE_COMPILE_CACHE: join(cache, 'compiled'),
  }
}
