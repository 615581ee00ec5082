import assert from 'node:assert/strict'
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { root } from '../scripts/lib/project.js'
import { run, start } from '../scripts/lib/run.js'
import { temporaryFolder, writeFiles } from './support/index.js'

const PLATFORM = `${process.platform}-${process.arch}`

/** A copy of the loader and the addon. `load` gives the loaded file's path, or the loader's message. */
function copyPackage(t) {
  const cwd = join(temporaryFolder(t), '插件 100%')
  for (const entry of ['addon.js', 'package.json', `npm/${PLATFORM}`]) {
    cpSync(join(root, entry), join(cwd, entry), { recursive: true })
  }
  const state = join(cwd, 'state')
  const load = (platform = process.platform) => {
    const program = `
      Object.defineProperty(process, 'platform', { value: '${platform}' })
      const { loadAddon } = await import('./addon.js')
      const { cache } = process.getBuiltinModule('module').createRequire(import.meta.url)
      try { loadAddon(); console.log(Object.keys(cache).join()) } catch (error) { console.log(error.message) }`
    const env = { ...process.env, DSH_TABBIT_BRAIN_STATE: state }
    return run(process.execPath, ['--input-type=module', '--eval', program], { cwd, env })
  }
  return { cwd, state, load, file: join(cwd, 'npm', PLATFORM, 'dsh-tabbit-brain.node') }
}

test('a platform without an addon is named, with the way to build one', async (t) => {
  assert.match(await copyPackage(t).load('freebsd'), /no build for freebsd-\w+\. Build it .*npm run build/)
})

test('a missing addon is named', async (t) => {
  const { file, load } = copyPackage(t)
  rmSync(file)
  assert.ok((await load()).includes(`${file} is missing`))
})

test('a package without its host bundle lets DSH boot, and says how to mend it', async (t) => {
  const { cwd } = copyPackage(t)
  for (const entry of ['index.js', 'host/config.js']) cpSync(join(root, entry), join(cwd, entry))
  const program = `await (await import('./index.js')).apply({}); console.log('Booted.')`
  const { stdout, stderr } = await start(process.execPath, ['--input-type=module', '--eval', program], {
    cwd,
  }).exited
  assert.equal(stdout.trim(), 'Booted.')
  assert.match(stderr, /^dsh-tabbit-brain .*bundle\.js.*npm run build/s)
})

test('a truncated addon is refused before it can crash the process', async (t) => {
  const { file, load } = copyPackage(t)
  truncateSync(file, 100_000)
  assert.match(await load(), /is corrupt: it has 100000 bytes, not \d+\. Remove the plugin and add it again/)
})

test('an addon that the system rejects gives the system’s reason', async (t) => {
  const { file, load } = copyPackage(t)
  writeFileSync(file, readFileSync(file).fill(0))
  assert.match(await load(), /(invalid ELF header|mach-o file|not a valid Win32).*add it again/s)
})

if (process.platform === 'linux') {
  test('an addon for a newer glibc says so', async (t) => {
    const { file, load } = copyPackage(t)
    writeFileSync(file, readFileSync(file, 'latin1').replaceAll('GLIBC_2.', 'GLIBC_9.'), 'latin1')
    assert.match(await load(), /built for another C library .*GLIBC_9.*npm run build/)
  })
}

test('on Windows a copy is loaded, so that the package can be replaced, and older copies go', async (t) => {
  const { cwd, state, load } = copyPackage(t)
  renameSync(join(cwd, 'npm', PLATFORM), join(cwd, 'npm', `win32-${process.arch}`))
  writeFiles(state, { 'addon/older.node': '' })
  const loaded = await load('win32')
  const copies = readdirSync(join(state, 'addon')).map((name) => join(state, 'addon', name))
  assert.deepEqual(copies, [loaded.trim()])
  assert.equal(await load('win32'), loaded)
})
