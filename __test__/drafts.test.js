import assert from 'node:assert/strict'
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import test from 'node:test'
import { pathToFileURL } from 'node:url'
import {
  call,
  commitAll,
  createHome,
  defer,
  git,
  news,
  say,
  startDesks,
  tabbit,
  temporaryFolder,
  until,
  writeFiles,
} from './support/index.js'

const source = (operator) => `module.exports = (a, b) => a ${operator} b\n`
const [ORIGINAL, WRONG, RIGHT] = ['-', '*', '+'].map(source)
const block = (text) => `\`\`\`js\n${text}\`\`\``

const PROJECT = {
  '.gitignore': '.env\nnode_modules\nstarted\ngo\n',
  'sum.js': ORIGINAL,
  'test.js': `const sum = require('./sum.js')(2, 3)
    if (sum !== 5) { console.error('2 + 3 gave ' + sum); process.exit(3) }`,
}

/** A check that, unless a draft is broken, says that it has started and ends when told to or when the workspace is gone. */
const waiting = (
  workspace,
) => `const fs = require('fs'), at = (name) => ${JSON.stringify(workspace)} + '/' + name
  for (const name of ['./sum.js', './new.js', './other.js']) if (fs.existsSync(name)) require(name)
  fs.appendFileSync(at('started'), '.')
  setInterval(() => (fs.existsSync(at('go')) || !fs.existsSync(at('.'))) && process.exit(), 20)`

const draft = (args) => tabbit({ write_to: ['sum.js'], checks: ['node test.js'], ...args })
const slowDraft = (args) => draft({ checks: ['node wait.js'], ...args })
const jobIn = (text) => /subagent-\d+/.exec(text)[0]
const count = (text, part) => text.split(part).length - 1

/** A user's hook: it denies or asks about a tool call whose arguments hold a certain word. */
function hookRow(t) {
  const folder = temporaryFolder(t)
  writeFiles(folder, {
    'hook.mjs': `export const apply = (ctx) => {
      ctx.on('tools/pre-execute', ({ name, arguments: args }, next) => {
        const text = name === 'subagent_tabbit' ? '' : (args.command ?? args.file_path ?? '')
        if (text.includes('forbidden') && name !== 'read') return { kind: 'deny', reason: 'Not on my machine' }
        if (/^echo 'anchored'$/m.test(text)) return { kind: 'deny', reason: 'Not on my machine' }
        return text.includes('sensitive') ? { kind: 'ask' } : next()
      })
    }`,
  })
  return { insert: [{ id: 'hook', name: pathToFileURL(join(folder, 'hook.mjs')).href }] }
}

