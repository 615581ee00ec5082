import assert from 'node:assert/strict'
import {
  appendFileSync,
  closeSync,
  cpSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
} from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { after, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { recordedBuild, targetDirectory } from '../scripts/lib/addon.js'
import { installTools } from '../scripts/lib/dsh.js'
import { cache, readJson, root } from '../scripts/lib/project.js'
import { npm, run } from '../scripts/lib/run.js'
import { tarball } from '../scripts/lib/template.js'
import { call, createHome, defer, say, serve, temporaryFolder } from './support/index.js'
import { startRegistry } from './support/registry.js'

const PLATFORM = `${process.platform}-${process.arch}`
const LATEST_PNPM = '12.31.0'

const registry = await startRegistry({ after })
const fromRegistry = `--registry=${registry.url}`

const stockHome = (t, env) => createHome(t, { plugin: false, answer: 'Forty-two.', env })

async function plugin(home, ...args) {
  const { code, stdout, stderr } = await home.startDsh(['plugin', '--profile', 'headless', ...args]).exited
  return { code, output: stdout + stderr }
}

async function add(home, ...args) {
  const { code, output } = await plugin(home, 'add', ...args)
  assert.equal(code, 0, output)
  return output
}

async function assertDelegates(home) {
  home.parent.script.push(
    call('subagent_tabbit', {
      description: 'Multiply',
      prompt: 'Six times seven?',
      run_in_background: false,
    }),
    (request) => say(request.last),
  )
  const { stdout, stderr } = await home.runHeadless()
  assert.match(stdout, /Forty-two\./, stdout + stderr)
  assert.match(home.gateway.requests[0].last, /Six times seven\?/)
}

/** A git repository of the working tree as it is now. Gives its URL and commit. */
async function commitWorkingTree(t) {
  const cwd = temporaryFolder(t)
  const listed = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: root,
  })
  for (const file of listed.split('\0').filter((file) => file && existsSync(join(root, file)))) {
    cpSync(join(root, file), join(cwd, file))
  }
  const identity = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
    '-c',
    'commit.gpgsign=false',
  ]
  const git = (...args) => run('git', [...identity, ...args], { cwd })
  await git('init')
  await git('add', '--all')
  await git('commit', '--no-verify', '--message=Snapshot')
  return { url: `git+${pathToFileURL(cwd)}`, commit: (await git('rev-parse', 'HEAD')).trim() }
}

test('installs by name from a registry, and brings no copy of DSH', async (t) => {
  const home = await stockHome(t)
  await add(home, 'dsh-tabbit-brain', fromRegistry)
  assert.deepEqual(readdirSync(join(home.packagePath(), '../@deepseek-ai')), ['cosmokit', 'schemastery'])
  await assertDelegates(home)
})

test('installs from the tarball with pnpm 10', async (t) => {
  const home = await stockHome(t)
  assert.match(await add(home, tarball, fromRegistry), /using pnpm v10\./)
  await assertDelegates(home)
})

test('installs from the tarball with the latest pnpm', async (t) => {
  const folder = join(cache, 'latest-pnpm')
  await installTools(folder, [`@pnpm/exe.${PLATFORM}@${LATEST_PNPM}`])
  const home = await stockHome(t)
  home.env.PATH = join(folder, `node_modules/@pnpm/exe.${PLATFORM}`) + delimiter + home.env.PATH
  assert.ok((await add(home, tarball, fromRegistry)).includes(`using pnpm v${LATEST_PNPM}`))
  await assertDelegates(home)
})

test('installs as a link to a built checkout', async (t) => {
  const home = await stockHome(t)
  await add(home, `link:${root}`, fromRegistry)
  await assertDelegates(home)
})

