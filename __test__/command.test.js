import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { call, closedUrl, createHome, until } from './support/index.js'

const delegate = (description) =>
  call('subagent_tabbit', { description, prompt: 'Think.', run_in_background: false })

test('/tabbit', async (t) => {
  const answer = ['Fine.', (_, reply) => reply.json(500, { error: 'Out of order' }), 'ready']
  const home = await createHome(t, { answer, credentials: { TABBIT_API_KEY: 'stored-key' } })
  const { gateway, parent } = home
  const program = (...args) =>
    home.startNode([join(home.packagePath('web'), 'bin/dsh-tabbit-brain.js'), ...args]).exited
  assert.equal((await program('setup', '--preset')).code, 0)
  const web = await home.startWeb()
  const session = await web.createSession()
  const run = async (line) => {
    const { kind, text } = (await session.command(line)).result
    return { kind, text, first: text.split('\n')[0] }
  }

  await t.test('status shows the gateway, the registrations and the latest delegations', async () => {
    const { kind, first, text } = await run('/tabbit')
    assert.deepEqual([kind, first], ['success', `The gateway at ${gateway.url} is up.`])
    assert.match(
      text,
      /provider "tabbit" is registered. The settings "tabbit-brain" are registered.*No delegations/s,
    )
    parent.script.push(delegate('Plan'), delegate('Review'))
    await session.ask()
    const [newest, oldest] = (await run('/tabbit status')).text.split('\n').slice(-2)
    assert.match(newest, /^- Review · failed: .*Out of order/)
    assert.match(
      oldest,
      /^- Plan · answered · .* \d+ chars · 1 request · DeepSeek-V4.1-Flash · preset tabbit-brain$/,
    )
  })

  await t.test('doctor uses DSH’s key, and asks only when told to', async () => {
    const before = gateway.requests.length
    const { kind, first, text } = await run('/tabbit doctor')
    assert.deepEqual(
      [kind, first, gateway.requests.length],
      ['success', `Ready · gateway ${gateway.url}`, before],
    )
    assert.ok(!text.includes('\x1b') && !text.includes('stored-key'))
    assert.match((await run('/tabbit doctor --ask')).text, /answered a test question/)
    assert.equal(gateway.requests[before].headers.authorization, 'Bearer stored-key')
  })

  await t.test('models marks the chosen one, and anything else gets the usage', async () => {
    gateway.models.push('other')
    const listing = `The gateway at ${gateway.url} lists 2 models.\n- DeepSeek-V4.1-Flash (in use)\n- other`
    assert.equal((await run('/tabbit models')).text, listing)
    assert.match((await run('/tabbit restart')).first, /^Usage: \/tabbit status/)
  })

  await t.test('doctor knows DSH’s providers', async () => {
    await web.updateSettings({ agentProvider: 'nobody' })
    assert.match((await run('/tabbit doctor')).text, /FAIL +Model +DSH has no model provider "nobody"/)
    await web.updateSettings({ agentProvider: 'tabbit-local' })
  })

  await t.test('a gateway that is down is on the first line of each', async () => {
    const gatewayUrl = await closedUrl()
    await web.updateSettings({ gatewayUrl })
    assert.equal((await run('/tabbit status')).first, `The gateway at ${gatewayUrl} is down.`)
    const { kind, first } = await run('/tabbit doctor')
    assert.deepEqual([kind, first], ['error', `Not ready: 1 problem · gateway ${gatewayUrl}`])
    assert.ok((await run('/tabbit models')).first.startsWith(`No gateway is running at ${gatewayUrl}.`))
  })

  await t.test('a running DSH takes up what setup saves, and the program agrees with it', async () => {
    assert.equal((await program('setup', '--url', gateway.url, '--force')).code, 0)
    await until(async () => (await run('/tabbit doctor')).kind === 'success')
    assert.equal((await program('doctor')).stdout.split('\n')[0], (await run('/tabbit doctor')).first)
  })
})

test('/tabbit tells of all the work', async (t) => {
  const files = { 'a.js': 'const a = 1\n', 'notes.txt': 'x'.repeat(1000) }
  const home = await createHome(t, { files, settings: { maxConcurrency: 1 } })
  const { gateway, parent } = home
  const web = await home.startWeb()
  const session = await web.createSession()
  const status = async () => (await session.command('/tabbit')).result.text
  const send = (description, rest) => call('subagent_tabbit', { description, prompt: 'Think.', ...rest })
  const wait = { run_in_background: false }

  await t.test('a draft is one line, and only work that is done counts as spared', async () => {
    gateway.answer = ['No.', 'No.', 'No.', 'a.js\n```js\nconst a = 2\n```', 'Fine.']
    parent.script.push(
      send('Bad draft', { write_to: ['a.js'], ...wait }),
      send('Good draft', { write_to: ['a.js'], ...wait }),
      send('Read', { files: ['notes.txt'], ...wait }),
    )
    await session.ask()
    const text = await status()
    assert.deepEqual(text.match(/^- [^·]+/gm), ['- Read ', '- Good draft ', '- Bad draft '])
    assert.match(text, /^- Bad draft · failed: Nothing landed after 3 rounds\. .* 3 requests/m)
    assert.match(text, /^- Good draft · landed .* 1 request/m)
    assert.match(text, /2 finished, 1 refused, failed or stopped; 5 gateway requests/)
    assert.match(text, /not have to read 1,0\d\d characters, or to write 12\./)
  })

  await t.test('running, queued and refused work, in the user’s language', async () => {
    const release = gateway.hold()

    parent.script.push(send('First'), send('Second'), send('Typo', { files: ['nowhere.js'] }))
    await session.prompt()
    await until(async () => /1 running, 1 queued\.\n.*- Typo/s.test(await status()))
    assert.match(await status(), /^- First · running .*\n- Second · queued /m)
    assert.match(await status(), /^- Typo · refused: nowhere.js does not exist\. · [\d.]+ s$/m)

    await web.updateSettings({ preference: 'zh' }, 'locale')
    const chinese = await status()
    assert.match(chinese, /1 项运行中，1 项排队中.*被拒绝：nowhere.js 不存在。/s)
    await web.updateSettings({ agentModel: 'unlisted' })
    const { text } = (await session.command('/tabbit doctor')).result
    assert.match(text, /^未就绪.*解决方法：请把“模型”设为其中之一/s)
    assert.doesNotMatch(chinese + text, /[a-z]+ [a-z]+ [a-z]+/)
    release()
    await session.idle()
  })
})
