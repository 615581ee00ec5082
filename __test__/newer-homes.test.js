// The program in the homes that newer DSH releases leave, and in the real one of an older release.
import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { createHome, createUser } from './support/index.js'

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