test('drafts in the web UI', async (t) => {
  const { parent, gateway, desk } = await startDesks(t, { patch: [hookRow(t)] })

  async function project({ files, answer = block(RIGHT), preset } = {}) {
    const opened = await desk({ files: { ...PROJECT, ...files }, answer, preset })
    const { workspace } = opened
    writeFiles(workspace, { 'wait.js': waiting(workspace) })
    commitAll(workspace)
    const has = (name) => existsSync(join(workspace, name))
    return {
      ...opened,
      has,
      status: () => git(workspace, 'status', '--porcelain'),
      checksStart: (times = 1) => until(() => has('started') && opened.read('started').length >= times),
      endChecks: () => writeFiles(workspace, { go: '' }),
    }
  }

  await t.test('a failing draft is repaired, lands, and is reported in a few lines', async () => {
    const { use, read, has, session } = await project({ answer: [block(WRONG), block(RIGHT)] })
    const [account, receipt] = (await use(draft())).split('\n\n')
    const child = (await session.children()).find(({ label }) => label === 'The task: draft, round 2')
    for (const line of [
      'Landed 1 file, checked, in 2 rounds.',
      'sum.js +1 -1',
      'exit code 0: node test.js',
      `Written by DeepSeek-V4.1-Flash as child ${child.id} for ${session.id}.`,
    ]) {
      assert.ok(account.split('\n').includes(line), account)
    }
    assert.match(receipt, /^\[tabbit: .* of 19,000 chars sent.*\]$/)
    assert.equal(read('sum.js'), RIGHT)
    assert.ok(!has('.tabbit-drafts'))

    const [first, repair] = gateway.requests
    assert.ok(first.last.includes(ORIGINAL))
    assert.ok(repair.last.includes(WRONG) && repair.last.includes(`-${ORIGINAL}`))
    assert.match(repair.last, /2 \+ 3 gave 6/)
    assert.deepEqual(repair.tools, [])
    assert.ok(!parent.requests.at(-1).text.includes(WRONG), 'the parent sees only what landed')
  })

  await t.test('a new file can be repaired too', async () => {
    const { use, read } = await project({ answer: [block('process.exit(1)\n'), block('process.exit(0)\n')] })
    const result = await use(draft({ write_to: ['new/run.js'], checks: ['node new/run.js'] }))
    assert.match(result, /in 2 rounds\.\nnew\/run\.js \+1 \(new\)/)
    assert.equal(read('new/run.js'), 'process.exit(0)\n')
  })

  await t.test('a draft that never passes is an error, and can still be read', async () => {
    const { use, status } = await project({ answer: block(WRONG) })
    const result = await use(draft())
    assert.match(
      result,
      /^Error: Nothing landed after 3 rounds\. A check ended with exit code \d: node test\.js/,
    )
    assert.match(result, /2 \+ 3 gave 6.*Your files are untouched\./s)
    assert.equal(gateway.requests.length, 3)
    assert.equal(status(), '')
    const [, saved] = /saved as (\S+)/.exec(result)
    assert.match(await use(call('read', { file_path: saved })), /a \* b/)
  })

  await t.test('a reply that is cut short, ambiguous or for another path writes nothing', async () => {
    const cutShort = (_request, reply) => reply.delta(block(RIGHT)).finish('length')
    for (const [answer, cause] of [
      [cutShort, /^Error: .*saved as/s],
      [`${block(RIGHT)}\nor\n${block(WRONG)}`, /^Error: .*no path above it/],
      [`### other.js\n${block(RIGHT)}`, /^Error: .*names other\.js/],
    ]) {
      const { use, status } = await project({ answer })
      assert.match(await use(draft({ checks: [] })), cause)
      assert.equal(status(), '')
    }
  })

  await t.test('an edit made during the checks wins, and no file lands', async () => {
    const answer = `### new.js\n${block(RIGHT)}\n### sum.js\n${block(RIGHT)}`
    const { use, read, has, workspace, checksStart, endChecks } = await project({ answer })
    const result = use(slowDraft({ write_to: ['new.js', 'sum.js'] }))
    await checksStart()
    writeFiles(workspace, { 'sum.js': 'theirs' })
    endChecks()
    assert.match(
      await result,
      /^Error: sum\.js changed while the draft was being written, so nothing landed\./,
    )
    assert.equal(read('sum.js'), 'theirs')
    assert.ok(!has('new.js'))
  })

  await t.test('drafts run side by side, and of two for one file only one lands', async () => {
    const { use, status, checksStart, endChecks } = await project()
    const results = use(slowDraft(), slowDraft(), slowDraft({ write_to: ['other.js'] }))
    await checksStart(3)
    assert.equal(status(), '')
    endChecks()
    assert.equal(count(await results, 'Landed 1 file'), 2)
    assert.equal(count(await results, 'sum.js changed while'), 1)
    assert.equal(status(), ' M sum.js\n?? other.js\n')
  })

  await t.test('job_kill stops a draft', async () => {
    const { use, has, status, checksStart } = await project()
    const job_id = jobIn(await use(slowDraft({ run_in_background: true })))
    await checksStart()
    await use(call('job_kill', { job_id }))
    assert.match(await use(call('job_output', { job_id, wait: true })), /status: killed/)
    assert.ok(!has('.tabbit-drafts'))
    assert.equal(status(), '')
  })

  await t.test('cancelling the turn stops a draft', async () => {
    const { session, has, status, checksStart } = await project()
    parent.script.push(slowDraft())
    await session.prompt()
    await checksStart()
    await session.cancel()
    await session.idle()
    assert.ok(!has('.tabbit-drafts'))
    assert.equal(status(), '')
  })

  await t.test('without checks, files keep their line ends and modes, and need no repository', async () => {
    const answer = `### run.sh\n${block('one\nnew\n')}\n### docs/new.md\n${block('Text\n')}`
    const { use, read, workspace } = await desk({ files: { 'run.sh': '\uFEFFone\r\ntwo\r\n' }, answer })
    const script = join(workspace, 'run.sh')
    chmodSync(script, 0o751)
    const { mode } = statSync(script)
    const write_to = ['run.sh', 'docs/new.md']
    assert.match(await use(draft({ write_to })), /^Error: `checks` needs a git repository/)
    assert.equal(gateway.requests.length, 0)
    assert.match(await use(tabbit({ write_to })), /^Landed 2 files, unchecked, in 1 round\./)
    assert.deepEqual(write_to.map(read), ['\uFEFFone\r\nnew\r\n', 'Text\n'])
    assert.equal(statSync(script).mode, mode)
    assert.deepEqual(readdirSync(workspace).sort(), ['docs', 'run.sh'])
  })

  await t.test('checks see uncommitted work and packages, and change neither those nor git', async () => {
    const { use, read, workspace } = await project({ files: { 'notes.txt': 'committed' } })
    writeFiles(workspace, { 'notes.txt': 'stashed' })
    git(workspace, 'stash', '-q')
    writeFiles(workspace, {
      'notes.txt': 'staged',
      'node_modules/dep/index.js': 'module.exports = 7',
      'look.js': `const assert = require('assert'), fs = require('fs')
        require('./sum.js')
        const git = (words) => require('child_process').execSync('git ' + words).toString().trimEnd()
        assert.equal(require('dep'), 7)
        assert.equal(git('status --porcelain'), 'M  notes.txt\\n M sum.js\\n?? look.js')
        assert.match(git('diff'), /^\\+.*a \\+ b/m)
        assert.equal(git('log --format=%s'), 'First')
        assert.equal(git('rev-parse --abbrev-ref HEAD'), 'main')
        assert.equal(fs.realpathSync.native(git('rev-parse --show-toplevel')), process.cwd())
        fs.writeFileSync(require.resolve('dep'), 'patched')
        for (const words of ['add .', 'stash clear', 'branch other']) git(words)`,
    })
    git(workspace, 'add', 'notes.txt')
    const state = () => [
      readFileSync(join(workspace, '.git/index')),
      read('node_modules/dep/index.js'),
      ...['for-each-ref', 'stash list', 'worktree list'].map((words) => git(workspace, ...words.split(' '))),
    ]
    const before = state()
    assert.match(await use(draft({ checks: ['node look.js'] })), /^Landed 1 file, checked, in 1 round/)
    assert.deepEqual(state(), before)
  })

  await t.test('secrets that a check prints reach neither the child nor the parent', async () => {
    const files = {
      '.env': 'DATABASE_PASSWORD=correct-horse\n',
      'leak.js': `console.log('Cannot log in with', require('fs').readFileSync('.env', 'utf8').split('=')[1])
        process.exit(1)`,
    }
    const { use } = await project({ files })
    const result = await use(draft({ checks: ['node leak.js'] }))
    for (const text of [result, gateway.requests[1].text]) {
      assert.match(text, /Cannot log in with \[masked/)
      assert.doesNotMatch(text, /correct-horse/)
    }
  })

  // Needs a sandbox that really runs, such as Landlock or bwrap. All of them leave the usual temporary folder open.
  await t.test('DSH’s sandbox keeps a check from writing outside the workspace', async (t) => {
    const outside = mkdtempSync(join(process.platform === 'win32' ? homedir() : '/var/tmp', 'tabbit-'))
    defer(t, () => rmSync(outside, { recursive: true }))
    const stray = `require('fs').writeFileSync(${JSON.stringify(join(outside, 'file'))}, '')\n`
    const { use } = await project({ answer: block(stray) })
    assert.match(
      await use(draft({ checks: ['node sum.js'] })),
      /^Error: Nothing landed.*(EACCES|EPERM|EROFS)/s,
    )
    assert.deepEqual(readdirSync(outside), [])
  })

  await t.test('a user’s hook can deny a check or a write', async () => {
    const { use, status } = await project()
    const denial = /Your (bash|pwsh|write) tool refused: Not on my machine\. A draft can do only what/
    assert.match(await use(draft({ checks: ['echo forbidden'] })), denial)
    assert.equal(gateway.requests.length, 1, 'the child is not asked to repair a denial')
    assert.match(await use(draft({ checks: ["echo 'anchored'"] })), denial)
    assert.match(await use(tabbit({ write_to: ['forbidden.js'] })), denial)
    assert.equal(status(), '')
  })

  await t.test('an approval that is due between turns fails the draft, and says how to get it', async () => {
    const { session, status } = await project()
    const release = gateway.hold()
    parent.script.push(tabbit({ write_to: ['sensitive.js'], run_in_background: true }))
    await session.prompt()
    await until(async () => (await session.history()).some(({ type }) => type === 'turn/end'))
    release()
    await parent.heard('cannot ask between turns. Call again with run_in_background: false.')
    await session.idle()
    assert.equal(status(), '')
  })

  await t.test(
    'a read-only session and the minimal preset are refused before the model is asked',
    async () => {
      const { use, session } = await project()
      await session.command('/permission read-only')
      for (const args of [{}, { checks: [] }, { run_in_background: true }]) {
        assert.match(await use(draft(args)), /^Error: This session is read-only.* Ask the user/)
      }
      assert.equal(gateway.requests.length, 0)

      const minimal = await project({ preset: 'minimal' })
      assert.match(await minimal.use(draft()), /^Error: .*you have no write tool\. Leave out `write_to`/)
      assert.equal(gateway.requests.length, 0)
    },
  )

  await t.test('the code preset drafts from run_code, in both modes', async () => {
    const { use, read, session } = await project({ preset: 'code' })
    const run = ({ name, args }) =>
      call('run_code', { description: 'Draft', code: `return tools.${name}(${JSON.stringify(args)})` })
    assert.match(await use(run(draft())), /Landed 1 file, checked/)
    await use(run(draft({ write_to: ['other.js'], checks: ['node other.js'], run_in_background: true })))
    await parent.heard('other.js +1 (new)')
    await session.idle()
    assert.deepEqual(['sum.js', 'other.js'].map(read), [RIGHT, RIGHT])
  })

  await t.test('open delegations are listed once, again after compaction, and not once read', async () => {
    const { use, session, checksStart, endChecks } = await project()
    await session.ask('Some history to compact. '.repeat(200))
    assert.doesNotMatch(parent.requests.at(-1).text, /Open delegations/)

    const job_id = jobIn(await use(slowDraft({ run_in_background: true })))
    const running = `Open delegations:\n- ${job_id} (The task): running`
    await checksStart()
    await session.ask()
    assert.equal(count(parent.requests.at(-1).text, running), 1)

    const compact = async () => assert.equal((await session.command('/compact')).result.kind, 'success')
    await compact()
    await session.ask('More history to compact. '.repeat(200))
    assert.ok(news(parent.requests.at(-1)).includes(running))

    parent.script.push(call('job_output', { job_id }))
    endChecks()
    await parent.heard('Landed 1 file')
    await session.idle()
    const [unread, read] = parent.requests.slice(-2).map(news)
    assert.ok(unread.includes(`- ${job_id} (The task): ended, read it with job_output`))
    assert.match(read, /^Landed 1 file.*\[status: completed\]$/s)

    await compact()
    await session.ask()
    assert.doesNotMatch(parent.requests.at(-1).text, /Open delegations/)
  })

  await t.test('a turn that would leave a finished draft unread is held open once', async () => {
    const { use, session, endChecks } = await project()
    await use(slowDraft({ run_in_background: true }))
    const before = parent.requests.length
    endChecks()
    await parent.heard('Landed 1 file')
    await session.idle()
    assert.equal(parent.requests.length - before, 2, 'DSH’s notice, then the result')
    await session.ask()
    assert.equal(parent.requests.length - before, 3)
    assert.equal(count(parent.requests.at(-1).text, 'Landed 1 file'), 1)
  })

  await t.test('the longer advice is a skill, loaded on demand', async () => {
    const { use } = await desk()
    assert.match(await use(call('skill', { name: 'tabbit-brain' })), /## Checked drafts/)
    assert.match(parent.requests[0].text, /`tabbit-brain`: .*subagent_tabbit/)
    assert.doesNotMatch(parent.requests[0].text, /## Checked drafts/)
  })
})

test('headless waits for a background draft, and tells the agent what landed', async (t) => {
  const home = await createHome(t, {
    files: PROJECT,
    answer: [block(WRONG), block(RIGHT)],
    script: [
      draft({ run_in_background: true }),
      say('Finished early.'),
      say('Noted.'),
      (request) => say(request.last),
    ],
  })
  commitAll(home.workspace)
  const release = home.gateway.hold()
  const exited = home.runHeadless()
  await home.parent.request(1)
  release()
  const { code, stdout } = await exited
  assert.equal(code, 0)
  assert.match(stdout, /Landed 1 file, checked, in 2 rounds/)
  assert.equal(git(home.workspace, 'status', '--porcelain', '--ignored'), ' M sum.js\n')
})

test('a subagent’s draft names the whole chain of delegation', async (t) => {
  const home = await createHome(t, {
    files: PROJECT,
    answer: block(RIGHT),
    script: [
      call('subagent', { description: 'Fix', prompt: 'Fix the sum.', run_in_background: false }),
      draft(),
      (request) => say(request.last),
      (request) => say(request.last),
    ],
  })
  commitAll(home.workspace)
  assert.match((await home.runHeadless()).stdout, /Written by \S+ as child \S+ for session-\S+ > \S+\.\n/)
})
