// A DSH that an orchestrator drives, set up as docs/driven.md says.
import assert from 'node:assert/strict'
import { copyFileSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { root } from '../scripts/lib/project.js'
import { call, createHome, say, writeFiles } from './support/index.js'

test('a driven DSH loads the plugin from an overlay, and a child outlives its home', async (t) => {
  const user = await createHome(t, { credentials: { TABBIT_API_KEY: 'shared-key' } })
  const home = await createHome(t, { plugin: false })
  const sessions = join(user.path, 'sessions')
  mkdirSync(sessions)
  const [, documented] = /```yaml\n(.*?)```/s.exec(readFileSync(join(root, 'docs/driven.md'), 'utf8'))
  const overlay = documented.replace(/file:\S+(?=\/index\.js)/, pathToFileURL(user.packagePath('web')).href)
  writeFiles(user.user, { 'tabbit.yml': overlay })

  function replaceHome() {
    rmSync(home.path, { recursive: true })
    mkdirSync(home.path)
    for (const file of ['settings.yaml', '.credentials.yaml'])
      copyFileSync(join(user.path, file), join(home.path, file))
    symlinkSync(sessions, join(home.path, 'sessions'), 'junction')
  }
  const { gateway } = user
  const { parent } = home
  gateway.answer = ['First answer.', 'Second answer.']
  replaceHome()
  const web = await home.startWeb({ args: ['--patch', join(user.user, 'tabbit.yml')] })
  const session = await web.createSession()

  const commands = await web.api('commands/list', { args: { agentId: session.id } })
  assert.ok(commands.some(({ name }) => name === 'tabbit'))
  assert.ok(
    (await session.command('/tabbit doctor')).result.text.startsWith(`Ready · gateway ${gateway.url}`),
  )

  parent.script.push(
    call('subagent_tabbit', { description: 'Plan', prompt: 'First question.' }),
    say('Waiting.'),
  )
  await session.ask()
  await parent.heard('First answer.')
  await session.idle()
  const [child, ...others] = await session.children()
  assert.deepEqual([child.label, child.mode, others], ['Plan', 'continuable', []])

  await web.stop()
  replaceHome()
  await web.start()
  parent.script.push(
    call('subagent_tabbit', { description: 'More', subagent_id: child.id, prompt: 'Second question.' }),
  )
  await session.ask()
  await parent.heard('Second answer.')
  const [first, second] = gateway.requests
  assert.deepEqual(
    second.messages.map(({ content }) => content),
    [first.system, 'First question.', 'First answer.', 'Second question.'],
  )
  assert.deepEqual([second.tools, second.headers.authorization], [[], 'Bearer shared-key'])
  assert.ok(
    !(await session.history()).some(({ type }) => type.startsWith('approval/') && type !== 'approval/policy'),
  )
})
