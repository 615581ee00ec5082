// What the tool does through the host's other services, on each DSH release's double.
import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { RELEASES, releasesWith, startHost } from './doubles/index.js'
import { textOf } from './doubles/kit.js'
import { programRoot } from './doubles/tools.js'
import { commitAll, writeFiles } from './support/index.js'

const NOW = { run_in_background: false }
const fenced = (text) => `\`\`\`\n${text}\n\`\`\``
const read = (host, file) => readFileSync(join(host.workspace, file), 'utf8')

for (const [release, has] of Object.entries(RELEASES)) {
  describe(`DSH ${release}`, () => {
    test('a command’s output and exit code reach the child', async (t) => {
      const host = await startHost(t, has)
      await host.delegate({ prompt: 'Why?', commands: ['echo broken; exit 3'], ...NOW })
      assert.match(host.gateway.requests[0].last, /\nbroken\n.*exit code 3/s)
    })

    test('a draft in the background is repaired until its check passes, and reported', async (t) => {
      const host = await startHost(t, has, { answer: [fenced('exports.n = (1'), fenced('exports.n = 2')] })
      commitAll(host.workspace)
      await host.delegate({ prompt: 'Write.', write_to: ['n.cjs'], checks: ['node --check n.cjs'] })
      await host.heard('Landed')
      assert.match(host.gateway.requests[1].last, /SyntaxError/)
      assert.equal(read(host, 'n.cjs'), 'exports.n = 2\n')
    })

    test('a draft carries out the conversation of a child that DSH has stored', async (t) => {
      const host = await startHost(t, has, { answer: ['Say hello.', fenced('hello')] })
      const { subagentId } = await host.delegate({ prompt: 'What to say?', persona: 'Be brief.' })
      await host.quiet()
      await host.delegate({ prompt: 'Apply it.', subagent_id: subagentId, write_to: ['a.txt'], ...NOW })
      assert.match(host.gateway.requests[1].text, /^Be brief\..*What to say\?.*Say hello\..*Apply it\./s)
      assert.equal(read(host, 'a.txt'), 'hello\n')
    })

    test('a skill is attached, and the plugin’s own is offered', async (t) => {
      const host = await startHost(t, has)
      host.ctx.skills.register({ name: 'house-style', content: 'Use short words.' })
      await host.delegate({ prompt: 'Task.', files: ['skill:house-style'], ...NOW })
      assert.match(host.gateway.requests[0].last, /Use short words\./)
      assert.match((await host.ctx.skills.get('tabbit-brain')).content, /write_to/)
    })

    test('/tabbit answers', async (t) => {
      const host = await startHost(t, has)
      const { handler } = await host.ctx.commands.get('tabbit')
      const { kind, text } = await handler({ rawInput: '', agent: host.parent, signal: AbortSignal.any([]) })
      assert.equal(kind, 'success')
      assert.ok(text.includes(host.gateway.url), text)
    })

    test('the key is the one that DSH resolves, or the environment’s where it has no store', async (t) => {
      process.env.KEY_OF_THIS_TEST = 'exported'
      t.after(() => delete process.env.KEY_OF_THIS_TEST)
      const sent = []
      for (const credentials of [{ KEY_OF_THIS_TEST: 'stored' }, undefined]) {
        const host = await startHost(t, has, {
          config: { gatewayApiKeyEnv: 'KEY_OF_THIS_TEST' },
          credentials,
        })
        await host.delegate({ prompt: 'Task.', ...NOW })
        sent.push(host.gateway.requests[0].headers.authorization)
      }
      assert.deepEqual(sent, ['Bearer stored', 'Bearer exported'])
    })

    test('a child on one of DSH’s models goes on with it after a restart', async (t) => {
      const host = await startHost(t, has)
      const { subagentId } = await host.delegate({ prompt: 'First?', model: 'deepseek/other' })
      await host.quiet()
      await host.restart()
      await host.delegate({ prompt: 'Second?', subagent_id: subagentId, ...NOW })
      const { provider, model, tools, messages } = host.requests.findLast(
        (one) => one.sessionId === subagentId,
      )
      assert.deepEqual(
        [provider, model, tools, textOf(messages.at(-1))],
        ['deepseek', 'other', [], 'Second?'],
      )
    })

    test('once the plugin is removed, such a child gets none of the parent’s tools', async (t) => {
      const host = await startHost(t, has)
      const { subagentId } = await host.delegate({ prompt: 'First?', model: 'deepseek/other' })
      await host.quiet()
      await host.restart({ withoutPlugin: true })
      await host.sendMessage(subagentId, 'Second?')
      await host.quiet()
      const offered = host.requests
        .filter((one) => one.sessionId === subagentId)
        .flatMap(({ tools }) => tools)
      assert.ok(!offered.includes('write'), offered.join())
    })
  })
}

for (const [release, has] of releasesWith('toolRoots')) {
  describe(`DSH ${release}, where agents call tools only from programs`, () => {
    /** Gives the host, and the tool as a program would call it. */
    async function startWithPrograms(t) {
      const host = await startHost(t, has)
      const tool = host.ctx.tools.get('subagent_tabbit')
      host.ctx.tools.setRoot(programRoot)
      const call = { callId: 'call', agent: host.parent, signal: AbortSignal.any([]) }
      return [host, (args) => tool.execute({ description: 'Think', ...NOW, ...args }, call)]
    }

    test('the main agent still has the guidance, and a child has no program tool', async (t) => {
      const [host, delegate] = await startWithPrograms(t)
      await host.prompt('Hello.')
      await delegate({ prompt: 'Task.', model: 'deepseek/other' })
      const [parent, child] = host.requests
      assert.match(textOf(parent.messages[0]), /subagent_tabbit/)
      assert.deepEqual([parent.tools, child.tools], [['run_code'], []])
    })

    test('a draft or a command is refused before the gateway is asked', async (t) => {
      const [host, delegate] = await startWithPrograms(t)
      writeFiles(host.workspace, { 'a.txt': 'Text.' })
      await assert.rejects(delegate({ prompt: 'Write.', write_to: ['b.txt'] }), /`?write`? tool/)
      await assert.rejects(delegate({ prompt: 'Why?', commands: ['echo'] }), /no bash or pwsh tool/)
      assert.deepEqual([host.gateway.requests, existsSync(join(host.workspace, 'b.txt'))], [[], false])
    })
  })
}
