// The program, beside bare Node and a plain Node client of the same gateway.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { join } from 'node:path'
import { createHome, writeFiles } from '../__test__/support/index.js'
import { run, start } from '../scripts/lib/run.js'
import { compare, figure, growth, medians, row, timed } from './support/report.js'
import { source, stream } from './support/stage.js'

/** The least that streams an answer or lists models with `fetch`. */
const CLIENT = `
  const [url, task] = process.argv.slice(2)
  if (!task) console.log((await (await fetch(url + '/v1/models')).json()).data.map(({ id }) => id).join('\\n'))
  else {
    const body = JSON.stringify({ model: 'm', stream: true, messages: [{ role: 'user', content: task }] })
    const response = await fetch(url + '/v1/chat/completions', { method: 'POST', body })
    let rest = ''
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const frames = (rest + text).split('\\n\\n')
      rest = frames.pop()
      const deltas = frames.filter((frame) => frame !== 'data: [DONE]').map((frame) => JSON.parse(frame.slice(6)))
      process.stdout.write(deltas.map(({ choices }) => choices[0].delta.content ?? '').join(''))
    }
  }
`

const INITIALIZE = {
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
}

export default async function (t) {
  const files = { 'small.js': source(100_000), 'large.js': source(1_000_000) }
  const { gateway, env, workspace: cwd, ...home } = await createHome(t, { files })
  const program = join(home.path, 'profiles/headless/node_modules/dsh-tabbit-brain/bin/dsh-tabbit-brain.js')
  writeFiles(cwd, { 'client.mjs': CLIENT, 'bare.cjs': "require('node:fs').writeSync(1, 'up')" })
  const node = (args, expected) => () =>
    timed(async () => {
      assert.match(await run(process.execPath, args, { cwd, env }), expected)
      gateway.requests.length = 0
    })

  /** The time to the first output, for a process that is sent `initialize` as it starts. */
  const greeting = (args, expected) => async () => {
    const began = performance.now()
    const { child, exited } = start(process.execPath, args, { cwd, env, stdio: 'pipe' })
    child.stdin.write(`${JSON.stringify(INITIALIZE)}\n`)
    const [reply] = await once(child.stdout, 'data')
    const ms = performance.now() - began
    assert.match(reply, expected)
    child.stdin.end()
    await exited
    return ms
  }
  const overBareNode = (measure, [ours, bare], atMost) =>
    row(measure, {
      ours: `${figure(ours)} ms`,
      peer: `${figure(bare)} ms, bare \`node\``,
      result: `+${figure(ours - bare)} ms`,
      target: `+${atMost} ms`,
      met: ours - bare <= atMost,
    })

  for (const [args, expected] of [
    [['--version'], /\d/],
    [['gateway', 'status'], /up/],
  ]) {
    const times = await medians(31, [node([program, ...args], expected), node(['--eval', ''], /^$/)])
    overBareNode(`\`${args.join(' ')}\``, times, 30)
  }
  const greetings = [greeting([program, 'mcp'], /serverInfo/), greeting(['bare.cjs'], /up/)]
  overBareNode('`mcp`, to its answer to `initialize`', await medians(31, greetings), 15)

  const peer = 'a `fetch` script'
  const race = (ours, theirs, expected) =>
    medians(21, [node([program, ...ours], expected), node(['client.mjs', gateway.url, ...theirs], expected)])
  compare('`models`', await race(['models'], [], /DeepSeek/), { peer })
  compare('`doctor`', await race(['doctor'], [], /DeepSeek/), { peer: `${peer} that only lists models` })
  for (const count of [1, 8000, 80_000]) {
    gateway.answer = stream(Array.from({ length: count }, () => 'word '))
    compare(`\`ask\`, ${figure(count)}-delta answer`, await race(['ask', 'Think.'], ['Think.'], /^word/), {
      peer,
    })
  }

  gateway.answer = stream(['One finding.'])
  const splitting = (file) => node([program, 'ask', 'Review.', '--split', '--file', file], /One finding/)
  growth('`ask --split`, 1,000,000 characters', await medians(9, ['small.js', 'large.js'].map(splitting)))
}
