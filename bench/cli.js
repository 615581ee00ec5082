// The program, beside bare Node and a plain Node client of the same gateway.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { createHome, writeFiles } from '../__test__/support/index.js'
import { run } from '../scripts/lib/run.js'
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

export default async function (t) {
  const files = { 'small.js': source(100_000), 'large.js': source(1_000_000) }
  const { gateway, env, workspace: cwd, ...home } = await createHome(t, { files })
  const program = join(home.path, 'profiles/headless/node_modules/dsh-tabbit-brain/bin/dsh-tabbit-brain.js')
  writeFiles(cwd, { 'client.mjs': CLIENT })
  const node = (args, expected) => () =>
    timed(async () => {
      assert.match(await run(process.execPath, args, { cwd, env }), expected)
      gateway.requests.length = 0
    })

  for (const [args, expected] of [
    [['--version'], /\d/],
    [['gateway', 'status'], /up/],
  ]) {
    const [ours, bare] = await medians(31, [node([program, ...args], expected), node(['--eval', ''], /^$/)])
    row(`\`${args.join(' ')}\``, {
      ours: `${figure(ours)} ms`,
      peer: `${figure(bare)} ms, bare \`node\``,
      result: `+${figure(ours - bare)} ms`,
      target: '+30 ms',
      met: ours - bare <= 30,
    })
  }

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
