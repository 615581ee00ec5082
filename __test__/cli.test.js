import assert from 'node:assert/strict'
import { cpSync, existsSync, lstatSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { readJson, root } from '../scripts/lib/project.js'
import { closedUrl, createUser, defer, serve, startGateway, temporaryFolder, until } from './support/index.js'

const SETTINGS = '.dsh/settings.yaml'
const unix = process.platform !== 'win32'

const section = (settings) => ({ [SETTINGS]: { 'tabbit-brain': settings } })
const row = (config) => [{ id: 'tabbit-brain', config }]
const check = (report, name) => report.checks.find((check) => check.name === name)

const profile = (name, bundles = ['dsh-tabbit-brain']) => ({
  [`.dsh/profiles/${name}/package.json`]: { dsh: { profile: { bundles } } },
  [`.dsh/profiles/${name}/node_modules/dsh-tabbit-brain/package.json`]: {},
})

/** A user whose settings name a scripted gateway. */
async function connected(t, { answer, settings, files } = {}) {
  const gateway = await startGateway(t, answer)
  return { gateway, user: createUser(t, { ...section({ gatewayUrl: gateway.url, ...settings }), ...files }) }
}

describe('the program', () => {
  test('gives its version and help, and exits with 2 on wrong usage', async (t) => {
    const { user } = await connected(t)
    const { version } = readJson(join(root, 'package.json'))
    assert.deepEqual(await user.run(['--version']), {
      code: 0,
      stdout: `dsh-tabbit-brain ${version}\n`,
      stderr: '',
    })
    assert.match((await user.run(['--help'])).stdout, /setup.*doctor.*ask.*models.*gateway/s)
    const wrong = [[], ['docter'], ['ask', ' '], ['models', '--url', 'ftp://x'], ['models', '--set', 'x']]
    for (const args of [...wrong, ['models', '--profile', 'none'], ['models', '--patch', 'none.yml']]) {
      const { code, stdout, stderr } = await user.run(args)
      assert.deepEqual([code, stdout, stderr.includes('\x1b')], [2, '', false], args.join(' '))
    }
    assert.equal((await user.json(['docter'])).error.code, 'TABBIT_USAGE')
  })

  test('reports an addon that cannot load, as text and as JSON', async (t) => {
    const copy = temporaryFolder(t)
    for (const entry of ['bin', 'addon.js', 'package.json'])
      cpSync(join(root, entry), join(copy, entry), { recursive: true })
    const user = createUser(t, {}, join(copy, 'bin/dsh-tabbit-brain.js'))
    const { code, stderr } = await user.run(['doctor'])
    assert.equal(code, 1)
    assert.match(stderr, /^dsh-tabbit-brain cannot load its native addon: .*npm run build.*\n$/)
    const report = await user.json(['doctor'])
    assert.deepEqual(
      [report.code, report.checks],
      [1, [{ name: 'addon', verdict: 'fail', detail: stderr.trim() }]],
    )
  })
})

describe('settings', () => {
  test('come from the profile, the home, an overlay, settings.yaml and flags, in rising order', async (t) => {
    const { user, gateway } = await connected(t, { files: { ...profile('web'), ...profile('headless') } })
    gateway.models = []
    const model = async (...args) => (await user.json(['ask', 'Go.', ...args])).receipt.asked
    user.write({ '.dsh/profiles/web/cordis.patch.yml': row({ agentModel: 'web' }) })
    assert.equal(await model(), 'web')
    assert.equal(await model('--profile', 'headless'), 'DeepSeek-V4.1-Flash')
    user.write({
      '.dsh/cordis.patch.yml': row({ agentModel: 'home' }),
      'work/o.yml': row({ agentModel: 'overlay' }),
    })
    assert.equal(await model(), 'home')
    assert.equal(await model('--patch', 'o.yml'), 'overlay')
    user.write(section({ gatewayUrl: gateway.url, agentModel: 'user' }))
    assert.equal(await model('--patch', 'o.yml'), 'user')
    assert.equal(await model('--model', 'flag'), 'flag')
  })

  test('are read past a BOM, CRLF, code and an empty section', async (t) => {
    const { user, gateway } = await connected(t)
    const patch = (code) =>
      `\ufeff- id: x\r\n  disabled: !!js a === 'b'\r\n- id: tabbit-brain\r\n  config:\r\n    gatewayUrl: !!js ${code}\r\n`
    user.write({ [SETTINGS]: '\ufefftabbit-brain:\r\n', '.dsh/cordis.patch.yml': patch('process.env.GW') })
    assert.equal((await user.json(['models'], { env: { GW: gateway.url } })).url, gateway.url)
    user.write({ '.dsh/cordis.patch.yml': patch('ctx.url') })
    assert.match(
      (await user.run(['models'])).stderr,
      /gatewayUrl in .*cordis.patch.yml is code.*--set gatewayUrl=/s,
    )
    assert.equal((await user.run(['models', '--url', gateway.url])).stdout, 'DeepSeek-V4.1-Flash\n')
  })

  test('give the key from the environment, the credentials, the folder’s .env or the home’s', async (t) => {
    const { user, gateway } = await connected(t)
    const sent = async (env) => {
      await user.run(['models'], { env })
      return gateway.probes.at(-1).headers.authorization
    }
    assert.equal(await sent(), undefined)
    for (const [file, text, key] of [
      ['.dsh/.env', 'export TABBIT_API_KEY=home$1 # mine\r\n', 'home$1'],
      ['work/.env', 'TABBIT_API_KEY="project"', 'project'],
      ['.dsh/.credentials.yaml', 'TABBIT_API_KEY: stored', 'stored'],
      ['.dsh/.credentials.yaml', 'version: 1\nrefs:\n  TABBIT_API_KEY: newer', 'newer'],
    ]) {
      user.write({ [file]: text })
      assert.equal(await sent(), `Bearer ${key}`)
    }
    assert.equal(await sent({ TABBIT_API_KEY: 'exported' }), 'Bearer exported')
  })
})

describe('doctor', () => {
  test('passes a working set-up, shows no key, and asks only when told to', async (t) => {
    const { user, gateway } = await connected(t, { files: { ...profile('web'), ...profile('headless', []) } })
    const { code, stdout } = await user.run(['doctor'], { env: { TABBIT_API_KEY: 'sk-secret' } })
    assert.deepEqual([code, stdout.split('\n')[0]], [0, `Ready · gateway ${gateway.url}`])
    assert.match(stdout, /addon.*settings.*gateway.*key.*model.*preset.*headless lacks the plugin; web has/s)
    assert.ok(!stdout.includes('sk-secret') && !stdout.includes('\x1b'))
    assert.equal(gateway.requests.length, 0)
    assert.equal(check(await user.json(['doctor', '--ask']), 'answer').verdict, 'ok')
    assert.equal(gateway.requests.length, 1)
  })

  test('fails the one check that would fail a delegation, with a fix', async (t) => {
    const { user, gateway } = await connected(t, {
      answer: (_, reply) => reply.json(500, { error: 'Broken' }),
    })
    const locked = await serve(t, (_, response) => response.writeHead(401).end('{"error":"Invalid API key"}'))
    const listsOpenly = await serve(t, ({ url }, response) =>
      response.writeHead(url === '/v1/models' ? 200 : 401).end('{"data":[{"id":"DeepSeek-V4.1-Flash"}]}'),
    )
    const down = { gatewayUrl: await closedUrl() }
    const starting = { gatewayAutoStart: true, gatewayStartCommand: 'exit 1' }
    for (const [name, settings, words, ...args] of [
      ['settings', { maxConcurrency: 0 }, /maxConcurrency.*settings\.yaml/],
      ['gateway', down, /No gateway is running/],
      ['gateway', { ...down, ...starting, gatewayStartCwd: 'no-such-folder' }, /gatewayStartCwd/],
      ['gateway', { ...down, ...starting }, /exit code 1/, '--ask'],
      ['gateway', { ...starting, gatewayUrl: gateway.url.replace('http', 'https') }, /cannot be reached/],
      ['key', { gatewayUrl: locked.url }, /No key was sent/],
      ['key', { gatewayUrl: listsOpenly.url }, /:\d+ answered HTTP 401.*No key was sent/],
      ['model', { agentModel: 'deepseek-v4' }, /It lists: DeepSeek-V4.1-Flash/],
      ['preset', { presetId: 'poet' }, /no preset "poet"/],
      ['preset', { inputLimitChars: 100 }, /raise inputLimitChars/],
      ['answer', {}, /Broken/, '--ask'],
    ]) {
      user.write(section({ gatewayUrl: gateway.url, ...settings }))
      const { code, checks } = await user.json(['doctor', ...args])
      const failed = checks.filter(({ verdict }) => verdict === 'fail')
      assert.deepEqual([code, failed.map((check) => check.name)], [1, [name]], String(words))
      assert.ok(failed[0].fix)
      assert.match(failed[0].detail + failed[0].fix, words)
    }
  })

  test('only warns of what would not fail one, and launches nothing', async (t) => {
    const [gatewayUrl, baseURL] = [await closedUrl(), await closedUrl()]
    const settings = { gatewayUrl, gatewayAutoStart: true, gatewayStartCommand: 'exit 1' }
    const providers = { 'tabbit-local': { baseURL: `${baseURL}/v1` } }
    const user = createUser(t, {
      [SETTINGS]: { 'tabbit-brain': settings, 'llm-pi-ai': { providers }, agentModel: 'm', tabbit_brain: {} },
    })
    const report = await user.json(['doctor'])
    const warned = report.checks.filter(({ verdict }) => verdict === 'warn').map(({ name }) => name)
    assert.deepEqual([report.code, warned], [0, ['gateway', 'layout', 'provider', 'profiles']])
    assert.match(check(report, 'layout').detail, /ignores agentModel, tabbit_brain/)
    assert.ok(check(report, 'provider').detail.includes(baseURL))
    assert.equal(check(await user.json(['doctor', '--url', baseURL]), 'provider'), undefined)
    assert.equal((await user.run(['gateway', 'logs'])).code, 1)
  })
})

describe('ask', () => {
  test('streams the answer to stdout, and the rest to stderr', async (t) => {
    const answer = async (_, reply) => {
      reply.delta({ reasoning_content: 'Hmm.' }).delta('First, ')
      await until(() => asking.output.stdout === 'First, ')
      return 'then 二.'
    }
    const { user, gateway } = await connected(t, { answer, files: { 'work/a.txt': 'one\ntwo\nthree\n' } })
    const asking = user.start(['ask', 'Compare.', '--file', 'a.txt:2', '--file', '-'], { input: 'piped' })
    const { code, stdout, stderr } = await asking.exited
    assert.deepEqual([code, stdout], [0, 'First, then 二.\n'])
    assert.match(stderr, /\[tabbit: DeepSeek-V4.1-Flash · \d+ of 19,000 chars sent .* 2 files attached\]\n$/)
    const [{ system, last }] = gateway.requests
    assert.match(system, /^You are a reasoning partner/)
    assert.equal(last, 'Compare.\n\n### a.txt:2\n```\n2|two\n```\n\n### standard input\n```\npiped\n```')
  })

  test('attaches a file outside the current folder, but never a credential or empty input', async (t) => {
    const { user, gateway } = await connected(t, { files: { 'notes/b.txt': 'far', 'notes/.env': 'A=1' } })
    assert.match((await user.run(['ask', 'Go.', '-f', '../notes/.env'])).stderr, /is a credential file/)
    assert.match(
      (await user.run(['ask', 'Go.', '-f', '../zz.txt'])).stderr,
      /\bzz\.txt does not exist\.\nCorrect the path/,
    )
    assert.match((await user.run(['ask', 'Go.', '-f', '-'], { input: '' })).stderr, /input is empty/)
    await user.run(['ask', 'Go.', '-f', join(user.folder, 'notes/b.txt')])
    assert.deepEqual(
      gateway.requests.map(({ last }) => last),
      ['Go.\n\n### notes/b.txt\n```\n1|far\n```'],
    )
  })

  test('refuses too much, previews a split, and sends just what it previewed', async (t) => {
    const answer = ({ last }) => (last.includes('Merge the answers') ? 'Merged.' : 'A part.')
    const { user, gateway } = await connected(t, {
      answer,
      files: { 'work/big.txt': 'A line.\n'.repeat(6000) },
    })
    const args = ['ask', 'Sum up.', '--file', 'big.txt']
    assert.match((await user.run(args)).stderr, /Nothing was sent.*big\.txt \(48,000\).*--split/s)
    const whole = await user.run([...args, '--dry-run'])
    assert.equal(whole.code, 1)
    assert.match(whole.stdout, /48,000 {2}big\.txt.*48,\d+ of 19,000/s)
    const { requests } = await user.json([...args, '--split', '--dry-run'])
    assert.deepEqual([requests.length, gateway.requests.length], [5, 0])

    assert.equal((await user.run([...args, '--split'])).stdout, 'Merged.\n')
    const sent = gateway.requests.slice(0, -1).map(({ system, last }) => system.length + last.length + 18)
    assert.deepEqual(sent.sort(), requests.map(({ size }) => size).sort())
    assert.equal(new Set(gateway.requests.map(({ headers }) => headers['x-brain-conversation-id'])).size, 6)
  })

  test('fails on half an answer, an unlisted model or a route that only DSH has', async (t) => {
    const { user, gateway } = await connected(t, { answer: (_, reply) => reply.delta('Half').drop() })
    const { code, stdout, stderr } = await user.run(['ask', 'Go.'])
    assert.deepEqual([code, stdout], [1, 'Half\n'])
    assert.match(stderr, /not a whole answer.*broke off/s)
    assert.equal((await user.json(['ask', 'Go.'])).error.partial, 'Half')
    assert.match((await user.run(['ask', 'Go.', '-m', 'x'])).stderr, /no model "x".*leave --model out/s)
    assert.match((await user.run(['ask', 'Go.', '--set', 'agentProvider=acme'])).stderr, /only DSH can reach/)
    assert.equal(gateway.requests.length, 2)
  })

  test('takes a persona, and asks each of several models', async (t) => {
    const { user, gateway } = await connected(t, { answer: ({ body }) => `From ${body.model}.` })
    gateway.models = ['a', 'b']
    const { stdout } = await user.run(['ask', 'Go.', '--persona', 'Be {{curt}}.', '--model', 'a, b'])
    assert.equal(stdout, 'a:\n<answer>\nFrom a.\n</answer>\n\nb:\n<answer>\nFrom b.\n</answer>\n')
    assert.deepEqual(
      gateway.requests.map(({ system }) => system),
      ['Be {{curt}}.', 'Be {{curt}}.'],
    )
    assert.match((await user.run(['ask', 'Go.', '--persona', '@preset:poet'])).stderr, /no preset "poet"/)
  })

  test('leaves out what an exclusion names from the current folder, also beside a path outside it', async (t) => {
    const files = { 'work/src/a.js': 'kept', 'work/src/private/b.js': 'withheld', 'notes/c.txt': 'far' }
    const { user, gateway } = await connected(t, { files })
    await user.run(['ask', 'Go.', '--explore', '.', '--explore', '../notes', '--explore', '!src/private'])
    assert.match(gateway.requests[0].last, /kept/)
    assert.doesNotMatch(gateway.requests[0].last, /withheld/)
  })

  test('ends its request quietly when the reader leaves', async (t) => {
    const answer = (_, reply) => {
      const timer = setInterval(() => reply.delta('more '), 10)
      reply.response.on('close', () => clearInterval(timer))
    }
    const { user, gateway } = await connected(t, { answer })
    const { child, output, exited } = user.start(['ask', 'Go.'])
    await until(() => output.stdout)
    child.stdout.destroy()
    assert.equal((await exited).code, 0)
    assert.match(output.stderr, /^Asking .*\n$/)
    await gateway.requests[0].closed
  })

  // Windows has no way to send Ctrl-C to one process.
  if (unix) {
    test('is cancelled by Ctrl-C', async (t) => {
      const { user, gateway } = await connected(t, { answer: () => {} })
      const { child, exited } = user.start(['ask', 'Go.'])
      const request = await gateway.request(0)
      child.kill('SIGINT')
      assert.equal((await exited).code, 130)
      await request.closed
    })
  }
})

describe('gateway', () => {
  test('starts without auto-start, shows its log, and stops', async (t) => {
    const gatewayUrl = await closedUrl()
    const server = `
      process.stdout.write(Buffer.from('caf\\xe9 open\\n', 'latin1'))
      require('http').createServer((_, response) => response.end()).listen(${new URL(gatewayUrl).port}, '127.0.0.1')`
    const user = createUser(t, { 'server.cjs': server })
    const gatewayStartCommand = `"${process.execPath}" server.cjs`
    user.write(
      section({
        gatewayUrl,
        gatewayStartCommand,
        gatewayStartCwd: user.folder,
        gatewayStartTimeoutMs: 60_000,
      }),
    )
    defer(t, () => user.run(['gateway', 'stop']))
    const down = { code: 1, ok: false, url: gatewayUrl, state: 'down', pid: null }
    assert.deepEqual(await user.json(['gateway', 'status']), down)

    const { action, pid } = await user.json(['gateway', 'start'])
    assert.equal(action, 'started')
    assert.deepEqual(await user.json(['gateway', 'status']), {
      code: 0,
      ok: true,
      url: gatewayUrl,
      state: 'up',
      pid,
    })
    assert.match((await user.run(['gateway', 'start'])).stdout, /^Already running/)
    await until(async () => (await user.run(['gateway', 'logs'])).stdout === 'caf\ufffd open\n')
    assert.equal((await user.json(['gateway', 'stop'])).pid, pid)
    assert.deepEqual(await user.json(['gateway', 'status']), down)
  })

  test('leaves alone a gateway that it did not launch', async (t) => {
    const { user } = await connected(t)
    assert.match((await user.run(['gateway', 'stop'])).stderr, /No gateway that this plugin launched/)
    assert.equal((await user.run(['gateway', 'status'])).code, 0)
  })
})

describe('setup', () => {
  const mine = '# Mine\ntheme:\n  token: hidden # keep\ntabbit-brain:\n  agentModel: old # why\n'

  test('adds settings, keeps the rest, and replaces a value only with --force', async (t) => {
    const [user, url] = [createUser(t, { [SETTINGS]: mine }), await closedUrl()]
    const preview = await user.run(['setup', '--url', url, '--dry-run'])
    assert.ok(preview.stdout.includes(`+   gatewayUrl: ${url}\n`) && !preview.stdout.includes('hidden'))
    const refused = await user.run(['setup', '--url', url, '--model', 'new', '--preset'])
    assert.match(refused.stderr, /would replace your agentModel.*--force/s)
    assert.deepEqual([refused.code, user.read(SETTINGS)], [1, mine])

    assert.equal((await user.run(['setup', '--url', url])).code, 0)
    assert.equal((await user.run(['setup', '--url', `${url}/v1`])).stdout, 'Nothing to change.\n')
    await user.run(['setup', '--model', 'new', '--force'])
    assert.equal(user.read(SETTINGS), `${mine.replace('old', 'new')}  gatewayUrl: ${url}\n`)
    assert.deepEqual(readdirSync(join(user.folder, '.dsh')), ['settings.yaml'])
  })

  test('writes a preset that the child then uses, and keeps the user’s edits', async (t) => {
    const { user, gateway } = await connected(t)
    const file = '.dsh/.agent-presets/tabbit-brain/agent.cordis.yml'
    await user.run(['setup', '--preset'])
    user.write({ [file]: user.read(file).replace('reasoning partner', 'harsh critic') })
    assert.equal((await user.run(['setup', '--preset'])).code, 1)
    await user.run(['ask', 'Go.'])
    assert.match(gateway.requests[0].system, /^You are a harsh critic/)
  })

  test('writes to the profile once DSH keeps settings there', async (t) => {
    const user = createUser(t, { ...profile('web'), [`${SETTINGS}.imported`]: '' })
    await user.run(['setup', '--model', 'm'])
    assert.equal(
      user.read('.dsh/profiles/web/cordis.patch.yml'),
      '- id: tabbit-brain\n  config:\n    agentModel: m\n',
    )
    assert.ok(!existsSync(join(user.folder, SETTINGS)))
  })

  test('leaves a file that DSH has locked, or that is broken', async (t) => {
    const user = createUser(t, { [SETTINGS]: mine, [`${SETTINGS}.lock`]: '1\n' })
    const args = ['setup', '--model', 'new', '--force']
    assert.match((await user.run(args)).stderr, /is locked by DSH/)
    assert.deepEqual([user.read(SETTINGS), user.read(`${SETTINGS}.lock`)], [mine, '1\n'])
    rmSync(join(user.folder, `${SETTINGS}.lock`))
    user.write({ [SETTINGS]: 'a: [' })
    assert.match((await user.run(args)).stderr, /is not valid YAML/)
    assert.equal(user.read(SETTINGS), 'a: [')
  })

  if (unix) {
    test('makes a new file private, and keeps a link a link', async (t) => {
      const user = createUser(t, { 'dotfiles/dsh.yaml': mine })
      const file = join(user.folder, SETTINGS)
      await user.run(['setup', '--model', 'm'])
      assert.equal(statSync(file).mode & 0o777, 0o600)
      rmSync(file)
      symlinkSync(join(user.folder, 'dotfiles/dsh.yaml'), file)
      await user.run(['setup', '--model', 'new', '--force'])
      assert.deepEqual(
        [lstatSync(file).isSymbolicLink(), user.read(SETTINGS)],
        [true, mine.replace('old', 'new')],
      )
    })
  }
})
