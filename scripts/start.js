// npm start -- "task" [--gateway URL] [--model NAME] [--debug]
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { delegate } from './lib/delegate.js'
import { closedUrl } from './lib/loopback.js'
import { cache, root } from './lib/project.js'
import { main, run } from './lib/run.js'
import { setUp } from './lib/template.js'

const SAMPLE_TASK = 'In two sentences, why do programmers write tests?'

await main(async () => {
  const { values, positionals } = parseArgs({
    options: { gateway: { type: 'string' }, model: { type: 'string' }, debug: { type: 'boolean' } },
    allowPositionals: true,
  })
  const { gateway: url, model } = values
  if (model && !url) throw new Error('--model needs --gateway URL: the local gateway has only one model.')
  const task = positionals.join(' ').trim() || SAMPLE_TASK

  await setUp(values)
  const gateway = url ? { url, model } : await localGateway()
  console.error(`\nAsking ${gateway.model ?? 'the default model'}: ${task}\n`)

  const interrupt = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupt.abort())
  const { code } = await delegate(task, gateway, { stdio: 'inherit', signal: interrupt.signal })
  process.exitCode = interrupt.signal.aborted ? 130 : (code ?? 1)
})

/** Builds examples/local-model and downloads its weights, both with progress, before anything waits for it. */
async function localGateway() {
  const target = join(cache, 'local-model')
  const program = join(target, 'release/local-model')
  const weights = ['--cache', join(cache, 'models')]
  /** @type {import('./lib/run.js').Options} */
  const options = { cwd: join(root, 'examples/local-model'), stdio: ['ignore', 2, 2] }
  await run('cargo', ['build', '--release', '--locked', '--target-dir', target], options)
  await run(program, ['download', ...weights], options)
  const url = await closedUrl()
  const command = [program, 'serve', '--port', new URL(url).port, ...weights]
  return { url, model: 'SmolLM2-135M-Instruct', command }
}
