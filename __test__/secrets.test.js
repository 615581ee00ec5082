import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import test from 'node:test'
import {
  call,
  closedUrl,
  commitAll,
  createUser,
  git,
  sendMessage,
  startDesks,
  startGateway,
  stockRow,
  tabbit,
  temporaryFolder,
  usersProvider,
  writeFiles,
} from './support/index.js'

/** Letters and digits as an issuer would draw them. Made here, so that no scanner finds a key in this file. */
const random = (seed, length = 32) =>
  createHash('sha512').update(seed).digest('base64').replace(/\W/g, '').slice(0, length)

const STORED = random('stored')
const EXPORTED = 'opensesame'
const TOKEN = `ghp_${random('token', 36)}`
const PLACEHOLDER = /\[masked-[0-9a-f]{6}\]/

const SPAWNER = {
  id: 'spawner',
  name: 'dsh-tabbit-brain/tool',
  config: { provider: 'spawn', toolName: 'spawner' },
}

const keyLines = (seed) => [1, 2, 3, 4].map((line) => random(seed + line, 64))
const privateKey = (lines) =>
  ['BEGIN', 'END'].map((edge) => `-----${edge} PRIVATE KEY-----\n`).join(`${lines.join('\n')}\n`)

/** Asserts that there was something to read, and that it holds none of the secrets. */
function assertHidden(texts, secrets) {
  assert.notEqual(texts.length, 0)
  for (const text of texts)
    for (const secret of secrets) assert.ok(!text.includes(secret), `${secret} in ${text}`)
}

