import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import {
  call,
  createHome,
  inForeground,
  personaRow,
  startGateway,
  until,
  writeFiles,
} from './support/index.js'

test('settings are live, and layered over the row’s config', async (t) => {
  const home = await createHome(t, {
    patch: [{ id: 'tabbit-brain', config: { agentModel: 'from-row', delegationStyle: 'off' } }],
    settings: { delegationStyle: 'standard' },
    credentials: { TABBIT_API_KEY: 'first-key', OTHER_KEY: 'second-key' },
    presets: { toolless: [personaRow({ text: 'Alone.' }), { id: 'deny', name: './deny.js' }] },
  })
  writeFiles(home.path, {
    '.agent-presets/toolless/deny.js': `exports.inject = ['tools']
      exports.apply = (ctx) => void ctx.tools.restrict({ deny: ['subagent_tabbit'] })`,
  })
  const web = await home.startWeb()
  const session = await web.createSession()
  const trace = join(home.path, 'tabbit-brain/trace.log')

  async function systemPrompt(of = session) {
    await of.ask()
    return home.parent.requests.at(-1).system
  }

  await t.test('nothing runs at load', () => assert.deepEqual(home.gateway.probes, []))

  await t.test('the URL, model and key change from the next request on', async (t) => {
    home.parent.script.push(inForeground('A private thought.'))
    await session.ask()
    assert.equal(home.gateway.requests[0].body.model, 'from-row')
    assert.equal(home.gateway.requests[0].headers.authorization, 'Bearer first-key')
    assert.ok(!existsSync(trace))

    const next = await startGateway(t)
    await web.updateSettings({
      gatewayUrl: `${next.url}/v1/`,
      agentModel: 'from-user',
      gatewayApiKeyEnv: 'OTHER_KEY',
      diagnostics: true,
    })
    home.parent.script.push(inForeground('A private thought.'))
    await session.ask()
    assert.equal(next.requests[0].body.model, 'from-user')
    assert.equal(next.requests[0].headers.authorization, 'Bearer second-key')
  })

  await t.test('diagnostics hold changes, sizes and times, and no text or key', () => {
    const log = readFileSync(trace, 'utf8')
    assert.match(log, /settings changed .*gatewayUrl/)
    assert.match(log, /setup OK preset="tabbit-brain" child="[\w-]+"/)
    assert.match(log, /turn ended .*sent=\d+ ms=\d+ outcome="answered"/)
    assert.doesNotMatch(log, /private thought|child’s answer|-key/)
  })

  await t.test('a bad value is refused with its field and an example', async () => {
    await assert.rejects(
      web.updateSettings({ maxConcurrency: 0 }),
      /maxConcurrency must be .* Example: maxConcurrency: 4/,
    )
    await assert.rejects(web.updateSettings({ gatewayUrl: 'ftp://x' }), /gatewayUrl must be .* Example: /)
  })

  await t.test('guidance follows the style, within 3,200 characters with the schema', async () => {
    const standard = await systemPrompt()
    await web.updateSettings({ delegationStyle: 'aggressive' })
    const aggressive = await systemPrompt()
    await web.updateSettings({ delegationStyle: 'off' })
    const off = await systemPrompt()

    assert.match(standard, /Never delegate verification/)
    assert.doesNotMatch(standard, /Delegate readily/)
    assert.match(aggressive, /Delegate readily/)
    assert.doesNotMatch(off, /subagent_tabbit/)
    const tool = home.parent.requests
      .at(-1)
      .body.tools.find((tool) => tool.function.name === 'subagent_tabbit')
    assert.ok(aggressive.length - off.length + JSON.stringify(tool).length <= 3200)
  })

  await t.test('a bad edit of the file is reported in the terminal', async () => {
    home.writeSettings({ delegationStyle: 'eager' })
    await until(() =>
      /did not take the new settings: .*delegationStyle must be one of/.test(web.output.stderr),
    )
    home.writeSettings()
  })

  await t.test('an agent without the tool gets no guidance', async () => {
    await web.updateSettings({ delegationStyle: 'aggressive' })
    assert.doesNotMatch(await systemPrompt(await web.createSession('toolless')), /subagent_tabbit/)
    assert.ok(!home.parent.requests.at(-1).tools.includes('subagent_tabbit'))
  })
})

test('with a bad stored value DSH boots, says so once, sends nothing, and works once it is mended', async (t) => {
  const home = await createHome(t, { settings: { inputLimitChars: 'lots' }, script: [inForeground('One.')] })
  const web = await home.startWeb()
  const session = await web.createSession()
  await session.ask()

  assert.equal(web.output.stderr.match(/inputLimitChars must be a whole number/g).length, 1)
  assert.match(
    home.parent.requests[1].last,
    /inputLimitChars must be .*"lots"\. Example: inputLimitChars: 19000/,
  )
  assert.deepEqual(home.gateway.requests, [])

  await web.updateSettings({ inputLimitChars: 8000 })
  home.parent.script.push(inForeground('Two.'))
  await session.ask()
  assert.match(home.parent.requests.at(-1).last, / of 8,000 chars sent/)
})

test('a bad value in the row’s config does not stop DSH', async (t) => {
  const home = await createHome(t, { patch: [{ id: 'tabbit-brain', config: { gatewayAutostart: true } }] })
  const { code, stderr } = await home.runHeadless()
  assert.equal(code, 0)
  assert.match(
    stderr,
    /^dsh-tabbit-brain cannot delegate: .*gatewayAutostart\. Did you mean gatewayAutoStart\?\n$/,
  )
})

test('a section with every line commented out is like none', async (t) => {
  const home = await createHome(t, { script: [inForeground('One.')] })
  writeFiles(home.path, {
    'settings.yaml': 'tabbit-brain:\n  # agentModel: other\n',
    'cordis.patch.yml': [{ id: 'tabbit-brain', config: { gatewayUrl: home.gateway.url } }],
  })
  assert.equal((await home.runHeadless()).stderr, '')
  assert.equal(home.gateway.requests.length, 1)
})

test('without a service that it needs, DSH boots and one message names it', async (t) => {
  const users = [
    'subagent-spawn-in-process',
    'subagent-fork-in-process',
    'tool-subagent-control',
    'tool-subagent-list-agents',
    'tool-subagent',
    'tool-subagent-fork',
    'tool-subagent-report',
    'workflow-worker-thread',
    'tool-workflow',
    'tool-ralph',
  ]
  const home = await createHome(t, { patch: ['subagent', ...users].map((id) => ({ id, disabled: true })) })
  const { code, stderr } = await home.runHeadless()
  assert.equal(code, 0)
  assert.match(stderr, /^dsh-tabbit-brain cannot delegate: DSH lacks the service subagents\. [^\n]+\n$/)
})

test('a number that JSON cannot hold is refused by name, and the tool stays', async (t) => {
  const home = await createHome(t, {
    script: [call('subagent_tabbit', { description: 'Ask', prompt: 'Go.' })],
  })
  writeFiles(home.path, { 'settings.yaml': 'tabbit-brain:\n  inputLimitChars: .inf\n' })
  await home.runHeadless()
  assert.match(home.parent.requests[1].last, /^Error: .*inputLimitChars must be a whole number.*Infinity/)
})
