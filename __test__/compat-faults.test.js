// When something breaks, on each DSH release's double: DSH's own agents go on, and the parent pays once.
import assert from 'node:assert/strict'
import { describe, test } from 'node:test'
import { loadAddon } from '../addon.js'
import { RELEASES, releasesWith, startHost } from './doubles/index.js'
import { blocks, message } from './doubles/kit.js'
import { until, writeFiles } from './support/index.js'

const NOW = { run_in_background: false }

const parentRequests = (host) => host.requests.filter(({ sessionId }) => sessionId === 'parent').length
const isChild = (agent) => agent.id !== 'parent'

function fail(text) {
  throw new Error(text)
}

/** A hook that fails the steps of the agents that `isMeant` picks, until the returned function is called. */
const failSteps = (host, isMeant) =>
  host.ctx.on('agent/pre-step', ({ agent }, next) => (isMeant(agent) ? fail('A hook broke') : next()))

/** Gives a child that is waiting for the gateway, and the function that lets the gateway answer. */
async function startBusyChild(host) {
  const release = host.gateway.hold()
  const { subagentId } = await host.delegate({ prompt: 'First?' })
  await host.gateway.request(0)
  return [host.ctx.agents.get(subagentId), release]
}

for (const [release, has] of Object.entries(RELEASES)) {
  describe(`DSH ${release}`, () => {
    test('a message over the limit is reported once, and the child settles', async (t) => {
      const host = await startHost(t, has)
      const { subagentId } = await host.delegate({ prompt: 'First?' })
      await host.quiet()
      host.ctx.settings.change({ inputLimitChars: 2000 })
      await host.sendMessage(subagentId, 'Too long. '.repeat(300))
      await host.quiet()
      assert.equal((await host.heard('Nothing was sent')).length, 1)
      assert.equal(parentRequests(host), 2)
    })

    test('a child whose every step fails is reported once, and settles', async (t) => {
      const host = await startHost(t, has)
      host.ctx.on('agent/created', ({ agent }) => {
        if (isChild(agent)) agent.inject(message({ kind: 'subagent-settled' }, blocks('Context.')))
      })
      failSteps(host, isChild)
      await host.delegate({ prompt: 'Task.' })
      await host.quiet()
      const [report, ...others] = await host.heard('A hook broke')
      assert.match(report, /The child never saw it\. Send it again\./)
      assert.deepEqual([others, parentRequests(host), host.gateway.requests], [[], 1, []])
    })

    test('a child that failed before its first request keeps the call’s model', async (t) => {
      const host = await startHost(t, has)
      host.gateway.models.push('kimi')
      const mend = failSteps(host, isChild)
      const { subagentId } = await host.delegate({ prompt: 'Task.', model: 'kimi' })
      await host.quiet()
      mend()
      await host.delegate({ prompt: 'Again.', subagent_id: subagentId, ...NOW })
      assert.equal(host.gateway.requests[0].body.model, 'kimi')
    })

    test('a report outlasts a failed turn of the parent, and arrives once', async (t) => {
      const host = await startHost(t, has, { answer: 'Four.' })
      const mend = failSteps(host, (agent) => !isChild(agent))
      await host.delegate({ prompt: '2 + 2?' })
      await host.quiet()
      mend()
      await host.prompt('Well?')
      assert.equal((await host.heard('Four.')).length, 1)
    })

    test('a parent whose model fails is not woken again', async (t) => {
      const host = await startHost(t, has)
      host.think = async () => ({ kind: 'error', failure: { message: 'No credit' } })
      await host.delegate({ prompt: 'Task.' })
      await host.quiet()
      assert.equal(parentRequests(host), 1)
    })

    test('DSH’s own agents work while every call into the registry fails', async (t) => {
      const host = await startHost(t, has)
      const { prototype } = loadAddon().Registry
      const methods = Object.getOwnPropertyNames(prototype).filter((name) => name !== 'constructor')
      for (const name of methods) t.mock.method(prototype, name, () => fail('Our fault'))
      await host.startChild('spawn')
      await host.quiet()
      t.mock.restoreAll()
      assert.match(host.transcript().join(), /closing message:From DSH’s own model\./)
      assert.deepEqual(host.parent.session.deriveMessages().at(-1).role, 'assistant')
      assert.match(host.warnings.splice(0).join(), /Our fault/)
    })

    test('a child that cannot be isolated does not exist, and the call points to MCP', async (t) => {
      const host = await startHost(t, has)
      host.ctx.tools.guard = () => fail('Guards have moved')
      const refusal = /cannot isolate a child: Guards have moved\..*dsh-tabbit-brain mcp/s
      await assert.rejects(host.delegate({ prompt: 'Task.', ...NOW }), refusal)
      await assert.rejects(host.delegate({ prompt: 'Task.' }), refusal)
      await host.quiet()
      assert.deepEqual(host.requests, [])
    })

    test('a follow-up fails with the cause when its child cannot be woken', async (t) => {
      const host = await startHost(t, has)
      const [child] = await startBusyChild(host)
      const second = host.delegate({ prompt: 'Second?', subagent_id: child.id, ...NOW })
      await until(() => child.inbox.hasPending)
      child.followup = child.steer = () => fail('The disk is full')
      host.ctx.subagents.interrupt(child.id)
      await assert.rejects(second, /The disk is full\..*The child never saw it\. Send it again\./s)
      await host.quiet()
      assert.match(host.warnings.splice(0).join(), /The disk is full/)
    })

    test('a follow-up that DSH drops from the inbox says to send it again', async (t) => {
      const host = await startHost(t, has)
      const [child, release] = await startBusyChild(host)
      const second = host.delegate({ prompt: 'Second?', subagent_id: child.id, ...NOW })
      await until(() => child.inbox.hasPending)
      child.inbox.clear()
      release()
      await assert.rejects(second, /dropped the message\..*The child never saw it\. Send it again\./s)
      await host.quiet()
      assert.equal(host.gateway.requests.length, 1)
    })

    test('a call that is cancelled while it is being prepared opens no job', async (t) => {
      const host = await startHost(t, has, {
        presets: { critic: { name: 'Critic', persona: 'Find faults.' } },
      })
      writeFiles(host.workspace, { 'long.txt': 'A line of text.\n'.repeat(1500) })
      const [turn, jobs] = [new AbortController(), []]
      host.ctx.jobs.start = (job) => jobs.push(job)
      // The preset is checked last of all.
      host.ctx.agentPresets.resolve = async () => turn.abort()
      const split = { prompt: 'Read.', files: ['long.txt'], split: true, persona: '@preset:critic' }
      await assert.rejects(host.delegate(split, turn.signal), /cancel/i)
      assert.deepEqual([jobs, host.gateway.requests], [[], []])
    })
  })
}

for (const [release, has] of releasesWith('rowSettings')) {
  test(`DSH ${release}: a message that is refused before its step is reported once`, async (t) => {
    const host = await startHost(t, has)
    const { subagentId } = await host.delegate({ prompt: 'First?', model: 'deepseek/other' })
    await host.quiet()
    host.ctx.settings.change({ inputLimitChars: 'plenty' })
    await host.sendMessage(subagentId, 'Second?')
    await host.quiet()
    assert.equal((await host.heard('inputLimitChars')).length, 1)
    assert.deepEqual([parentRequests(host), host.requests.length], [2, 3])
  })
}

for (const [release, has] of releasesWith('messageLog')) {
  test(`DSH ${release} without snapshotEvents: its own subagents work, and ours are refused`, async (t) => {
    const host = await startHost(t, has)
    const hideLog = ({ agent }) => void delete agent.session.snapshotEvents
    host.ctx.on('agent/created', hideLog, { prepend: true })
    hideLog({ agent: host.parent })
    await host.startChild('spawn')
    await host.heard('closing message')
    await assert.rejects(host.delegate({ prompt: 'Task.' }), /lacks session\.snapshotEvents\..*mcp/s)
    assert.notDeepEqual(host.warnings.splice(0), [])
  })
}
