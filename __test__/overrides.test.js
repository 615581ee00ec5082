import assert from 'node:assert/strict'
import test from 'node:test'
import { personaRow, say, startDesks, tabbit, writeFiles } from './support/index.js'

test('per-call overrides', async (t) => {
  const { home, parent, gateway, desk } = await startDesks(t, {
    presets: {
      reviewer: [personaRow({ text: 'You are {{model}}, and you review.' })],
      poet: [personaRow({ text: 'You rhyme.' })],
    },
  })
  writeFiles(home.path, { '.agent-presets/reviewer/preset.yml': { name: '严格 Reviewer' } })
  const models = () => gateway.requests.map(({ body }) => body.model)
  const personas = () => gateway.requests.map(({ system }) => system)

  await t.test('a model that the gateway lists is used for that call alone', async () => {
    const { use } = await desk()
    gateway.models.push('Kimi', 'vendor/large')
    assert.match(await use(tabbit({ model: 'Kimi' })), /\[tabbit: Kimi /)
    await use(tabbit({ model: 'vendor/large', run_in_background: true }))
    await use(tabbit({ model: 'tabbit-local/Kimi' }))
    await use(tabbit())
    assert.deepEqual(models(), ['Kimi', 'vendor/large', 'Kimi', 'DeepSeek-V4.1-Flash'])
  })

  await t.test(
    'a model that the list lacks is refused with the list, and sent if there is no list',
    async () => {
      const { use } = await desk()
      for (const run_in_background of [false, true]) {
        const result = await use(tabbit({ model: 'Other', run_in_background }))
        assert.match(result, /^Error: The gateway has no model "Other"\. It lists: DeepSeek-V4\.1-Flash\./)
      }
      assert.deepEqual(models(), [])
      gateway.models = []
      await use(tabbit({ model: 'Other' }))
      assert.deepEqual(models(), ['Other'])
    },
  )

  await t.test('provider/model runs the child on one of DSH’s providers, as isolated as ever', async () => {
    const { session } = await desk({ files: { 'AGENTS.md': 'House rules.' } })
    parent.script.push(
      tabbit({ model: 'deepseek-official/deepseek-v4-pro', persona: 'Think.' }),
      say('From DSH.'),
    )
    await session.ask()
    const [, child, after] = parent.requests
    assert.deepEqual([child.body.model, child.text, child.tools], ['deepseek-v4-pro', 'Think.\nDo it.', []])
    assert.match(after.last, /^<answer>\nFrom DSH\.\n<\/answer>\n\n\[tabbit: .*deepseek-v4-pro/)
    assert.deepEqual(models(), [])
  })

  await t.test('a persona given as text is the whole system prompt, braces and all', async () => {
    const { use } = await desk()
    const text = 'Fill in {{x}}, {{model}} and {{ unclosed.'
    for (const run_in_background of [false, true]) await use(tabbit({ persona: text, run_in_background }))
    assert.deepEqual(personas(), [text, text])
  })

  await t.test('a preset is found by its id or its display name', async () => {
    const { use } = await desk()
    await use(tabbit({ persona: '@preset:reviewer' }))
    await use(tabbit({ persona: '@preset:严格 Reviewer', run_in_background: true }))
    assert.deepEqual(personas(), Array(2).fill('You are DeepSeek-V4.1-Flash, and you review.'))
  })

  await t.test(
    'the schema names the user’s presets, and an unknown one is refused with the list',
    async () => {
      const { use } = await desk()
      assert.match(
        await use(tabbit({ persona: '@preset:nope' })),
        /^Error: There is no preset "nope"\..*poet.*reviewer/,
      )
      assert.deepEqual(personas(), [])
      const tool = parent.requests[0].body.tools.find((tool) => tool.function.name === 'subagent_tabbit')
      assert.match(tool.function.parameters.properties.persona.description, /\(poet, reviewer\)/)
    },
  )

  await t.test('the overrides reach every child of a split and of a draft', async () => {
    const { use } = await desk({
      files: { 'large.txt': 'A line.\n'.repeat(3_000) },
      answer: '```\nText\n```',
    })
    gateway.models.push('Kimi')
    const overrides = { model: 'Kimi', persona: '@preset:poet' }
    await use(
      tabbit({ ...overrides, files: ['large.txt'], split: true }),
      tabbit({ ...overrides, write_to: ['a'] }),
    )
    assert.deepEqual([models(), personas()], [Array(5).fill('Kimi'), Array(5).fill('You rhyme.')])
  })

  await t.test('no parameter gives the child tools', async () => {
    const { use } = await desk()
    assert.match(await use(tabbit({ provider: 'spawn' })), /^Error: This tool has no parameter `provider`/)
    assert.match(
      await use(tabbit({ toolFilter: { allow: ['read'] } })),
      /^Error: .* no parameter `toolFilter`/,
    )
    assert.deepEqual(models(), [])
  })
})
