import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  assertClean,
  call,
  createHome,
  inBackground,
  inForeground,
  personaRow,
  say,
  sendMessage,
  startedChild,
  stockRow,
  until,
  writeFiles,
} from './support/index.js'

const echo = ({ last }) => `Re: ${last.slice(0, 20)}`
const conversationOf = ({ headers }) => headers['x-brain-conversation-id']
const followUp = (how, prompt, more) => (request) =>
  how(prompt, { subagent_id: startedChild(request), ...more })

test('a follow-up sent while the child is busy loses no answer, even after a failed turn', async (t) => {
  const answer = (request, reply) =>
    request.last === 'Two.' ? reply.json(500, { error: 'It broke' }) : echo(request)
  const script = [inBackground('One.'), sendMessage('Two.'), sendMessage('Three.')]
  const home = await createHome(t, { script, answer })
  const release = home.gateway.hold()
  const exited = home.runHeadless()
  await home.parent.request(3)
  release()
  await exited

  const { text } = home.parent.requests.at(-1)
  assert.deepEqual(text.match(/Re: \w+|It broke/g), ['Re: One', 'It broke', 'Re: Three'])
  assertClean(home.gateway.requests[2], ['One.', 'Re: One.', 'Two.', '[That request failed.]', 'Three.'])
})

test('in the web UI', async (t) => {
  const files = { 'notes.txt': 'The notes.' }
  const home = await createHome(t, { answer: echo, files, settings: { inputLimitChars: 1000 } })
  const { gateway, parent } = home
  const web = await home.startWeb()

  /** Gives each step a turn of its own, and returns what the parent was told last. */
  async function converse(session, ...steps) {
    for (const step of steps) {
      parent.script.push(step)
      await session.ask()
    }
    return parent.requests.at(-1)
  }

  /** Waits until the child is being asked and has `message` in its inbox, and returns the child. */
  async function queued(session, message) {
    const child = await until(async () => (await session.children())[0])
    const isIt = ({ data }) => data.inserted?.[0]?.content[0].text === message
    await until(async () => (await session.childHistory(child)).some(isIt))
    await until(() => gateway.requests.at(-1)?.isClosed === false)
    return child
  }

  await t.test(
    'subagent_id follows up with files, in either mode, and each answer arrives once',
    async () => {
      const { text, toolResults } = await converse(
        await web.createSession('minimal'),
        inBackground('One.'),
        followUp(inBackground, 'Two.', { files: ['notes.txt'] }),
        followUp(inForeground, 'Three.', { files: ['notes.txt'] }),
      )
      assert.deepEqual(text.match(/Re: \w+/g), ['Re: One', 'Re: Two', 'Re: Three'])
      assert.match(toolResults[2], /^<answer>\nRe: Three.*1 file attached\]$/s)
      assert.equal(text.match(/1 file attached/g).length, 2)
      assert.match(gateway.requests.at(-1).last, /notes\.txt.*The notes\./s)
      assert.equal(new Set(gateway.requests.map(conversationOf)).size, 1)
    },
  )

  await t.test(
    'a follow-up that is waited for gets its own answer, not that of a message like it',
    async () => {
      const release = gateway.hold()
      const session = await web.createSession()
      parent.script.push(
        inBackground('One.'),
        sendMessage('Continue with part 2'),
        followUp(inForeground, 'Continue'),
      )
      await session.prompt()
      await queued(session, 'Continue')
      release()
      await session.idle()
      const { text, toolResults } = parent.requests.at(-1)
      assert.match(toolResults[2], /^<answer>\nRe: Continue\n/)
      assert.equal(text.match(/Re: Continue with part 2/g).length, 1)
    },
  )

  await t.test('a follow-up that is waited for outlasts an interruption of the turn before it', async () => {
    gateway.hold()
    const session = await web.createSession()
    parent.script.push(inBackground('One.'), followUp(inForeground, 'Two.'))
    await session.prompt()
    const { id: childSessionId, mode } = await queued(session, 'Two.')
    await web.api('subagent.interrupt', { parentSessionId: session.id, childSessionId, mode })
    await session.idle()
    const { text, toolResults } = parent.requests.at(-1)
    assert.match(toolResults[1], /^<answer>\nRe: Two\./)
    assert.equal(text.match(/was stopped before it finished/g).length, 1)
  })

  await t.test('cancelling a follow-up withdraws it, and spares the turn before it', async () => {
    const release = gateway.hold()
    const session = await web.createSession()
    parent.script.push(inBackground('One.'), followUp(inForeground, 'Never.'))
    await session.prompt()
    const child = await queued(session, 'Never.')
    await session.cancel()
    await until(async () =>
      (await session.childHistory(child)).some(({ data }) => data.outcome === 'canceled'),
    )
    release()
    await session.idle()
    const { text } = await converse(session, followUp(inForeground, 'Two.'))
    assert.deepEqual(text.match(/Re: \w+/g), ['Re: One', 'Re: Two'])
    assertClean(gateway.requests.at(-1), ['One.', 'Re: One.', 'Two.'])
  })

  await t.test('long history keeps the first task and the newest exchange, and says what went', async () => {
    const [first, ...later] = ['A', 'B', 'C', 'D'].map((letter) => letter.repeat(140))
    const { text } = await converse(await web.createSession(), inBackground(first), ...later.map(sendMessage))
    const gap = '[Left out to fit the input limit: the first answer and 1 later exchange.]'
    assertClean(gateway.requests.at(-1), [first, gap, later[1], echo({ last: later[1] }), later[2]])
    assert.match(text, /left out the first answer and 1 later exchange\]/)
    assert.notEqual(conversationOf(gateway.requests.at(-1)), conversationOf(gateway.requests[0]))
  })

  await t.test('a refused message does not poison the conversation', async () => {
    const steps = [inBackground('One.'), sendMessage('x'.repeat(1000)), sendMessage('Two.')]
    const { text } = await converse(await web.createSession(), ...steps)
    assert.match(
      text,
      /failed before it finished\.\nError: Nothing was sent: the request is 1,4\d\d characters/,
    )
    assertClean(gateway.requests.at(-1), ['One.', 'Re: One.', 'Two.'])
  })

  await t.test('a child that is unknown or was waited for takes none', async () => {
    const session = await web.createSession()
    await converse(session, inForeground('One.'))
    for (const subagent_id of [(await session.children())[0].id, 'nobody']) {
      const { last } = await converse(session, inBackground('Two.', { subagent_id }))
      assert.match(last, /^Error: .*Follow-ups are for children that you started in the background\.$/)
    }
  })
})