test('secrets in DSH', async (t) => {
  const { home, parent, gateway, desk } = await startDesks(t, {
    credentials: { OTHER_SERVICE: STORED },
    env: { ADMIN_PWD: EXPORTED },
    patch: [{ insert: [stockRow({ toolName: 'stock', persona: `You hold ${TOKEN}.` }), SPAWNER] }],
  })
  home.writeSettings({}, usersProvider('theirs', gateway.url))
  const sent = () => gateway.requests.map(({ text }) => text)

  await t.test('a folder goes without the keys in its files, and the receipt counts them', async () => {
    const keys = ['yaml', 'compose', 'python', 'jar', 'token', 'csv'].map((seed) => random(seed))
    const files = {
      'config.yaml': `llm:\n  use: sk-${keys[0]}\n  other: ${STORED}\n`,
      'docker-compose.yml': `environment:\n  - DB_PASSWORD=${keys[1]}\n`,
      'secrets.py': `SECRET_KEY = "${keys[2]}"\npassword = form["password"]\n`,
      'cookies.txt': `a.test\tTRUE\t/\tTRUE\t0\tsid\t${keys[3]}\n`,
      'token.json': { access_token: keys[4] },
      'credentials.csv': `user,password\nann,${keys[5]}\n`,
    }
    const { use } = await desk({ files })
    assert.match(await use(tabbit({ files: ['.'] })), /4 secrets masked/)
    assertHidden(sent(), [...keys, STORED])
    assert.ok(sent()[0].includes('password = form["password"]'))
  })

  await t.test('a prompt, a persona and a skill are masked, with shortened and linked values', async (t) => {
    const [linked, password] = [random('linked', 40), 'w1nter-rose']
    const skill = `---\nname: deploy\ndescription: Deploying\n---\nUse ${TOKEN}.\n`
    const { use, workspace } = await desk({
      files: { 'api/.env': `DB=postgres://app:${password}@db/app\n`, '.dsh/skills/deploy/SKILL.md': skill },
    })
    const outside = temporaryFolder(t)
    writeFiles(outside, { values: `SIGNING=${linked}\n` })
    symlinkSync(join(outside, 'values'), join(workspace, '.env'))
    const secrets = [linked.slice(0, 24), password, EXPORTED]
    await use(
      tabbit({
        prompt: `Why ${secrets.join(' ')}?`,
        persona: `You know ${STORED}.`,
        files: ['skill:deploy'],
      }),
    )
    assertHidden(sent(), [...secrets, STORED, TOKEN])
    assert.match(gateway.requests[0].system, PLACEHOLDER)
  })

  await t.test('a diff shows neither a replaced private key nor a tracked .env', async () => {
    const [before, after] = ['before', 'after'].map(keyLines)
    const { use, workspace } = await desk({
      files: { 'deploy.txt': privateKey(before), '.env': 'PIN=former\n', 'a.js': 'one()\n' },
    })
    commitAll(workspace)
    writeFiles(workspace, { 'deploy.txt': privateKey(after), '.env': 'PIN=latter\n', 'a.js': 'two()\n' })
    await use(tabbit({ prompt: `Review:\n${git(workspace, 'diff')}` }))
    assertHidden(sent(), [...before, ...after, 'former', 'latter'])
    assert.ok(sent()[0].includes('-one()\n+two()'))
  })

  await t.test('a command’s output and what the child explores or asks for are masked', async () => {
    const { use } = await desk({
      files: { 'deploy.js': `${'// A line.\n'.repeat(3_000)}connect('${STORED}')\n`, 'a.log': TOKEN },
      answer: ['```need\ngrep:connect\n```', 'Done.'],
    })
    await use(tabbit({ explore: ['deploy.js'], commands: ['cat a.log'] }))
    assertHidden(sent(), [STORED, TOKEN])
    assert.match(sent().at(-1), /connect\('\[masked-/)
  })

  await t.test('a follow-up is masked, and a secret keeps its placeholder from turn to turn', async () => {
    const { use } = await desk({ answer: ['First.', 'Second.'] })
    await use(tabbit({ prompt: `Is ${TOKEN} valid?`, run_in_background: true }))
    const request = await parent.heard('First.')
    await use(sendMessage(`And now, ${TOKEN} or ${STORED}?`)(request))
    const { messages } = await gateway.request(1)
    assertHidden(sent(), [TOKEN, STORED])
    assert.equal(PLACEHOLDER.exec(messages.at(-1).content)[0], PLACEHOLDER.exec(messages[1].content)[0])
    await parent.heard('Second.')
  })

  await t.test('a draft sees no secret of its target or its checks, and lands with them intact', async () => {
    const settings = (port) => `exports.token = '${TOKEN}'\nexports.port = ${port}\n`
    const rewrite = (port) => (request, reply) => {
      reply.delta(`\`\`\`js\n${settings(port).replace(TOKEN, PLACEHOLDER.exec(request.text)[0])}\`\`\``)
      reply.finish('stop')
    }
    const check = `const { token, port } = require('./settings.js')
      console.log(token.slice(0, 24), require('fs').readFileSync('vault.txt', 'utf8'))
      process.exit(port === 3 && token.startsWith('ghp_') ? 0 : 1)`
    const { use, read, workspace } = await desk({
      files: { 'settings.js': settings(1), 'check.js': check, 'vault.txt': STORED },
      answer: [rewrite(2), rewrite(3)],
    })
    commitAll(workspace)
    const result = await use(tabbit({ write_to: ['settings.js'], checks: ['node check.js'] }))
    assert.equal(read('settings.js'), settings(3), result)
    assertHidden([...sent(), result], [TOKEN.slice(0, 24), STORED])
  })

  await t.test('a password that the child wrote itself survives a second round', async () => {
    const login = (port) => `exports.password = 'Tr0ub4dor3'\nexports.port = ${port}\n`
    const repair = (request, reply) => {
      reply.delta(
        `\`\`\`js\n${login(3).replace('Tr0ub4dor3', PLACEHOLDER.exec(request.text)?.[0] ?? '$&')}\`\`\``,
      )
      reply.finish('stop')
    }
    const { use, read, workspace } = await desk({
      files: { 'login.js': 'exports.port = 1\n', 'check.js': `process.exit(require('./login.js').port - 3)` },
      answer: [`\`\`\`js\n${login(2)}\`\`\``, repair, repair],
    })
    commitAll(workspace)
    const result = await use(tabbit({ write_to: ['login.js'], checks: ['node check.js'] }))
    assert.equal(read('login.js'), login(3), result)
  })

  await t.test('a child on one of DSH’s models, a stock row and another provider get no secret', async () => {
    const { use } = await desk()
    const args = { description: 'A task', prompt: `Why ${STORED}?`, run_in_background: false }
    const persona = `You know ${TOKEN}.`

    await use(tabbit({ ...args, persona, model: 'theirs/their-model' }))
    await use(call('stock', args))
    await use(call('spawner', { ...args, persona, model: 'theirs/their-model' }))
    assert.deepEqual(
      gateway.requests.map(({ body }) => body.model === 'their-model'),
      [true, false, true],
    )
    assertHidden(sent(), [STORED, TOKEN])
  })

  await t.test('an error repeats no secret, be it the gateway’s words or the caller’s', async () => {
    const answer = (_, reply) => reply.json(400, { error: { message: `Bad ${STORED} and ${TOKEN}` } })
    const { use, session } = await desk({ answer })
    for (const args of [{}, { files: [TOKEN] }, { model: TOKEN }, { [TOKEN]: true }]) {
      const result = await use(tabbit(args))
      assert.match(result, PLACEHOLDER)
      assertHidden([result], [STORED, TOKEN])
    }
    for (const line of ['/tabbit', '/tabbit doctor --ask']) {
      const shown = JSON.stringify(await session.command(line))
      assert.match(shown, PLACEHOLDER)
      assertHidden([shown], [STORED, TOKEN])
    }
  })
})

test('secrets in the program', async (t) => {
  const gateway = await startGateway(t, 'Fine.')
  const settings = (more) => ({
    '.dsh/settings.yaml': { 'tabbit-brain': { gatewayUrl: gateway.url, ...more } },
  })

  await t.test(
    'standard input and files go without DSH’s credentials, though no DSH is running',
    async (t) => {
      const user = createUser(t, {
        ...settings(),
        '.dsh/.credentials.yaml': { version: 1, refs: { OTHER_SERVICE: STORED } },
        '.dsh/.env': 'SMTP_PASSWORD=marzipan\n',
        'work/run.log': `clone with ${TOKEN}\nconnect to redis://app:hunter2x9@cache\n`,
      })
      const options = { input: `${STORED} marzipan ${EXPORTED}`, env: { ADMIN_PWD: EXPORTED } }
      const { code, stderr } = await user.run(['ask', 'Why?', '--file', 'run.log', '--file', '-'], options)
      assert.equal(code, 0, stderr)
      assertHidden([gateway.requests.at(-1).text], [STORED, 'marzipan', EXPORTED, TOKEN, 'hunter2x9'])
      assert.match(stderr, /5 secrets masked/)
    },
  )

  await t.test('a failed launch and its log show no secret that the gateway printed', async (t) => {
    const start = { gatewayUrl: await closedUrl(), gatewayStartCommand: `echo ${STORED} ${TOKEN} && exit 1` }
    const user = createUser(t, { ...settings(start), '.dsh/.credentials.yaml': { OTHER_SERVICE: STORED } })
    for (const args of [
      ['gateway', 'start'],
      ['gateway', 'logs'],
    ]) {
      const { stdout, stderr } = await user.run(args)
      assert.match(stdout + stderr, PLACEHOLDER)
      assertHidden([stdout, stderr], [STORED, TOKEN])
    }
  })

  await t.test('a broken credential store is reported without its content', async (t) => {
    const user = createUser(t, { ...settings(), '.dsh/.credentials.yaml': 'A: "unclosed-hush\nB: [' })
    const { code, stdout, stderr } = await user.run(['ask', 'Why?'])
    assert.notEqual(code, 0)
    assertHidden([stdout, stderr], ['hush'])
  })

  await t.test('a key pasted for its variable’s name is refused and never repeated', async (t) => {
    const key = ['sk', 'live', 'AbC123secretXYZ'].join('_')
    const user = createUser(t, settings({ gatewayApiKeyEnv: key }))
    for (const args of [['ask', 'Why?'], ['doctor'], ['doctor', '--json']]) {
      const { code, stdout, stderr } = await user.run(args)
      assert.notEqual(code, 0)
      assert.match(stdout + stderr, /gatewayApiKeyEnv must be .* not the key itself/)
      assertHidden([stdout, stderr], [key])
    }
  })
})
