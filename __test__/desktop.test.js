// DSH Desktop: Electron that runs as Node under the application's name, for a user who has no Node.
import assert from 'node:assert/strict'
import { copyFileSync, globSync, readFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { root } from '../scripts/lib/project.js'
import { run } from '../scripts/lib/run.js'
import { launchableGateway, temporaryFolder, until } from './support/index.js'

test('a gateway is launched and logged with no Node on the PATH, and is not told to run as Node', async (t) => {
  const folder = temporaryFolder(t)
  const application = join(folder, `DeepSeek Harness${extname(process.execPath)}`)
  copyFileSync(process.execPath, application)
  const gateway = await launchableGateway(t)
  const settings = {
    ...gateway.settings,
    gatewayStartCommand: `echo Starting.\n${gateway.settings.gatewayStartCommand}`,
  }
  const program = `
    const { ensureGateway } = await import(${JSON.stringify(pathToFileURL(join(root, 'index.js')))})
    console.log(JSON.stringify(await ensureGateway(${JSON.stringify(settings)})))`
  const state = join(folder, 'state')
  const { SystemRoot } = process.env
  const PATH = SystemRoot ? join(SystemRoot, 'System32') : folder
  const env = { ELECTRON_RUN_AS_NODE: '1', PATH, SystemRoot, DSH_TABBIT_BRAIN_STATE: state }

  const launch = JSON.parse(await run(application, ['--input-type=module', '--eval', program], { env }))
  assert.equal(launch.action, 'started', launch.message)
  const [{ pid, env: inherited }] = gateway.launches()
  assert.deepEqual([inherited.ELECTRON_RUN_AS_NODE, inherited.PATH], [undefined, PATH])
  const logs = () => globSync(join(state, '**/*.log')).map((file) => readFileSync(file, 'utf8'))
  await until(() => logs().join().includes('Starting.'), 'the launch log')

  // Windows cannot delete the application until the log's keeper has ended too.
  process.kill(pid)
  await until(
    () =>
      rm(application).then(
        () => true,
        () => false,
      ),
    'the keeper to end',
  )
})
