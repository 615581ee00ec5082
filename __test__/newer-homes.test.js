// The program in the homes that newer DSH releases leave, and in the real one of an older release.
import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { createHome, createUser, startGateway } from './support/index.js'

/** A profile that DSH 0.1.7 or newer has started, in a home that never had a settings.yaml. */
const started = (name, bundle) => ({
  [`.dsh/profiles/${name}/package.json`]: { dsh: { profile: { bundles: [bundle, 'dsh-tabbit-brain'] } } },
  [`.dsh/profiles/${name}/cordis.yml`]: [],
  [`.dsh/profiles/${name}/node_modules/dsh-tabbit-brain/package.json`]: {},
})

test('setup writes to the profile in a fresh home of newer DSH', async (t) => {
  const user = createUser(t, started('desktop', '@deepseek-ai/dsh-web-app'))
  await user.run(['setup', '--model', 'm'])
  assert.match(user.read('.dsh/profiles/desktop/cordis.patch.yml'), /agentModel: m\n/)
  assert.ok(!existsSync(join(user.folder, '.dsh/settings.yaml')))
})

test('setup writes settings.yaml in a home that the real, older DSH has started', async (t) => {
  const home = await createHome(t)
  const file = join(home.path, 'settings.yaml')
  await home.runHeadless()
  rmSync(file)
  const env = { DSH_HOME: home.path }
  await createUser(t).run(['setup', '--profile', 'headless', '--model', 'm'], { env })
  assert.match(readFileSync(file, 'utf8'), /agentModel: m\n/)
})

test('doctor says when the newest DSH would not send the key that it tested', async (t) => {
  const gateway = await startGateway(t)
  const stored = { '.dsh/.credentials.yaml': { version: 1, refs: { TABBIT_API_KEY: 'stored' } } }
  async function doubt(profile, TABBIT_API_KEY) {
    const user = createUser(t, { ...profile, ...stored })
    const { checks } = await user.json(['doctor', '--url', gateway.url], { env: { TABBIT_API_KEY } })
    return checks.find(({ name }) => name === 'credentials')?.detail ?? 'None.'
  }
  const web = started('web', '@deepseek-ai/dsh-web-app')
  const headless = started('headless', '@deepseek-ai/dsh-headless')
  assert.match(await doubt(web, 'exported'), /sends the stored/)
  assert.match(await doubt(headless, undefined), /reads no stored key/)
  for (const [profile, exported] of [
    [web, undefined],
    [web, 'stored'],
    [headless, 'exported'],
    [{}, 'exported'],
  ])
    assert.equal(await doubt(profile, exported), 'None.')
})
