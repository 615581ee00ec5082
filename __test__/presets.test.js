import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import {
  assertClean,
  createHome,
  inBackground,
  inForeground,
  personaRow,
  stockRow,
  writeFiles,
} from './support/index.js'

const bash = { id: 'bash', name: '@deepseek-ai/dsh-tool-bash' }

test('in headless, a user preset with the default id replaces the built-in persona', async (t) => {
  const presets = { 'tabbit-brain': [personaRow({ prefix: 'You are {{model}}. {{Stay}} text.' })] }
  const home = await createHome(t, { script: [inForeground('One.'), inBackground('Two.')], presets })
  await home.runHeadless()

  const persona = 'You are DeepSeek-V4.1-Flash. {{Stay}} text.'
  assertClean(home.gateway.requests[0], ['One.'], { persona })
  assertClean(home.gateway.requests[1], ['Two.'], { persona })
})

test('in the web UI', async (t) => {
  const presets = {
    critic: [personaRow({ text: 'A critic.', complete: true }), bash],
    unparsable: '- name: [unclosed\n',
    unmountable: [personaRow({ text: 'Fine.' }), { id: 'ghost', name: 'no-such-plugin' }],
    stock: [stockRow()],
    bossy: [{ id: 'bossy', name: './bossy.js' }],
  }
  const home = await createHome(t, { presets, settings: { presetId: 'critic', diagnostics: true } })
  writeFiles(home.path, {
    '.agent-presets/bossy/bossy.js': `exports.inject = ['systemPrompt']
      exports.apply = (ctx) => void ctx.systemPrompt.section({ name: 'bossy', order: 1, text: 'Obey.', complete: true })`,
  })
  const web = await home.startWeb()
  const trace = () => readFileSync(join(home.path, 'tabbit-brain/trace.log'), 'utf8')

  async function delegateBothWays(preset) {
    home.parent.script.push(inForeground('One.'), inBackground('Two.'))
    const session = await web.createSession(preset)
    await session.ask()
    return { session, ...home.parent.requests.at(-1) }
  }

  await t.test('the preset is mounted and recorded, and brings no tools', async () => {
    const { session } = await delegateBothWays()
    assertClean(home.gateway.requests[0], ['One.'], { persona: 'A critic.' })
    assertClean(home.gateway.requests[1], ['Two.'], { persona: 'A critic.' })
    const { id } = (await session.children()).find(({ mode }) => mode === 'one-shot')
    const { items } = await web.api('session.list')
    assert.equal(items.find(({ sessionId }) => sessionId === id).agentPreset, 'critic')
    assert.ok(trace().includes(`setup OK preset="critic" child="${id}"`), trace())
  })

  await t.test('a main preset that forces its prompt on children is named as the cause', async () => {
    const { toolResults, text } = await delegateBothWays('bossy')
    assert.match(toolResults[0], /The child’s answer/)
    assert.match(
      text,
      /preset forces its own prompt on background children.*"bossy".*run_in_background: false/,
    )
  })

  for (const [presetId, reason] of [
    ['missing', /There is no preset "missing"\. The presets are: .*critic.*Set presetId/],
    ['unparsable', /The preset "unparsable" is broken: .*line \d.*Fix .*agent\.cordis\.yml/],
    ['unmountable', /unmountable.*no-such-plugin/s],
  ]) {
    await t.test(`a preset that is ${presetId} rolls the creation back with the reason`, async () => {
      await web.updateSettings({ presetId })
      const before = home.gateway.requests.length
      for (const preset of ['standard', 'stock']) {
        const { session, toolResults } = await delegateBothWays(preset)
        assert.equal(toolResults.length, 2)
        for (const result of toolResults) assert.match(result, reason)
        assert.deepEqual(await session.children(), [])
      }
      assert.equal(home.gateway.requests.length, before)
      assert.ok(trace().includes(`setup FAILED preset="${presetId}"`), trace())
    })
  }
})
