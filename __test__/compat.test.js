// The plugin on each DSH release, as far as a double written from DSH's source can tell.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import * as toolRow from '../tool.js'
import { presetYaml, RELEASES, releasesWith, startHost } from './doubles/index.js'
import { textOf } from './doubles/kit.js'
import { call, createHome, say, until, writeFiles } from './support/index.js'

const PERSONA = readFileSync(new URL('../src/preset/persona.txt', import.meta.url), 'utf8').trimEnd()
const LONG_TEXT = 'A line of text.\n'.repeat(1500)
const NOW = { run_in_background: false }

const said = ({ messages }) => messages.map(({ content }) => content)

async function mountOnSpawn(host) {
  await host.ctx.plugin(toolRow, { provider: 'spawn' })
  await until(() => host.ctx.tools.get('subagent'))
  return (args) => host.call('subagent', { description: 'Work', prompt: 'Work.', ...args })
}

for (const [release, has] of Object.entries(RELEASES)) {
  describe(`DSH ${release}`, () => {
    test('a foreground child sends its persona and its task, and the call returns the answer', async (t) => {
      const host = await startHost(t, has, { answer: 'Four.' })
      const { text } = await host.delegate({ prompt: '2 + 2?', ...NOW })
      assert.match(text, /^<answer>\nFour\./)
      const [request] = host.gateway.requests
      assert.deepEqual(said(request), [PERSONA, '2 + 2?'])
      assert.deepEqual([request.body.model, request.body.max_tokens], ['DeepSeek-V4.1-Flash', undefined])
      assert.deepEqual(host.transcript(), [])
    })

    test('a child on one of DSH’s providers inherits no prompt, context, tool or limit', async (t) => {
      const host = await startHost(t, has)
      await host.delegate({ prompt: 'Task.', model: 'deepseek/first-model', persona: 'Say {{x}}.' })
      await host.heard('From DSH’s own model.')
      const { messages, tools, maxTokens, reasoningEffort } = host.requests[0]
      assert.deepEqual(messages.map(textOf), ['Say {{x}}.', 'Task.'])
      assert.deepEqual([tools, maxTokens, reasoningEffort], [[], undefined, undefined])
    })

    test('a complete persona of the parent’s preset does not reach the child', async (t) => {
      const host = await startHost(t, has, { completePersona: true })
      await host.delegate({ prompt: 'Task.', ...NOW })
      assert.deepEqual(host.requests[0].messages.map(textOf), [PERSONA, 'Task.'])
    })

    test('the guidance follows DSH’s own on subagents', async (t) => {
      const host = await startHost(t, has)
      await host.prompt('Hello.')
      assert.match(textOf(host.requests[0].messages[0]), /Use subagents\.\n\n.*subagent_tabbit/s)
    })

    test('a background answer arrives once, under the id that the call returned', async (t) => {
      const host = await startHost(t, has, { answer: 'Four.' })
      const { subagentId } = await host.delegate({ prompt: '2 + 2?' })
      const [notice, ...others] = await host.heard('Four.')
      assert.match(
        notice,
        new RegExp(
          `^Background subagent ${subagentId} \\(Think\\) finished\\.\\n<answer>\\nFour\\.\\n</answer>\\n\\n.*DeepSeek-V4`,
        ),
      )
      assert.deepEqual(others, [])
      assert.deepEqual(said(host.gateway.requests[0]), [PERSONA, '2 + 2?'])
    })

    test('a task that reads like DSH’s own framing is sent whole', async (t) => {
      const host = await startHost(t, has, { answer: 'Four.' })
      await host.delegate({ prompt: 'Your final answer is delivered how?' })
      await host.heard('Four.')
      assert.equal(host.gateway.requests[0].last, 'Your final answer is delivered how?')
    })

    test('each follow-up sent to a running child gets an answer of its own', async (t) => {
      const host = await startHost(t, has, { answer: ['One.', 'Two.', 'Three.'] })
      const release = host.gateway.hold()
      const { subagentId } = await host.delegate({ prompt: 'First?' })
      await host.gateway.request(0)
      await host.delegate({ prompt: 'Second?', subagent_id: subagentId })
      await host.delegate({ prompt: 'Third?', subagent_id: subagentId })
      release()
      for (const answer of ['Three.', 'Two.', 'One.']) assert.equal((await host.heard(answer)).length, 1)
      assert.deepEqual(said(host.gateway.requests[2]), [
        PERSONA,
        'First?',
        'One.',
        'Second?',
        'Two.',
        'Third?',
      ])
    })

    test('an answer cut short is a failure even when a follow-up is waiting', async (t) => {
      const host = await startHost(t, has)
      const first = Promise.withResolvers()
      const replies = [first.promise, { text: 'Whole.' }]
      host.think = ({ sessionId }) => (sessionId === 'parent' ? {} : replies.shift())
      const { subagentId } = await host.delegate({ prompt: 'First?', model: 'deepseek/other' })
      await until(() => replies.length === 1)
      await host.delegate({ prompt: 'Second?', subagent_id: subagentId })
      first.resolve({ text: 'Half', kind: 'max-tokens' })
      assert.doesNotMatch((await host.heard('Whole.'))[0], /Error/)
      assert.match((await host.heard('Half'))[0], /Error: The model hit its token limit/)
    })

    test('a follow-up after a restart keeps the call’s persona and model', async (t) => {
      const host = await startHost(t, has, { answer: ['One.', 'Two.'] })
      host.gateway.models.push('kimi')
      const { subagentId } = await host.delegate({ prompt: 'First?', persona: 'Be brief.', model: 'kimi' })
      await host.heard('One.')
      await host.restart()
      const { text } = await host.delegate({ prompt: 'Second?', subagent_id: subagentId, ...NOW })
      assert.match(text, /^<answer>\nTwo\./)
      assert.deepEqual(said(host.gateway.requests[1]), ['Be brief.', 'First?', 'One.', 'Second?'])
      assert.equal(host.gateway.requests[1].body.model, 'kimi')
    })

    test('a failure reaches the parent with its cause and the partial text', async (t) => {
      const answer = (_, reply) =>
        void reply
          .delta('So far')
          .frame({ error: { message: 'Out of coal' } })
          .finish()
      const host = await startHost(t, has, { answer })
      await assert.rejects(host.delegate({ prompt: 'Task.', ...NOW }), /Out of coal.*So far/s)
      await host.delegate({ prompt: 'Task.' })
      assert.match((await host.heard('Out of coal'))[0], /So far/)

      host.think = async () => ({ text: 'Begun', kind: 'error', failure: { message: 'No credit' } })
      await assert.rejects(
        host.delegate({ prompt: 'Task.', model: 'deepseek/other', ...NOW }),
        /No credit.*Begun/s,
      )
    })

    test('cancelling a foreground call closes the gateway request', async (t) => {
      const host = await startHost(t, has)
      host.gateway.hold()
      const turn = new AbortController()
      const refused = assert.rejects(host.delegate({ prompt: 'Task.', ...NOW }, turn.signal), /cancel/i)
      const request = await host.gateway.request(0)
      turn.abort()
      await Promise.all([request.closed, refused])
    })

    test('a stock tool’s child does not follow the parent to the model that it switched to', async (t) => {
      const host = await startHost(t, has, { answer: 'Four.' })
      host.parent.session.append('request/header', {
        header: { config: { provider: 'deepseek', model: 'second' } },
      })
      await host.startChild('tabbit')
      await host.heard('Background subagent')
      assert.deepEqual(host.gateway.requests.map(said), [[PERSONA, 'Task.']])
      assert.equal(host.gateway.requests[0].body.model, 'DeepSeek-V4.1-Flash')
    })

    test('a draft is written through the parent’s own tools', async (t) => {
      const host = await startHost(t, has, { answer: '```\nhello\n```' })
      const calls = []
      host.ctx.on(
        'tools/result',
        ({ name, agent, parent }) => void calls.push([name, agent.id, Boolean(parent)]),
      )
      await host.delegate({ prompt: 'Greet.', write_to: ['hello.txt'], ...NOW })
      assert.equal(readFileSync(join(host.workspace, 'hello.txt'), 'utf8'), 'hello\n')
      assert.deepEqual(calls.at(-2), ['write', 'parent', !has.toolBatches])
    })

    describe('a job', () => {
      async function startSplit(t, merged) {
        const answer = ({ last }) => (last.includes('Merge') ? merged : 'A part.')
        const host = await startHost(t, has, { answer })
        writeFiles(host.workspace, { 'long.txt': LONG_TEXT })
        return [host, () => host.delegate({ prompt: 'Read.', files: ['long.txt'], split: true })]
      }

      test('that the parent has read is not delivered again', async (t) => {
        const [host, start] = await startSplit(t, `Merged. ${'More. '.repeat(400)}`)
        const read = []
        host.think = async ({ messages }) => {
          const job_id = /background job (\S+)/.exec(messages.map(textOf).join())?.[1]
          if (job_id) read.push(await host.call('job_output', { job_id }))
          return {}
        }
        await start()
        await host.heard('Read its output')
        await host.prompt('Anything else?')
        assert.match(read[0].text, /^<answer>\nMerged\./)
        assert.doesNotMatch(host.transcript().join(), /Merged\./)
      })

      test('that the parent leaves unread is delivered once', async (t) => {
        const [host, start] = await startSplit(t, 'Merged.')
        await start()
        await host.heard('background job')
        await until(() =>
          host.prompt('Anything else?').then(() => host.transcript().join().includes('Merged.')),
        )
        await host.prompt('Anything else?')
        assert.equal((await host.heard('Merged.')).length, 1)
      })
    })

    test('a changed setting applies to the next delegation', async (t) => {
      const host = await startHost(t, has, { config: { agentModel: 'from-row' } })
      await host.delegate({ prompt: 'Task.', ...NOW })
      host.ctx.settings.change({ agentModel: 'from-user' })
      await host.delegate({ prompt: 'Task.', ...NOW })
      const models = host.gateway.requests.map(({ body }) => body.model)
      assert.deepEqual(models, ['from-row', 'from-user'])
    })

    test('a preset gives its persona, and a broken one is refused', async (t) => {
      const presets = {
        critic: { name: 'The Critic', persona: 'Find faults.' },
        cracked: { name: 'Cracked', persona: 'Unused.', broken: 'a row is missing' },
      }
      const host = await startHost(t, has, { presets })
      await host.delegate({ prompt: 'Task.', persona: '@preset:The Critic', ...NOW })
      await assert.rejects(host.delegate({ prompt: 'Task.', persona: '@preset:cracked' }), /a row is missing/)
      assert.deepEqual(host.gateway.requests.map(said), [['Find faults.', 'Task.']])
    })

    test('without a method that isolation needs, nothing is sent and the call says why', async (t) => {
      const host = await startHost(t, has, { without: 'systemPrompt.suppressRuntimeContext' })
      const refusal =
        /This DSH cannot isolate a child: it lacks systemPrompt\.suppressRuntimeContext\..*dsh-tabbit-brain mcp/s
      await assert.rejects(host.delegate({ prompt: 'Task.', ...NOW }), refusal)
      await assert.rejects(host.startChild('tabbit'), refusal)
      assert.deepEqual(host.requests, [])
    })

    test('the provider offers structured output only where it runs the child itself', async (t) => {
      const { ctx } = await startHost(t, has)
      assert.equal(ctx.subagents.getProvider('tabbit').capabilities.outputSchema, !has.activations)
    })
  })
}

