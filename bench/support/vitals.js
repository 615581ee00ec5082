// A DSH row for the soak. `/vitals` collects garbage, then reports what the process still holds.
import { readdirSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { queryObjects } from 'node:v8'

export const inject = ['commands']

export function apply(ctx) {
  async function handler() {
    const { cache } = createRequire(import.meta.url)
    const addon = cache[Object.keys(cache).find((file) => file.endsWith('dsh-tabbit-brain.node'))].exports
    const count = () => ['Cancel', 'Reply', 'Run'].reduce((sum, name) => sum + queryObjects(addon[name]), 0)
    count()
    // Finalizers run after the collection, and may free more.
    await new Promise((resolve) => setTimeout(resolve, 200))
    const objects = count()
    // Not files, which DSH opens and closes in its own time.
    const open = readdirSync('/dev/fd').map((fd) => statSync(`/dev/fd/${fd}`, { throwIfNoEntry: false }))
    const channels = open.filter((kind) => kind?.isSocket() || kind?.isFIFO()).length
    return { kind: 'success', text: JSON.stringify({ objects, channels }) }
  }
  ctx.commands.register({ name: 'vitals', description: 'Counts what is still held', handler })
}
