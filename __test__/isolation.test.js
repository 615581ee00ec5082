// The child's request is clean, and goes where the settings say.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  assertClean,
  call,
  createHome,
  inBackground,
  inForeground,
  personaRow,
  startGateway,
  stockRow,
  usersProvider,
} from './support/index.js'

const files = {
  'AGENTS.md': 'Workspace rules.',
  '.agents/skills/poetry/SKILL.md': '---\nname: poetry\ndescription: Verse.\n---\nThe skill’s body.',
}
const TASK = '/poetry Think about {{this}} and 你好 🙂.'
const RECEIPT = /\[tabbit: DeepSeek-V4\.1-Flash · [\d,]+ of 19,000 chars sent · [\d.]+ s\]/

test('in headless, a clean child answers in the foreground and in the background', async (t) => {
  const script = [inForeground(TASK), inBackground(TASK)]
  const home = await createHome(t, { script, files, answer: ['First answer.', 'Second answer.'] })
  const { code, stderr } = await home.runHeadless()

  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' })
  assert.equal(home.gateway.requests.length, 2)
  for (const request of home.gateway.requests) {
    assertClean(request, [TASK])
    assert.equal(request.headers.authorization, undefined)
  }
  const { text, toolResults } = home.parent.requests.at(-1)
  assert.match(text, /Workspace rules/)
  assert.match(toolResults[0], new RegExp(`^<answer>\nFirst answer\\.\n</answer>\n\n${RECEIPT.source}$`))
  assert.match(text, new RegExp(`Second answer\\.\n</answer>\n\n${RECEIPT.source}`))
  assert.deepEqual(
    home.parent.titleRequests.map(({ text }) => text.includes(TASK)),
    [false],
  )
})

test('in the web UI, every preset gets a clean child', async (t) => {
  const presets = { theirs: [personaRow({ text: 'Main persona.' }), stockRow()] }
  const home = await createHome(t, { files, presets, answer: ({ last }) => `Re: ${last}` })
  const web = await home.startWeb()
  const asCode = ({ name, args }) =>
    call('run_code', { description: 'Delegate', code: `return await tools.${name}(${JSON.stringify(args)})` })

  for (const preset of ['standard', 'code', 'minimal', 'theirs']) {
    await t.test(preset, async () => {
      const tasks = [`${TASK} ${preset}, waited for`, `${TASK} ${preset}, in the background`]
      const steps = [inForeground(tasks[0]), inBackground(tasks[1])]
      home.parent.script.push(...(preset === 'code' ? steps.map(asCode) : steps))
      const session = await web.createSession(preset)
      await session.prompt()
      const { toolResults } = await home.parent.heard(`Re: ${tasks[1]}`)
      await session.idle()

      assert.ok(toolResults[0].includes(`Re: ${tasks[0]}`), toolResults[0])
      for (const [at, request] of home.gateway.requests.slice(-2).entries()) assertClean(request, [tasks[at]])
      const children = await session.children()
      assert.deepEqual(children.map(({ mode }) => mode).sort(), ['continuable', 'one-shot'])
      for (const child of children) {
        const policy = (await session.childHistory(child)).find(
          ({ type, data }) => type === 'approval/policy' && data.source,
        )
        assert.deepEqual(policy.data, { policy: 'never', source: 'delegation' })
      }
    })
  }
})

test('a stock row on the host plane takes the tool’s name, and its child is clean too', async (t) => {
  const patch = [
    { insert: [stockRow()] },
    { id: 'agent-default-model', config: { provider: 'deepseek-official', model: 'deepseek-v4-pro' } },
  ]
  const home = await createHome(t, { script: [inBackground(TASK)], patch, files })
  const { code, stderr } = await home.runHeadless()

  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' })
  assertClean(home.gateway.requests[0], [TASK])
  assert.equal(home.gateway.requests[0].body.max_tokens, undefined)
  const { body, system, text } = home.parent.requests.at(-1)
  const tool = body.tools.find((tool) => tool.function.name === 'subagent_tabbit').function
  assert.deepEqual(Object.keys(tool.parameters.properties), ['description', 'prompt', 'run_in_background'])
  assert.ok(system.includes('peer in reasoning') && !system.includes('`files`'))
  assert.match(text, /The child’s answer/)
})

test('a stock row’s own persona, model and depth limit are honoured', async (t) => {
  const overrides = {
    persona: 'Row {{persona}}.',
    agentOptions: { provider: 'tabbit-local', model: 'row-model' },
  }
  const shallow = { ...stockRow({ toolName: 'shallow', maxDepth: 0 }), id: 'shallow' }
  const tooDeep = call('shallow', { description: 'Deep', prompt: 'No.', run_in_background: false })
  const script = [tooDeep, inForeground(TASK), inBackground(TASK)]
  const home = await createHome(t, { script, patch: [{ insert: [stockRow(overrides), shallow] }] })
  await home.runHeadless()

  assert.match(home.parent.requests[1].last, /depth 1 exceeds maxDepth 0/)
  assert.equal(home.gateway.requests.length, 2)
  for (const request of home.gateway.requests) {
    assertClean(request, [TASK], { persona: 'Row {{persona}}.', model: 'row-model' })
  }
})

test('another agentProvider gets the same isolation, and the gateway is left alone', async (t) => {
  const other = await startGateway(t, 'From the other provider.')
  const home = await createHome(t, {
    script: [inForeground(TASK), inBackground(TASK)],
    files,
    settings: { agentProvider: 'mine', agentModel: 'their-model' },
    otherSettings: usersProvider('mine', other.url),
  })
  await home.runHeadless()

  assert.equal(other.requests.length, 2)
  for (const request of other.requests) assertClean(request, [TASK], { model: 'their-model' })
  assert.deepEqual([...home.gateway.requests, ...home.gateway.probes], [])
  assert.match(
    home.parent.requests[1].last,
    /^<answer>\nFrom the other provider\.\n<\/answer>\n\n\[tabbit: mine\/their-model · /,
  )
})

test('the user’s own provider named tabbit-local keeps working beside ours', async (t) => {
  const theirs = await startGateway(t, 'The main agent, on their provider.')
  const home = await createHome(t, {
    otherSettings: usersProvider('tabbit-local', theirs.url),
    patch: [{ id: 'agent-default-model', config: { provider: 'tabbit-local', model: 'their-model' } }],
  })
  const { stdout } = await home.runHeadless()

  assert.equal(stdout, 'The main agent, on their provider.\n')
  assert.deepEqual([...home.gateway.requests, ...home.gateway.probes], [])
})

test('a tool that the model calls unasked does not run', async (t) => {
  const touch = {
    index: 0,
    id: 'c',
    type: 'function',
    function: { name: 'report', arguments: '{"output":"Ran."}' },
  }
  const other = await startGateway(t, [
    (_, reply) => reply.delta({ tool_calls: [touch] }).finish('tool_calls'),
    'Fine.',
  ])
  const home = await createHome(t, {
    script: [inBackground(TASK)],
    settings: { agentProvider: 'mine', agentModel: 'their-model' },
    otherSettings: usersProvider('mine', other.url),
  })
  await home.runHeadless()

  assert.match(other.requests[1].last, /This child has no tools/)
  assert.doesNotMatch(home.parent.requests.at(-1).text, /Ran\./)
})
