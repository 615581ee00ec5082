// What drafts promise across processes, signals and sandboxes.
import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import test from 'node:test'
import { pathToFileURL } from 'node:url'
import { cache } from '../scripts/lib/project.js'
import {
  call,
  commitAll,
  createHome,
  git,
  say,
  startDesks,
  tabbit,
  temporaryFolder,
  until,
  writeFiles,
} from './support/index.js'

const windows = process.platform === 'win32'
const block = (text) => `\`\`\`js\n${text}\`\`\``
const source = (value) => `module.exports = ${value}\n`
const repeatResult = (request) => say(request.toolResults.at(-1))
const read = (folder, name) => readFileSync(join(folder, name), 'utf8')

/** A user's hook that holds up writes to `name` until `go` exists in `signals`, and leaves `held` there. */
function slowWriteRow(signals, name) {
  writeFiles(signals, {
    'hook.mjs': `import { existsSync, writeFileSync } from 'node:fs'
      import { setTimeout as sleep } from 'node:timers/promises'
      export const apply = (ctx) => {
        ctx.on('tools/pre-execute', async ({ name, arguments: args }, next) => {
          if (name === 'write' && args.file_path.endsWith('${name}')) {
            writeFileSync(new URL('held', import.meta.url), '')
            while (!existsSync(new URL('go', import.meta.url))) await sleep(20)
          }
          return next()
        })
      }`,
  })
  return { insert: [{ id: 'hook', name: pathToFileURL(join(signals, 'hook.mjs')).href }] }
}

/** A DSH that has written two of four files. */
async function midLanding(t) {
  const names = ['a.js', 'b.js', 'c.js', 'd.js']
  const signals = temporaryFolder(t)
  const home = await createHome(t, {
    files: Object.fromEntries(names.map((name) => [name, source(1)])),
    answer: names.map((name) => `### ${name}\n${block(source(2))}`).join('\n'),
    script: [tabbit({ write_to: names })],
    patch: [slowWriteRow(signals, 'c.js')],
  })
  const running = home.startDsh(['--profile', 'headless', 'Go.'])
  await until(() => existsSync(join(signals, 'held')))
  const texts = () => names.map((name) => read(home.workspace, name))
  assert.deepEqual(texts(), [2, 2, 1, 1].map(source))
  return { home, running, texts }
}

/** A DSH whose check is running, and where. */
async function midCheck(t) {
  const note = join(temporaryFolder(t), 'note')
  const home = await createHome(t, {
    files: {
      'a.js': source(1),
      'wait.js': `const fs = require('fs'), note = ${JSON.stringify(note)}
        require('./a.js')
        fs.writeFileSync(note, process.cwd())
        process.chdir('/')
        setInterval(() => fs.existsSync(note) || process.exit(), 20)`,
    },
    answer: block(source(2)),
    script: [tabbit({ write_to: ['a.js'], checks: ['node wait.js'] })],
  })
  commitAll(home.workspace)
  const running = home.startDsh(['--profile', 'headless', 'Go.'])
  const copy = await until(() => existsSync(note) && readFileSync(note, 'utf8'))
  assert.equal(read(copy, 'a.js'), source(2))
  assert.equal(git(home.workspace, 'status', '--porcelain', '--ignored'), '')
  return { home, running, copy: dirname(copy) }
}

async function end({ child, exited }, signal) {
  child.kill(signal)
  await exited
}

// Windows has no way to send another process a Ctrl-C.
if (!windows) {
  test('Ctrl-C between two writes leaves every file as it was', async (t) => {
    const { running, texts } = await midLanding(t)
    await end(running, 'SIGINT')
    assert.deepEqual(texts(), [1, 1, 1, 1].map(source))
  })

  test('Ctrl-C during a check leaves no copy', async (t) => {
    const { running, copy } = await midCheck(t)
    await end(running, 'SIGINT')
    assert.ok(!existsSync(copy))
  })
}

test('after a kill between two writes, the next start takes them back but keeps a later edit', async (t) => {
  const { home, running, texts } = await midLanding(t)
  await end(running, 'SIGKILL')
  writeFiles(home.workspace, { 'b.js': source(3) })
  await home.runHeadless()
  assert.deepEqual(texts(), [1, 3, 1, 1].map(source))
})

test('after a kill during a check, the next start removes the copy', async (t) => {
  const { home, running, copy } = await midCheck(t)
  await home.runHeadless()
  assert.ok(existsSync(copy), 'the copy of a live process is spared')
  await end(running, 'SIGKILL')
  await home.runHeadless()
  assert.ok(!existsSync(copy))
})

test('of two processes that land one file, the second is refused', async (t) => {
  const signals = temporaryFolder(t)
  const script = [tabbit({ write_to: ['a.js'] }), repeatResult]
  const first = await createHome(t, {
    files: { 'a.js': source(1) },
    answer: block(source(2)),
    script,
    patch: [slowWriteRow(signals, 'a.js')],
  })
  const { DSH_TABBIT_BRAIN_STATE } = first.env
  const second = await createHome(t, { answer: block(source(3)), script, env: { DSH_TABBIT_BRAIN_STATE } })
  const landing = first.runHeadless()
  await until(() => existsSync(join(signals, 'held')))
  const waiting = second.runHeadless('Go.', { cwd: first.workspace })
  await second.gateway.request(0)
  writeFiles(signals, { go: '' })
  assert.match((await landing).stdout, /Landed 1 file/)
  assert.match((await waiting).stdout, /a\.js changed while the draft was being written/)
  assert.equal(read(first.workspace, 'a.js'), source(2))
})

test('the parent undoes a landing with the command in the account', async (t) => {
  const { desk } = await startDesks(t)
  const answer = `### src/a.js\n${block(source(2))}\n### new.js\n${block(source(2))}`
  const { use, workspace } = await desk({ files: { 'src/a.js': source(1) }, answer })
  const [, command] = /To undo, in the workspace: (.*)/.exec(
    await use(tabbit({ write_to: ['src/a.js', 'new.js'] })),
  )
  assert.equal(read(workspace, 'src/a.js'), source(2))
  await use(call(windows ? 'pwsh' : 'bash', { command, description: 'Undo' }))
  assert.equal(read(workspace, 'src/a.js'), source(1))
  assert.ok(!existsSync(join(workspace, 'new.js')))
})

if (process.platform === 'linux') {
  test('under bubblewrap, a draft is proved, repaired, formatted and landed', async (t) => {
    const marker = join(temporaryFolder(t), 'marker')
    writeFiles(dirname(marker), { marker: '' })
    const checks = [`test ! -e ${marker}`, 'cp a.js built.js', 'node built.js', "sed -i 's/  */ /g' a.js"]
    const home = await createHome(t, {
      files: { 'a.js': source(1) },
      answer: [source('('), source('  2')].map(block),
      script: [tabbit({ write_to: ['a.js'], checks }), repeatResult],
    })
    commitAll(home.workspace)
    const PATH = [home.env.PATH, join(cache, 'shells/bin')].join(delimiter)
    const { stdout } = await home.runHeadless('Go.', { env: { PATH } })
    assert.match(stdout, /Landed 1 file, checked/, 'bwrap must be installed, and hide the shared /tmp')
    assert.match(stdout, /node built\.js\n.*sed -i.*\(blind/)
    assert.match(home.gateway.requests[1].last, /SyntaxError/)
    assert.equal(read(home.workspace, 'a.js'), source(2))
    assert.equal(git(home.workspace, 'status', '--porcelain', '--ignored'), ' M a.js\n')
  })
}