test('after a restart a child keeps its persona, model and isolation; without the plugin it fails', async (t) => {
  const control = { id: 'control', name: '@deepseek-ai/dsh-tool-subagent-control' }
  const presets = { theirs: [personaRow({ text: 'Main.' }), stockRow(), control] }
  const home = await createHome(t, { answer: echo, presets, files: { 'AGENTS.md': 'Workspace rules.' } })
  const { gateway, parent } = home
  gateway.models.push('chosen')
  const web = await home.startWeb()
  const [ours, stock] = [await web.createSession(), await web.createSession('theirs')]
  function turn(session, step) {
    parent.script.push(step, say('Sent.'))
    return session.ask()
  }

  await turn(ours, inBackground('One.', { model: 'chosen', persona: 'A {{poet}}.' }))
  await turn(stock, inBackground('Uno.'))
  home.writeSettings({ agentModel: 'changed-since' })
  await web.restart()
  await turn(ours, sendMessage('Two.'))
  await turn(stock, sendMessage('Dos.'))

  assertClean(gateway.requests[2], ['One.', 'Re: One.', 'Two.'], { model: 'chosen', persona: 'A {{poet}}.' })
  assertClean(gateway.requests[3], ['Uno.', 'Re: Uno.', 'Dos.'])
  assert.equal(conversationOf(gateway.requests[2]), conversationOf(gateway.requests[0]))
  await parent.heard('Re: Two.')

  const [{ id }] = await ours.children()
  assert.ok(!conversationOf(gateway.requests[0]).includes(id))
  writeFiles(home.path, { 'cordis.patch.yml': [{ id: 'tabbit-brain', disabled: true }] })
  await web.restart()
  await turn(ours, call('send_message', { subagent_id: id, message: 'Three.' }))
  await parent.heard('failed before it finished')
  assert.equal(gateway.requests.length, 4)
  assert.ok(parent.requests.every(({ messages }) => messages.every(({ content }) => content !== 'Three.')))
})
