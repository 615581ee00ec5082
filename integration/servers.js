// Real llama.cpp and Ollama, serving the GGUF file in `TABBIT_TEST_GGUF` as `smol`, each on a free loopback port.
import { join } from 'node:path'
import { closedUrl, defer, temporaryFolder, until, writeFiles } from '../__test__/support/index.js'
import { run, start } from '../scripts/lib/run.js'

/** In tokens. Small, so that it is quick to fill on one thread. */
export const CONTEXT = 1024

const gguf = process.env.TABBIT_TEST_GGUF

/** Without a seed and a temperature, a small model's answer would differ from run to run. */
export const llamaArguments = (url, ...more) => [
  ...['--model', gguf, '--alias', 'smol', '--host', '127.0.0.1', '--port', new URL(url).port],
  ...['--ctx-size', `${CONTEXT}`, '--threads', '1', '--temp', '0', '--seed', '1', ...more],
]

export async function startLlama(t, ...more) {
  const url = await closedUrl()
  await serve(t, 'llama-server', llamaArguments(url, ...more), {}, `${url}/health`)
  return url
}

/** It has a home of its own, so the user's models and settings stay untouched. */
export async function startOllama(t) {
  const [url, home] = [await closedUrl(), temporaryFolder(t)]
  const env = {
    ...process.env,
    HOME: home,
    USERPROFILE: home,
    OLLAMA_HOST: url,
    OLLAMA_MODELS: join(home, 'models'),
    OLLAMA_NO_CLOUD: '1',
  }
  await serve(t, 'ollama', ['serve'], { env }, `${url}/api/version`)
  const parameters = [`num_ctx ${CONTEXT}`, 'num_thread 1', 'num_predict 24', 'temperature 0']
  const lines = [`FROM ${gguf}`, ...parameters.map((parameter) => `PARAMETER ${parameter}`)]
  writeFiles(home, { Modelfile: lines.join('\n') })
  await run('ollama', ['create', 'smol'], { cwd: home, env })
  return url
}

async function serve(t, program, args, options, readyUrl) {
  const { child, exited } = start(program, args, options)
  let failure
  const ended = exited.then(
    ({ stderr }) => (failure = new Error(`${program} ended.\n${stderr.slice(-2000)}`)),
    (error) => (failure = error),
  )
  defer(t, () => {
    child.kill()
    return ended
  })
  await until(async () => {
    if (failure) throw failure
    return (await fetch(readyUrl).catch(() => undefined))?.ok
  }, program)
}