test('installs from git after one approval, building from source', async (t) => {
  const { url, commit } = await commitWorkingTree(t)
  // The real home folder and target folder spare the build its downloads and its dependencies.
  const home = await stockHome(t, {
    HOME: homedir(),
    USERPROFILE: homedir(),
    CARGO_TARGET_DIR: await targetDirectory(),
  })
  const refused = await plugin(home, 'add', url)
  assert.notEqual(refused.code, 0)
  assert.match(refused.output, /allowBuilds/)

  const approval = `allowBuilds:\n  'dsh-tabbit-brain@${url}#${commit}': true\n`
  appendFileSync(join(home.path, 'profiles/headless/pnpm-workspace.yaml'), approval)
  await add(home, url)
  Object.assign(home.env, { HOME: home.user, USERPROFILE: home.user })
  await assertDelegates(home)
})

test('removing the plugin leaves DSH as it was', async (t) => {
  const home = await stockHome(t)
  const observe = async () => {
    assert.equal((await home.runHeadless()).code, 0)
    const { system, body } = home.parent.requests.at(-1)
    const { stdout: rows } = await home.startDsh(['--profile', 'headless', '--dump-config']).exited
    return {
      system,
      tools: body.tools,
      rows,
      settings: readFileSync(join(home.path, 'settings.yaml'), 'utf8'),
    }
  }
  const before = await observe()
  await add(home, tarball, fromRegistry)
  await assertDelegates(home)
  assert.equal((await plugin(home, 'remove', 'dsh-tabbit-brain')).code, 0)
  assert.deepEqual(await observe(), before)
  assert.ok(!existsSync(home.packagePath()))
})

for (const [state, damage, cause] of [
  ['missing', (file) => rmSync(file), /\.node is missing/],
  ['truncated', (file) => truncateSync(file, 100_000), /\.node is corrupt/],
]) {
  const addonOf = (home, profile) => join(home.packagePath(profile), 'npm', PLATFORM, 'dsh-tabbit-brain.node')
  const assertOneMessage = ({ stdout, stderr }) => {
    const messages = (stdout + stderr).split('\n').filter((line) => cause.test(line))
    assert.equal(messages.length, 1, stdout + stderr)
    assert.match(messages[0], /add it again/)
  }

  test(`with a ${state} addon, headless DSH works and one message gives the cause and the fix`, async (t) => {
    const home = await createHome(t, { script: [say('Still here.')] })
    damage(addonOf(home, 'headless'))
    const result = await home.runHeadless()
    assert.equal(result.code, 0, result.stderr)
    assert.match(result.stdout, /Still here\./)
    assertOneMessage(result)
  })

  test(`with a ${state} addon, web DSH works and one message gives the cause and the fix`, async (t) => {
    const home = await createHome(t, { script: [say('Still here.')] })
    damage(addonOf(home, 'web'))
    const web = await home.startWeb()
    const session = await web.createSession()
    await session.ask()
    assert.match(JSON.stringify(await session.history()), /Still here\./)
    assertOneMessage(await web.stop())
  })
}

test('the package publishes cleanly, with a small addon and no install script', async (t) => {
  const empty = await serve(t, (_, response) => response.writeHead(404).end())
  const token = `--${empty.url.replace('http:', '')}/:_authToken=unused`
  const args = ['publish', '--dry-run', '--json', '--ignore-scripts', `--registry=${empty.url}`, token]
  const log = join(temporaryFolder(t), 'log')
  const stderr = openSync(log, 'w')
  defer(t, () => closeSync(stderr))
  const report = JSON.parse(await npm(args, { cwd: root, stdio: ['ignore', 'pipe', stderr] }))
  assert.doesNotMatch(readFileSync(log, 'utf8'), /npm (warn|error)/)

  const { files } = report['dsh-tabbit-brain'] ?? report
  const sizes = new Map(files.map(({ path, size }) => [path, size]))
  const { size, profile } = recordedBuild(PLATFORM)
  assert.equal(sizes.get(`npm/${PLATFORM}/dsh-tabbit-brain.node`), size)
  assert.ok(profile === 'debug' || size < 10_000_000, `the addon has ${size} bytes`)
  assert.deepEqual(
    [...sizes.keys()].filter((path) => /^(__test__|bench|examples|scripts|src)\//.test(path)),
    [],
  )
  assert.deepEqual(
    Object.keys(readJson(join(root, 'package.json')).scripts).filter((name) => name.endsWith('install')),
    [],
  )
})
