// Settings, presets, stored logs and jobs.
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { blocks, Context, Layers, message } from './kit.js'

/** `change(patch)` is the user saving the settings form. `row()` is the plugin's fiber. */
export function settings(has, row) {
  if (has.rowSettings) {
    return {
      describe: () => [{ ns: 'tabbit-brain' }],
      change(patch) {
        const { config, ctx, runtime } = row()
        const schema = runtime.Config.toJSON()
        const fields = schema.refs[schema.uid].dict
        const { value } = runtime.Config['~standard'].validate(patch)
        for (const name of Object.keys(patch)) {
          assert.ok(schema.refs[fields[name]].meta.volatile, `${name} is not volatile`)
          config[name][Symbol.for('cosmokit.volatile.write')](value[name].get())
        }
        const rowOnly = { [Context.filter]: (listener) => listener.fiber === ctx.fiber }
        ctx.emit(rowOnly, 'loader/volatile-update', Object.keys(patch))
      },
    }
  }
  let section
  return {
    register(_namespace, schema, { base, validate }) {
      section = { schema, validate, values: schema(base), watchers: new Set() }
      const watch = (watcher) => section.watchers.add(watcher) && (() => section.watchers.delete(watcher))
      return { get: () => section.values, watch }
    },
    describe: () => [{ ns: 'tabbit-brain' }],
    change(patch) {
      const values = section.schema({ ...section.values, ...patch })
      section.validate(values)
      section.values = values
      for (const watcher of section.watchers) watcher(values)
    },
  }
}

/** `presets` is `{ id: { name, yaml, broken } }`. A host with folders has them under `shipped`. */
export function agentPresets(has, presets, shipped, booted) {
  async function resolve(id) {
    if (!presets[id]) throw new Error(`Unknown agent preset: ${id}`)
    return { id, ...presets[id] }
  }
  async function mount(_ctx, id) {
    const { broken } = await resolve(id)
    if (broken) throw new Error(broken)
  }
  const withFolders = {
    roots: [{ path: shipped, trust: 'system' }],
    standingKeyFor: (id) => mount(undefined, id),
    list: () => assert.fail('Listing reads every folder, which is too slow for each delegation.'),
  }
  const withRegistry = {
    register() {},
    /** Waits for the loader, so a row that awaited it while loading would hang. */
    list: () => booted.then(() => Promise.all(Object.keys(presets).map(resolve))),
  }
  return {
    ...(has.registeredPresets ? withRegistry : withFolders),
    resolve,
    mount,
    readDocument: async (id) => ({ content: (await resolve(id)).yaml }),
  }
}

/** The service that reads a log from `disk`. */
export function storedLogs(has, disk) {
  async function read(id) {
    if (!disk.has(id)) throw new Error(`session "${id}" not found`)
    return structuredClone(disk.get(id))
  }
  const inspect = (id) => read(id).then(({ header, events }) => ({ meta: header, events }))
  const readSession = (id) => read(id).then(({ header, events }) => ({ session: header, events }))
  return { sessionPersistence: has.sessionHandles ? {} : { inspect }, sessionQuery: { readSession } }
}

/** The `jobs` service, and the tool `job_output`. */
export function jobs(has, root) {
  const outputs = new Map()
  const producer = has.logFormat < 4 ? { kind: 'plugin', plugin: 'tool-jobs' } : { kind: 'tool-jobs' }
  const service = {
    ...(has.jobRing && { readAt() {} }),
    start({ kind, label, owner, run }) {
      const agent = root.agents.get(has.jobRing ? owner : owner.id)
      assert.ok(agent, 'the owner is not a live agent')
      const id = `${kind}-${has.shortJobsInNotice ? randomUUID().slice(0, 8) : outputs.size + 1}`
      outputs.set(id, { text: '', job: { id, status: 'running' } })
      run().done.then(({ status, output, result }) => {
        const text = has.jobRing ? result : output
        outputs.set(id, { text, job: { id, status } })
        const isShort = has.shortJobsInNotice && text.length < 2048
        const rest = isShort ? `Output:\n${text}` : 'Read its output with job_output.'
        const notice = blocks(
          `background job ${id} (${kind}: ${label}) finished [status: ${status}]. ${rest}`,
        )
        agent.followup(message({ ...producer, form: 'notice', summary: 'Finished' }, notice))
      })
      return id
    },
  }
  const tool = {
    name: 'job_output',
    output: { schema: {}, render: (_args, { text }) => blocks(text) },
    execute: async ({ job_id }) => outputs.get(job_id),
  }
  return { service, tool }
}

/** A service whose `register` takes something with a name, as `skills` and `commands` do. */
export function catalog(check) {
  const entries = new Layers()
  return {
    register(entry) {
      check(entry)
      return entries.add(this.ctx, { invocation: { modelInvocable: true }, ...entry })
    },
    get: async (name) => entries.byName().get(name),
  }
}
