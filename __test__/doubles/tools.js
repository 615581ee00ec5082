// The `tools` service, and the tools that drafts and commands call.
import assert from 'node:assert/strict'
import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { Layers, scopeOf } from './kit.js'

/** As a root, it offers one tool, whose programs call the others. */
export const programRoot = {
  include: () => () => {},
  get: (name) => (name === 'run_code' ? { name } : undefined),
  getAll: () => [{ name: 'run_code' }],
}

export function tools(has) {
  const [definitions, restrictions, guards, presenters, roots] = Array.from({ length: 5 }, () => new Layers())
  const tokens = new Set()

  /** A restriction does not reach the agent's own tools. */
  function visible(agent) {
    const isAllowed = ({ name }) => restrictions.for(agent).every(({ allow }) => allow.includes(name))
    return [...definitions.in(undefined).filter(isAllowed), ...(agent ? definitions.in(agent) : [])]
  }
  const registrations = {
    getAll: visible,
    get: (name, agent) => visible(agent).find((tool) => tool.name === name),
  }
  const rootOf = (agent) => roots.for(agent).at(-1) ?? registrations
  const get = (name, agent) => rootOf(agent).get(name, agent)

  async function run(call) {
    const exec = { ...call, token: Symbol('call'), rootCallId: call.rootCallId ?? call.callId }
    tokens.add(exec.token)
    const result = await Promise.try(async () => {
      const denial = guards.for(call.agent).find((guard) => guard(exec))
      if (denial) throw new Error(denial(exec))
      if (call.parent && !tokens.has(call.parent)) throw new Error('unknown parent call')
      const tool = get(call.name, call.agent)
      if (!tool) throw new Error(`unknown tool "${call.name}"`)
      const value = await tool.execute(call.arguments, exec)
      return { isError: false, value, content: tool.output.render(call.arguments, value) }
    }).catch(({ message }) => ({ isError: true, error: { message } }))
    call.agent.notify('tools/result', exec, result)
    return result
  }

  async function runBatch({ calls, agent, signal }) {
    const settle = async ({ id: callId, name, arguments: json }) => ({
      callId,
      result: await run({ callId, name, arguments: JSON.parse(json), agent, signal }),
    })
    return { results: await Promise.all(calls.map(settle)) }
  }

  const withModes = {
    presentAs(mode) {
      assert.equal(mode, 'native')
      return presenters.add(this.ctx, (names) => names)
    },
  }
  const withExecutors = {
    setExecutor(executor) {
      return presenters.add(this.ctx, () => executor.describe([]).schemas)
    },
  }
  const withRoots = {
    registered: registrations.get,
    setRoot(root) {
      const scope = scopeOf(this.ctx)
      assert.deepEqual(roots.in(scope), [], 'only one root may be installed in each scope')
      assert.equal(typeof root.include(registrations), 'function')
      assert.ok(Array.isArray(root.getAll(scope)))
      return roots.add(this.ctx, root)
    },
  }

  return {
    ...(has.toolRoots ? withRoots : has.executors ? withExecutors : withModes),
    execute: has.toolBatches ? runBatch : run,
    get,
    /** Unless told otherwise a host without roots offers `run_code` too, which no restriction removes. */
    describe(agent) {
      const names = rootOf(agent)
        .getAll(agent)
        .map(({ name }) => name)
      return has.toolRoots ? names : (presenters.for(agent).at(-1)?.(names) ?? [...names, 'run_code'])
    },
    register(tool) {
      return definitions.add(this.ctx, tool)
    },
    restrict(filter) {
      assert.ok(scopeOf(this.ctx), 'a restriction needs an agent')
      return restrictions.add(this.ctx, filter)
    },
    guard(guard) {
      return guards.add(this.ctx, guard)
    },
  }
}

const output = { schema: {}, render: () => [] }
const shell = process.platform === 'win32' ? 'pwsh' : 'bash'

export const STOCK_TOOLS = [
  { name: 'read', output, execute: async ({ file_path }) => ({ text: readFileSync(file_path, 'utf8') }) },
  {
    name: 'write',
    output,
    execute: async ({ file_path, content }) => writeFileSync(file_path, content) ?? {},
  },
  {
    name: shell,
    output: { ...output, schema: { oneOf: [{ properties: { exitCode: {} } }] } },
    async execute({ command, workdir }) {
      const { status, stdout, stderr } = spawnSync(shell, ['-c', command], { cwd: workdir, encoding: 'utf8' })
      return { exitCode: status, stdout: { text: stdout }, stderr: { text: stderr } }
    },
  },
]