for (const [release, has] of releasesWith('registeredPresets')) {
  test(`DSH ${release}: a preset folder that the host no longer knows still gives its persona`, async (t) => {
    const host = await startHost(t, has, { answer: 'Four.' })
    writeFiles(host.home, { '.agent-presets/tabbit-brain/agent.cordis.yml': presetYaml('From a folder.') })
    await host.delegate({ prompt: 'Task.', ...NOW })
    await host.delegate({ prompt: 'Task.' })
    await host.heard('Four.')
    const personas = host.gateway.requests.map(({ system }) => system)
    assert.deepEqual(personas, ['From a folder.', 'From a folder.'])
  })
}

for (const [release, has] of releasesWith('activations')) {
  describe(`DSH ${release}, which composes every child`, () => {
    test('foreground calls past the cap on live children take turns', async (t) => {
      const host = await startHost(t, { ...has, childLimit: 2 }, { answer: ({ last }) => `Echo ${last}` })
      const prompts = ['a', 'b', 'c', 'd', 'e']
      const answers = await Promise.all(prompts.map((prompt) => host.delegate({ prompt, ...NOW })))
      assert.deepEqual(
        answers.map(({ output }) => output[0].text),
        prompts.map((prompt) => `Echo ${prompt}`),
      )
    })

    test('a call that waits for its turn can be cancelled', async (t) => {
      const host = await startHost(t, { ...has, childLimit: 1 })
      const release = host.gateway.hold()
      const first = host.delegate({ prompt: 'Slow.', ...NOW })
      await host.gateway.request(0)
      const turn = new AbortController()
      const second = host.delegate({ prompt: 'Task.', ...NOW }, turn.signal)
      await until(() => host.refusals.length > 0)
      turn.abort()
      await assert.rejects(second, /cancel/i)
      release()
      await first
      assert.equal(host.gateway.requests.length, 1)
    })

    test('a call does not wait for a cap that background children fill', async (t) => {
      const host = await startHost(t, { ...has, childLimit: 1 }, { answer: 'Four.' })
      const release = host.gateway.hold()
      await host.delegate({ prompt: 'Slow.' })
      await assert.rejects(host.delegate({ prompt: 'Task.', ...NOW }), /subagent limit reached/)
      release()
      await host.heard('Four.')
    })

    test('files are found in the folder that the agent has moved to', async (t) => {
      const host = await startHost(t, has)
      writeFiles(host.workspace, { 'a.txt': 'Old place.', 'moved/a.txt': 'New place.' })
      host.movedTo = join(host.workspace, 'moved')
      await host.delegate({ prompt: 'Read.', files: ['a.txt'], ...NOW })
      assert.match(host.gateway.requests[0].last, /New place\./)
    })

    test('the failure of one of DSH’s own subagents names its cause', async (t) => {
      const host = await startHost(t, has)
      const subagent = await mountOnSpawn(host)
      host.think = async () => ({ kind: 'error', failure: { message: 'No credit' } })
      await assert.rejects(subagent(), /No credit/)
    })

    test('a persona for one of DSH’s own subagents is applied or refused, never ignored', async (t) => {
      const host = await startHost(t, has)
      const called = (await mountOnSpawn(host))({ persona: 'Be brief.' })
      if (has.flatActivations) return assert.rejects(called, /This DSH would ignore `persona`/)
      await called
      assert.match(textOf(host.requests[0].messages[0]), /^Be brief\./)
    })
  })
}

test('the user’s limit on delegation depth holds, where DSH has that setting', async (t) => {
  const host = await startHost(t, { ...RELEASES['0.2.3-alpha.3'], depthSetting: 0 })
  await assert.rejects(host.delegate({ prompt: 'Task.', ...NOW }), /exceeds maxDepth 0/)
  assert.deepEqual(host.gateway.requests, [])
})

test('the real DSH reports a job’s reading as the double does', async (t) => {
  const home = await createHome(t, {
    files: { 'long.txt': LONG_TEXT },
    answer: ({ last }) => (last.includes('Merge') ? 'Merged.' : 'A part.'),
    script: [
      call('subagent_tabbit', { description: 'Read', prompt: 'Read.', files: ['long.txt'], split: true }),
      ({ toolResults }) => call('job_output', { job_id: /subagent-\d+/.exec(toolResults[0])[0], wait: true }),
      say('Done.'),
    ],
  })
  await home.runHeadless('Read it.')
  assert.equal(home.parent.requests.at(-1).text.match(/Merged\./g).length, 1)
})
