import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { npm } from './run.js'

export const root = fileURLToPath(new URL('../..', import.meta.url))

/** What is made from this checkout's tarball, and thrown away when that changes. */
export const packed = join(root, '.cache/packed')

/** Downloads, which several checkouts can share. */
export const cache = resolve(process.env.DSH_TABBIT_BRAIN_CACHE || join(root, '.cache'))

/** @param {string | Buffer} content */
export const sha256 = (content) => createHash('sha256').update(content).digest('hex')

/**
 * Fills `folder` afresh with `make`, unless a finished run with the same `key` has.
 * @param {string} folder
 * @param {string} key
 * @param {() => Promise<unknown>} make
 */
export async function cached(folder, key, make) {
  const stamp = join(folder, '.made-from')
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === key) return
  rmSync(folder, { recursive: true, force: true })
  mkdirSync(folder, { recursive: true })
  await make()
  writeFileSync(stamp, key)
}

/** Runs `npm ci` if a direct dependency is missing or is not at its locked version. */
export async function installDependencies() {
  const { packages } = readJson(join(root, 'package-lock.json'))
  const names = Object.keys({ ...packages[''].dependencies, ...packages[''].devDependencies })
  const current = names.every((name) => {
    const manifest = join(root, 'node_modules', name, 'package.json')
    return existsSync(manifest) && readJson(manifest).version === packages[`node_modules/${name}`].version
  })
  if (current) return
  console.error('Installing npm dependencies')
  await npm(['ci', '--ignore-scripts', '--include=dev'], { cwd: root })
}

/** @param {string} file */
export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'))
