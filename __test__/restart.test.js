// What outlives DSH's process: work that was under way, and conversations that an earlier release stored.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { storeOldSessions } from './support/conversation.js'
import {
  assertClean,
  call,
  createHome,
  inBackground,
  inForeground,
  news,
  personaRow,
  say,
  stockRow,
  until,
  writeFiles,
} from './support/index.js'

const files = { 'long.txt': 'A line of text.\n'.repeat(1500) }

for (const signal of ['SIGKILL', 'SIGTERM']) {
  test(`after ${signal} the parent is told, once, what was interrupted, and can resume it`, async (t) => {
    const script = [
      [
        inBackground('Plan.', { description: 'Plan the work' }),
        inBackground('Read.', { description: 'Read the log', files: ['long.txt'], split: true }),
        inBackground('Write.', { description: 'Write the file', write_to: ['new.txt'] }),
      ],
    ]
    const home = await createHome(t, { script, files, answer: () => {} })
    const { gateway, parent } = home
    const web = await home.startWeb()
    const session = await web.createSession()
    await session.prompt()
    await Promise.all([gateway.request(3), parent.request(1)])
    const { id } = (await session.children()).find(({ mode }) => mode === 'continuable')
    await web.stop(signal)
    await web.start()

    gateway.answer = 'Resumed.'
    const before = parent.requests.length
    parent.script.push(inForeground('Continue', { subagent_id: id }))
    await session.ask()
    const told = news(parent.requests[before])
    assert.match(
      told,
      new RegExp(`${id} \\(Plan the work\\) was (interrupted|stopped).*\n.*To resume it, send`),
    )
    for (const label of ['Read the log', 'Write the file'])
      assert.match(
        told,
        new RegExp(`\\(${label}\\) was interrupted by a restart\\.\n.*make the same call again`),
      )
    assert.match(parent.requests.at(-1).last, /Resumed\./)
    assertClean(gateway.requests.at(-1), ['Plan.', '[That request failed.]', 'Continue'])

    await web.stop()
    await web.start()
    await session.ask()
    assert.equal(parent.requests.at(-1).text.match(/To resume it/g).length, 3)
  })
}

test('a reload of the plugin ends the waiting call, and the parent is told what was interrupted', async (t) => {
  const script = [
    [
      inBackground('Plan.', { description: 'Plan the work' }),
      inBackground('Write.', { description: 'Write the file', write_to: ['new.txt'] }),
    ],
    inForeground('Think.'),
  ]
  const home = await createHome(t, { script, answer: () => {} })
  const { gateway, parent } = home
  const session = await (await home.startWeb()).createSession()
  await session.prompt()
  await gateway.request(2)
  writeFiles(home.path, { 'cordis.patch.yml': [{ id: 'tabbit-brain', config: { maxConcurrency: 5 } }] })

  await parent.heard('DSH unloaded the plugin before the child had answered')
  await until(() => gateway.requests.every(({ isClosed }) => isClosed), 'the requests to be closed')
  await session.idle()
  gateway.answer = 'Reloaded.'
  parent.script.push(inForeground('Think again.'))
  await session.ask()
  const { text, last } = parent.requests.at(-1)
  assert.match(last, /Reloaded\./)
  for (const label of ['Plan the work', 'Write the file'])
    assert.match(text, new RegExp(`\\(${label}\\) was interrupted by a restart`))
})

test('a child that release 0.1.0 stored takes a follow-up, and new notices survive DSH’s upgrade', async (t) => {
  const home = await createHome(t, { answer: 'The second answer.' })
  const [parentId, subagent_id] = storeOldSessions(home)
  const session = (await home.startWeb()).session(parentId)
  home.parent.script.push(inBackground('The second task.', { subagent_id }))
  await session.ask()

  const { text } = await home.parent.heard('The second answer.')
  assert.match(text, /Open delegations:.*The first answer\./s)
  const turns = ['The first task.', 'The first answer.', 'The second task.']
  assertClean(home.gateway.requests[0], turns, { model: 'chosen', persona: 'A critic.' })
  const notices = (await session.history()).filter(
    ({ type, data }) => type === 'user/message' && data.source.form,
  )
  const { summary, ...source } = notices.at(-1).data.source
  assert.deepEqual(source, { kind: 'plugin', plugin: 'dsh-tabbit-brain', form: 'notice' })
  assert.equal(summary, 'A task finished')
})

test('without the plugin, a stock row’s child does not go on with the parent’s model', async (t) => {
  const control = { id: 'control', name: '@deepseek-ai/dsh-tool-subagent-control' }
  const presets = { theirs: [personaRow({ text: 'Main.' }), stockRow(), control] }
  const home = await createHome(t, { presets, script: [inBackground('One.'), say('Sent.')] })
  const web = await home.startWeb()
  const session = await web.createSession('theirs')
  await session.ask()
  const [{ id }] = await session.children()

  writeFiles(home.path, { 'cordis.patch.yml': [{ id: 'tabbit-brain', disabled: true }] })
  await web.restart()
  home.parent.script.push(call('send_message', { subagent_id: id, message: 'Two.' }))
  await session.ask()
  await home.parent.heard('failed before it finished')
  assert.equal(home.gateway.requests.length, 1)
  assert.deepEqual(
    home.parent.requests.filter(({ last }) => last === 'Two.'),
    [],
  )
})
