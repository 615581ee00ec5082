import assert from 'node:assert/strict'
import test from 'node:test'
import { call, createHome, personaRow, say, startDesks } from './support/index.js'

const TASK = 'The child’s task.'
const row = (toolName, config, name = 'dsh-tabbit-brain/tool') => ({
  id: `row-${toolName}`,
  name,
  config: { toolName, ...config },
})
const stockRow = (toolName, config) => row(toolName, config, '@deepseek-ai/dsh-tool-subagent')
const delegate = (tool, args) => call(tool, { description: 'The task', prompt: TASK, ...args })

test('the tool row on other providers', async (t) => {
  const { parent, gateway, desk } = await startDesks(t, {
    patch: [
      {
        insert: [
          ...['spawn', 'fork'].flatMap((provider) => [
            row(`our_${provider}`, { provider }),
            stockRow(`stock_${provider}`, { provider }),
          ]),
          row('our_thread', { provider: 'spawn', backgroundMode: 'continuable', presetHints: ['favourite'] }),
        ],
      },
    ],
    presets: {
      reviewer: [personaRow({ text: 'You review for {{model}}.' })],
      own: [
        personaRow({ text: 'You lead.' }),
        row('subagent', { provider: 'spawn' }),
        row('subagent_fork', { provider: 'fork' }),
      ],
    },
  })

  const isChild = ({ messages }) =>
    messages.some(({ role, content }) => role === 'user' && content.startsWith(TASK))

  /** A session with one turn behind it. Parent and children share a model, which tells them apart by the task. */
  async function conversation({ childStep = say('The result.'), ...options } = {}) {
    const { session } = await desk(options)
    const steps = []
    parent.script = (request) => (isChild(request) ? childStep : steps.shift())
    await session.ask('An earlier turn.')
    return async (step) => {
      parent.requests = []
      steps.push(step)
      await session.ask()
      const result = parent.requests.findLast((request) => !isChild(request)).toolResults.at(-1)
      return { child: parent.requests.find(isChild), result, session }
    }
  }

  for (const provider of ['spawn', 'fork']) {
    await t.test(
      `without overrides, a ${provider} child is asked and reported as by the stock tool`,
      async () => {
        const outcomes = []
        for (const tool of [`stock_${provider}`, `our_${provider}`]) {
          const { child, result } = await (await conversation())(delegate(tool))
          outcomes.push({ result, request: child.raw.replaceAll(/tabbit-\w{6}\b/g, 'workspace') })
          assert.equal(child.text.includes('An earlier turn.'), provider === 'fork')
        }
        assert.deepEqual(outcomes[1], outcomes[0])
        assert.equal(outcomes[1].result, 'The result.')
      },
    )

    await t.test(`a ${provider} child takes model, persona, files and toolFilter`, async () => {
      const use = await conversation({ files: { 'a.txt': 'Attached.\n' } })
      const { child, result } = await use(
        delegate(`our_${provider}`, {
          model: 'deepseek-official/deepseek-v4-pro',
          persona: 'Keep {{x}} and {{model}} as they are.',
          files: ['a.txt'],
          toolFilter: { allow: ['read', 'grep'] },
        }),
      )
      assert.equal(child.body.model, 'deepseek-v4-pro')
      assert.ok(child.system.includes('Keep {{x}} and {{model}} as they are.'))
      assert.ok(child.text.includes(`${TASK}\n\n### a.txt\n\`\`\`\n1|Attached.\n\`\`\``))
      assert.deepEqual(child.tools.toSorted(), ['grep', 'read'])
      assert.equal(result, 'The result.\n\n[1 file attached]')
    })
  }

  await t.test(
    'a bare model stays on the parent’s provider, and a preset’s persona is filled in',
    async () => {
      const use = await conversation()
      const { child } = await use(
        delegate('our_spawn', { model: 'deepseek-v4-pro', persona: '@preset:reviewer' }),
      )
      assert.ok(child.system.includes('You review for deepseek-v4-pro.'))
    },
  )

  await t.test('provider picks another back end for one call', async () => {
    const use = await conversation()
    assert.match((await use(delegate('our_spawn', { provider: 'fork' }))).child.text, /An earlier turn\./)
    assert.match(
      (await use(delegate('our_spawn', { provider: 'tabbit' }))).result,
      /^<answer>\nThe child’s answer\./,
    )
    assert.deepEqual(gateway.requests[0].tools, [])
    const { result } = await use(delegate('our_spawn', { provider: 'nope' }))
    assert.match(result, /^Error: DSH has no subagent provider "nope"\. It has: .*spawn/)
  })

  await t.test(
    'in the background, a one-shot row starts a job and a continuable row a subagent',
    async () => {
      const use = await conversation()
      const job = await use(delegate('our_spawn', { run_in_background: true }))
      const [, job_id] = /^started background subagent job (\S+)$/.exec(job.result)
      assert.equal(
        (await use(call('job_output', { job_id, wait: true }))).result,
        'The result.\n[status: completed]',
      )

      const thread = await use(delegate('our_thread', { persona: 'You go on, {{x}}.' }))
      const [, subagent_id] = /^started subagent (\S+)$/.exec(thread.result)
      const { child } = await use(call('send_message', { subagent_id, message: 'And then?' }))
      assert.ok(child.system.includes('You go on, {{x}}.') && child.text.includes('And then?'))
    },
  )

  await t.test('presetHints are named in the schema', async () => {
    await conversation()
    const tool = parent.requests[0].body.tools.find((tool) => tool.function.name === 'our_thread')
    assert.match(tool.function.parameters.properties.persona.description, /\(favourite\)/)
  })

  await t.test('inside a user preset, the row serves that preset alone', async () => {
    const use = await conversation({ preset: 'own' })
    const spawned = await use(delegate('subagent', { persona: 'You follow.' }))
    assert.ok(spawned.child.system.includes('You follow.') && !spawned.child.system.includes('You lead.'))
    const forked = await use(delegate('subagent_fork'))
    assert.ok(forked.child.system.includes('You lead.') && forked.child.text.includes('An earlier turn.'))
    assert.deepEqual([spawned.result, forked.result], ['The result.', 'The result.'])

    await conversation()
    const stock = parent.requests[0].body.tools.find((tool) => tool.function.name === 'subagent')
    assert.ok(!('persona' in stock.function.parameters.properties))
  })
})

test('the row can take the stock tool’s place in headless, which waits for its job', async (t) => {
  const home = await createHome(t, {
    patch: [{ id: 'tool-subagent', disabled: true }, { insert: [row('subagent', { provider: 'spawn' })] }],
    script({ system, toolResults, last }) {
      if (system.includes('You follow.')) return say('The result.')
      return toolResults.length > 0
        ? say(last)
        : delegate('subagent', { persona: 'You follow.', run_in_background: true })
    },
  })
  assert.match((await home.runHeadless()).stdout, /The result\./)
})

test('a row with a setting that only the stock tool has is left out, and DSH still boots', async (t) => {
  const home = await createHome(t, {
    patch: [{ insert: [row('reader', { provider: 'spawn', toolFilter: { allow: ['read'] } })] }],
  })
  const { code, stderr } = await home.runHeadless()
  assert.equal(code, 0)
  assert.match(stderr, /left out the tool reader: it has no setting toolFilter/)
  assert.ok(!home.parent.requests[0].tools.includes('reader'))
})
