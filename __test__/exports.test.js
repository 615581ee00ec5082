// The package as a plain Node project uses it, with no DSH.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { npm, run } from '../scripts/lib/run.js'
import { closedUrl, launchableGateway, serve, temporaryFolder, writeFiles } from './support/index.js'
import { startRegistry } from './support/registry.js'

test('in a plain Node project', async (t) => {
  const cwd = temporaryFolder(t)
  writeFiles(cwd, { 'package.json': { private: true, type: 'module' } })
  const { url: registry } = await startRegistry(t)
  await npm(['install', `--registry=${registry}`, '--cache=.npm', '--no-audit', 'dsh-tabbit-brain'], { cwd })

  /** Evaluates `expression` in a fresh process, which must then exit by itself. */
  async function evaluate(expression) {
    const program = `import * as brain from 'dsh-tabbit-brain'; console.log(JSON.stringify(${expression}))`
    const env = { ...process.env, DSH_TABBIT_BRAIN_STATE: join(cwd, 'state') }
    return JSON.parse(await run(process.execPath, ['--input-type=module', '--eval', program], { cwd, env }))
  }

  await t.test('the exports are named, and exactly these', async () => {
    const names = ['Config', 'apply', 'ask', 'ensureGateway', 'inject', 'name', 'pingGateway']
    assert.deepEqual(await evaluate('Object.keys(brain)'), names)
    assert.equal(await evaluate('brain.Config({}).inputLimitChars'), 19_000)
  })

  await t.test('pingGateway takes any response as alive, and sends no key', async (t) => {
    const seen = []
    const locked = await serve(t, ({ url, headers }, response) => {
      seen.push([url, headers.authorization])
      response.writeHead(401).end()
    })
    const silent = await serve(t, () => {})
    const pings = [`'${locked.url}'`, `'${silent.url}', 50`, `'${await closedUrl()}'`, `'not a url'`]
    const results = await evaluate(`[${pings.map((args) => `await brain.pingGateway(${args})`)}]`)
    assert.deepEqual(results, [true, false, false, false])
    assert.deepEqual(seen, [['/healthz', undefined]])
  })

  await t.test('ensureGateway starts, remembers and finds a gateway', async (t) => {
    const ensure = `await brain.ensureGateway(${JSON.stringify((await launchableGateway(t)).settings)})`
    assert.deepEqual(await evaluate(`[${ensure}, ${ensure}]`), [
      { ok: true, action: 'started' },
      { ok: true, action: 'cached' },
    ])
    assert.deepEqual(await evaluate(ensure), { ok: true, action: 'already-running' })
  })

  await t.test('ensureGateway resolves with the reason when it cannot', async () => {
    const url = await closedUrl()
    const down = await evaluate(`await brain.ensureGateway({ gatewayUrl: '${url}', agentModel: undefined })`)
    assert.ok(!down.ok && down.message.includes(url), down.message)
    const wrong = await evaluate(
      `await brain.ensureGateway({ gatewayUrl: '${url}', gatewayStartTimeoutMs: -1 })`,
    )
    assert.match(wrong.message, /gatewayStartTimeoutMs must be/)
  })
})
