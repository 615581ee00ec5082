import assert from 'node:assert/strict'
import { test } from 'node:test'
import {
  closedUrl,
  createHome,
  inBackground,
  inForeground,
  launchableGateway,
  sendMessage,
  stockRow,
  until,
} from './support/index.js'

test('a gateway that is down fails the call at once, naming the URL and the setting', async (t) => {
  const gatewayUrl = await closedUrl()
  const stock = { ...inBackground('Three.'), name: 'stock' }
  const script = [inForeground('One.'), inBackground('Two.'), stock]
  const patch = [{ insert: [stockRow({ toolName: 'stock' })] }]
  const home = await createHome(t, { script, patch, settings: { gatewayUrl } })
  await home.runHeadless()

  const { toolResults } = home.parent.requests.at(-1)
  assert.equal(toolResults.length, 3)
  for (const result of toolResults) {
    assert.ok(result.startsWith('Error: ') && result.includes(gatewayUrl), result)
    assert.match(result, /gatewayAutoStart/)
  }
})

test('two DSH homes launch one gateway, which outlives them and has none of their secrets', async (t) => {
  const gateway = await launchableGateway(t, { delayMs: 500 })
  const options = {
    script: [[inForeground('One.'), inForeground('Two.')]],
    settings: gateway.settings,
    credentials: { TABBIT_API_KEY: 'its-own-key' },
    env: { GITHUB_TOKEN: 'not-its-own', TABBIT_COOKIE: 'its-own-cookie' },
  }
  const homes = await Promise.all([createHome(t, options), createHome(t, options)])
  homes[1].env.DSH_TABBIT_BRAIN_STATE = homes[0].env.DSH_TABBIT_BRAIN_STATE
  await Promise.all(homes.map((home) => home.runHeadless()))

  for (const { parent } of homes)
    assert.deepEqual(parent.requests[1].text.match(/Re: \w+/g), ['Re: One', 'Re: Two'])
  const [{ env }, ...others] = gateway.launches()
  assert.deepEqual(others, [])
  assert.deepEqual([env.TABBIT_API_KEY, env.TABBIT_COOKIE], ['its-own-key', 'its-own-cookie'])
  assert.deepEqual([env.DEEPSEEK_API_KEY, env.GITHUB_TOKEN], [undefined, undefined])
  assert.ok((await fetch(gateway.url)).ok)
})

test('warm-up launches at load, and a follow-up restarts a gateway that has died', async (t) => {
  const gateway = await launchableGateway(t)
  const home = await createHome(t, { settings: { ...gateway.settings, gatewayWarmup: true } })
  const web = await home.startWeb()
  const { pid } = await until(() => gateway.launches()[0])
  const session = await web.createSession()
  home.parent.script.push(inBackground('One.'))
  await session.ask()

  process.kill(pid, 'SIGKILL')
  home.parent.script.push(sendMessage('Two.'))
  await session.prompt()
  await home.parent.heard('Re: Two.')
  assert.equal(gateway.launches().length, 2)
})
