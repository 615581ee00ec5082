// The plugin with default settings, against real servers. Run it with `npm run integration`.
// A small model's words are not judged, only what reached it and what the plugin reports.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { closedUrl, createHome, createUser, defer, inForeground, say } from '../__test__/support/index.js'
import { CONTEXT, llamaArguments, startLlama, startOllama } from './servers.js'

const LIMIT = (CONTEXT * 3 * 3) / 4
const SHORT = 'What is the capital of France? Answer in one word.'
const prose = (lines) => 'The ferry left the harbour and the gulls followed it.\n'.repeat(lines)

/** A small model may ramble until its token limit. Any other failure is ours. */
function assertAnswered(result) {
  assert.ok(result.ok || /token limit/.test(result.error.message), JSON.stringify(result))
}

const servers = { Ollama: startOllama, 'llama.cpp': (t) => startLlama(t, '--predict', '24') }

for (const [name, startServer] of Object.entries(servers)) {
  test(name, async (t) => {
    const url = await startServer(t)
    const user = createUser(t, {
      'work/long.txt': prose(330),
      'work/zh.txt': '渡轮离开港口，海鸥跟着它。\n'.repeat(100),
    })
    const ask = (...args) => user.json(['ask', '--url', url, ...args])

    await t.test(
      'a task that the context cannot hold is refused unsent, also before the model is loaded',
      async () => {
        const { error } = await ask('Summarize.', '--file', 'long.txt')
        assert.match(error.message, new RegExp(`Nothing was sent.*limit is ${LIMIT.toLocaleString('en')}`))
      },
    )

    await t.test('so is Chinese that would fit if it were English', async () => {
      assert.match((await ask('Summarize.', '--file', 'zh.txt')).error.message, /Nothing was sent/)
    })

    await t.test('with the limit set too high, a cut or a refusal is a failure', async () => {
      const { error } = await ask('Summarize.', '--file', 'long.txt', '--set', 'inputLimitChars=19000')
      assert.equal(error.code, 'TABBIT_REFUSED')
      assert.match(error.help, /larger context/)
    })

    await t.test('a task near the limit raises no alarm, nor does it from the prompt cache', async () => {
      for (let round = 0; round < 2; round++) assertAnswered(await ask(`${prose(30)}${SHORT}`))
    })

    await t.test('doctor names the server, its model and its limit', async () => {
      const { code, stdout } = await user.run(['doctor', '--url', url])
      assert.equal(code, 0, stdout)
      for (const fact of [name, 'smol', LIMIT.toLocaleString('en')]) assert.ok(stdout.includes(fact), stdout)
    })

    await t.test('an answer that the token limit cuts is continued', async () => {
      const { receipt, error } = await ask('--model', 'smol', 'Describe Paris in three sentences.')
      assert.match(receipt?.notes.join() ?? error.message, /continu/)
    })

    await t.test('DSH delegates with nothing set but the address', async (t) => {
      const script = [inForeground(SHORT), say('Done.')]
      const home = await createHome(t, { script, settings: { gatewayUrl: url } })
      await home.runHeadless()
      assert.match(home.parent.requests.at(-1).toolResults[0], /\[tabbit: smol|token limit/)
    })
  })
}

test('Ollama lacks the model, and a fallback answers', async (t) => {
  const url = await startOllama(t)
  const files = {
    '.dsh/settings.yaml': { 'tabbit-brain': { agentModel: 'absent', fallbackModels: ['smol'] } },
  }
  const result = await createUser(t, files).json(['ask', '--url', url, SHORT])
  assertAnswered(result)
  assert.match(JSON.stringify(result), /absent \(unavailable\)/)
})

test('llama.cpp’s slots share a context, and requests that overflow it together still get answers', async (t) => {
  const gatewayUrl = await startLlama(t, '--predict', '8')
  const tasks = ['One', 'Two', 'Three', 'Four'].map((word) => inForeground(`${word}. ${prose(30)}${SHORT}`))
  const home = await createHome(t, {
    script: [tasks, say('Done.')],
    settings: { gatewayUrl, diagnostics: true },
  })
  await home.runHeadless()
  for (const result of home.parent.requests.at(-1).toolResults)
    assert.match(result, /\[tabbit: smol|token limit/)
  assert.match(readFileSync(join(home.path, 'tabbit-brain/trace.log'), 'utf8'), /sending again/)
})

test('llama.cpp is launched on demand, and its context counts from the first request', async (t) => {
  const url = await closedUrl()
  const command = ['llama-server', ...llamaArguments(url).map((word) => `"${word}"`)].join(' ')
  const user = createUser(t, { 'work/long.txt': prose(100) })
  defer(t, () => user.run(['gateway', 'stop', '--url', url]))
  const args = ['ask', 'Summarize.', '--file', 'long.txt', '--url', url, '--start-command', command]
  assert.match((await user.json(args)).error.message, new RegExp(`limit is ${LIMIT.toLocaleString('en')}`))
})
