import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

/** How long anything may take before it counts as hung. Generous, for loaded machines. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120_000)

const stacks = new WeakMap()

/** Like `t.after`, but last in, first out, so that a process ends before its folder goes. */
export function defer(t, cleanUp) {
  if (!stacks.has(t)) {
    const stack = new AsyncDisposableStack()
    stacks.set(t, stack)
    t.after(() => stack.disposeAsync())
  }
  stacks.get(t).defer(cleanUp)
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(probe, what = String(probe)) {
  const deadline = Date.now() + PATIENCE_MS
  while (Date.now() < deadline) {
    const value = await probe()
    if (value) return value
    await sleep(20)
  }
  throw new Error(`Gave up waiting for ${what}`)
}

export function temporaryFolder(t) {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'tabbit-')))
  defer(t, () => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }))
  return folder
}

/** Writes `{ 'relative/path': content }`. Content other than text or bytes becomes JSON, which is YAML too. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = join(folder, name)
    const literal = typeof content === 'string' || content instanceof Uint8Array
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, literal ? content : `${JSON.stringify(content, null, 2)}\n`)
  }
}
