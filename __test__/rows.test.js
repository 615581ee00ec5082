// What the user sees of delegations in the conversation.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { test } from 'node:test'
import { newPage, startBrowser } from './support/browser.js'
import { openConversation, storeOldSessions } from './support/conversation.js'
import {
  call,
  commitAll,
  createHome,
  inBackground,
  inForeground,
  say,
  sendMessage,
  until,
  writeFiles,
} from './support/index.js'

const MARKUP = '<img src=x onerror="throw 1">{ $label }'
const source = (operator) => `module.exports = (a, b) => a ${operator} b\n`
const file = (path, text) => `${path}\n\`\`\`js\n${text}\`\`\`\n`
const numbered = (count) => Array.from({ length: count }, (_, at) => `exports.n${at} = ${at}\n`).join('')

const PROJECT = {
  '.gitignore': 'go\n',
  'sum.js': source('-'),
  'test.js': `const sum = require('./sum.js')(2, 3)
    console.log('2 + 3 gave ' + sum)
    process.exit(sum === 5 ? 0 : 3)`,
}
const DRAFT = { description: 'Fix the sum', write_to: ['sum.js'], checks: ['node test.js'] }

async function start(t) {
  const home = await createHome(t)
  const [web, browser] = await Promise.all([home.startWeb(), startBrowser(t)])
  let count = 0

  /** A conversation with a repository of its own, open on a page. */
  async function converse(t, answer, files = {}, preset = 'standard') {
    const title = `Talk ${++count}.`
    const workspace = join(home.user, `project-${count}`)
    writeFiles(workspace, { ...PROJECT, ...files })
    commitAll(workspace)
    home.gateway.answer = answer
    const session = await web.createSession(preset, workspace)
    // DSH lists no blank session.
    await session.ask('Hello.')
    const page = await newPage(t, browser)
    const open = () => openConversation(page, web, session, title)
    await open()
    function prompt(...steps) {
      home.parent.script.push(...steps)
      return session.prompt()
    }
    return { ...rowsOn(page), page, session, workspace, open, prompt }
  }
  return { home, web, browser, converse }
}

const rowsOn = (page) => ({
  /** Waits for the first row with this text in its line. */
  async row(text) {
    const row = page.locator('.tabbit-work', { has: page.getByRole('button', { name: text }) }).first()
    await row.waitFor()
    return row
  },
  produced: () => page.locator('[data-produced-files-row]').allInnerTexts(),
})

async function assertShows(row, ...texts) {
  const shown = await row.innerText()
  for (const text of texts) assert.ok(shown.includes(text), `"${text}" is not in:\n${shown}`)
}

test('in the conversation', async (t) => {
  const { home, web, converse } = await start(t)
  const { gateway, parent } = home

  await t.test('a draft shows its files, diff and checks, and joins what DSH’s write produced', async (t) => {
    const reply = file('sum.js', source('+')) + file('docs/note.js', `// ${MARKUP}\n`)
    const { page, row, produced, prompt, workspace } = await converse(t, reply)
    const draft = { ...DRAFT, write_to: ['sum.js', 'docs/note.js'], checks: ['node -v', 'node test.js'] }
    await prompt(call('write', { file_path: 'own.txt', content: 'x' }), inForeground('Add.', draft))

    const landed = await row('Fix the sum landed: 2 files changed, 2 checks passed')
    await assertShows(landed, 'a - b', 'a + b', MARKUP, 'Passed, but passes on broken files too')
    await landed.getByRole('button', { name: 'node test.js' }).click()
    await assertShows(landed, '2 + 3 gave 5')
    await until(async () => (await produced()).join() === 'own.txt\nsum.js\nnote.js')
    assert.ok(!parent.requests.at(-1).text.includes('gave 5'))

    const opened = Promise.withResolvers()
    await page.route('**/api/host.openPath', (route) => opened.resolve(route.request().postDataJSON()))
    await landed.getByRole('button', { name: 'docs/note.js' }).click()
    assert.equal(join((await opened.promise).payload.path), join(workspace, 'docs/note.js'))
  })

  await t.test('in the background it shows each step, and outlasts a restart and a branch', async (t) => {
    const wait = `require('./sum.js')
      setInterval(() => require('fs').existsSync(process.argv[2]) && process.exit(), 20)`
    const answer = ({ last }) => file('sum.js', source(last.includes('gave 6') ? '+' : '*'))
    const { page, row, produced, prompt, open, session, workspace } = await converse(t, answer, {
      'wait.js': wait,
    })
    const releases = [gateway.hold(), gateway.hold()]
    const checks = ['node test.js', `node wait.js "${join(workspace, 'go')}"`]
    await prompt(inBackground('Add.', { ...DRAFT, checks }), say('Started.'))
    await row('Fix the sum: writing the draft')
    releases[0]()
    await row('Fix the sum: repairing the draft, round 2 of 3')
    releases[1]()
    await row(/Fix the sum: (check 2 of 2, node wait|checking the draft)/)
    assert.deepEqual(await produced(), [])
    parent.script.push(({ last }) => call('job_output', { job_id: /subagent-\d+/.exec(last)[0] }))
    writeFiles(workspace, { go: '' })

    async function assertLanded() {
      await row(/^Tabbit report Fix the sum landed: 1 file changed, 2 checks passed/)
      await assertShows(await row(/^Tabbit Fix the sum landed/), 'a - b', 'a + b')
    }
    await assertLanded()
    await session.idle()
    await web.restart()
    await open()
    await assertLanded()
    assert.deepEqual(await produced(), ['sum.js'])

    const { sessionId } = await web.api('session.fork', { sessionId: session.id })
    await openConversation(page, web, web.session(sessionId), 'A branch')
    await assertLanded()
  })

  await t.test(
    'a draft that did not land shows the check that stopped it, and produces nothing',
    async (t) => {
      const { page, row, produced, prompt, session } = await converse(t, file('sum.js', source('*')))
      await prompt(inBackground('Add.', { ...DRAFT, checks: ['node test.js', 'node -v'] }), say('Started.'))
      const failed = await row(/^Tabbit Fix the sum failed: .* 3 rounds. The draft did not pass node test.js/)
      await assertShows(failed, 'did not land', 'a * b', 'Failed with exit code 3', '2 + 3 gave 6', 'Not run')
      assert.equal(await failed.getByRole('button', { name: 'sum.js' }).count(), 0)
      await parent.heard('(Fix the sum) failed.\nError: Nothing landed')
      await session.idle()
      assert.deepEqual(await produced(), [])
      assert.doesNotMatch(await page.locator('body').innerText(), /finished/)
    },
  )

  await t.test('a huge diff is cut and counted, and holds no secret', async (t) => {
    const token = ['ghp', 'aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA3'].join('_')
    const answer = ({ last }) =>
      file('keys.js', `export ${/const .*/.exec(last)[0]}\n`) + file('big.js', numbered(5000))
    const { row, prompt } = await converse(t, answer, { 'keys.js': `const token = '${token}'\n` })
    await prompt(inForeground('Write.', { description: 'Big', write_to: ['keys.js', 'big.js'] }))
    const landed = await row('Big landed: 2 files changed, unchecked')
    await assertShows(
      landed,
      '+5000',
      'export const token',
      'n597 ',
      '4,402 more changed lines are not shown.',
    )
    assert.ok(!(await landed.textContent()).includes(token))
  })

  await t.test(
    'of three background children, the one that failed stands out, in either language',
    async (t) => {
      const answer = ({ last }, reply) => (last === 'Check speed' ? reply.finish() : 'Fine.')
      const { page, row, prompt, session } = await converse(t, answer)
      const calls = ['Check style', 'Check speed', MARKUP].map((label) =>
        inBackground(label, { description: label }),
      )
      await prompt(calls, say('Started.'))
      for (const title of ['Tabbit', 'Tabbit report']) {
        await row(`${title} Check style finished`)
        await row(`${title} ${MARKUP} finished`)
        await row(new RegExp(`^${title} Check speed failed: .*empty answer`))
      }
      assert.equal(await page.locator('.tabbit-work[data-state=failed]').count(), 2)
      const summaries = (await session.history()).map(({ data }) => data.source?.summary)
      assert.ok(summaries.some((summary) => /^Check speed failed: .*empty answer/.test(summary)))
      // Other context stays DSH's.
      await page.getByText('Context injection').first().waitFor()

      await web.updateSettings({ preference: 'zh' }, 'locale')
      t.after(() => web.updateSettings({ preference: 'en' }, 'locale'))
      await row(/^Tabbit 汇报 Check speed 失败：.*空回答/)
    },
  )

  await t.test('each follow-up has its own outcome', async (t) => {
    const { row, prompt, session } = await converse(t, ({ last }, reply) =>
      last === 'Two.' ? reply.finish() : 'Fine.',
    )
    await prompt(inBackground('One.'), say('Started.'))
    await row('Tabbit report A task finished')
    await session.idle()
    await prompt(sendMessage('Two.'))
    await row('Tabbit report A task failed')
    await row('Tabbit A task finished')
  })

  await t.test('a split and an exploration that are waited for show their progress', async (t) => {
    const answer = ({ last }) =>
      last.includes('You asked') || !last.includes('Seek') ? 'Found.' : '```need\nsum.js\n```'
    const { row, prompt } = await converse(t, answer, { 'big.js': numbered(1800) })
    const finishPart = gateway.hold()
    await prompt(inForeground('Read.', { description: 'Read', files: ['big.js'], split: true }))
    await row('Read: 2 of 3 parts read')
    const finishMerge = gateway.hold()
    finishPart()
    await row('Read: merging the answers')
    gateway.hold()()
    const finishSearch = gateway.hold()
    parent.script.push(inForeground('Seek.', { description: 'Seek', explore: ['.'] }))
    finishMerge()
    await row('Read finished')
    await row('Seek: exploring, request 2 of at most 4')
    finishSearch()
    await row('Seek finished')
  })

  await t.test('work that was refused, stopped or cut off by a restart says so', async (t) => {
    const { page, row, prompt, session, open } = await converse(t, () => {})
    await prompt(inForeground('Read.', { description: 'Typo', files: ['none.js'] }), inForeground('Think.'))
    await row('Typo failed: none.js')
    await row('A task: waiting for the answer')
    await session.cancel()
    await row('A task was stopped')
    await prompt(inBackground('Think.', { description: 'Long' }), say('Started.'))
    await row('Long: waiting for the answer')
    await page.getByText('Started.').waitFor()
    await web.restart()
    await open()
    await row('Tabbit Long was interrupted by a restart')
    await prompt()
    await row('Tabbit report Long was interrupted by a restart')
  })

  await t.test('a draft that is called from code shows like any other', async (t) => {
    const { row, prompt, produced } = await converse(t, file('sum.js', source('+')), {}, 'code')
    const { args } = inForeground('Add.', DRAFT)
    await prompt(
      call('run_code', {
        description: 'Draft',
        code: `await tools.subagent_tabbit(${JSON.stringify(args)})`,
      }),
    )
    await assertShows(await row('Fix the sum landed'), 'a + b')
    await until(async () => (await produced()).join() === 'sum.js')
  })

  await t.test('where DSH’s components differ, the diff is plain or DSH draws the row', async (t) => {
    const { page, row, prompt, open } = await converse(t, file('sum.js', source('+')))
    await prompt(inForeground('Add.', DRAFT))
    await row('Fix the sum landed')
    async function openWith(change) {
      await page.route(/dsh-tabbit-brain.*client/, async (route) => {
        const script = await (await route.fetch()).text()
        const body = script.replace(/require\("[^"]*ui-primitives"\)/, `{ ...$&, ${change} }`)
        await route.fulfill({ body, contentType: 'text/javascript' })
      })
      await open()
    }
    await openWith('DiffBlock: ({ labels }) => labels.unknown()')
    await assertShows(await row('Fix the sum landed'), `+ ${source('+').trim()}`, 'Passed')
    await openWith('StateDot: undefined')
    await page.getByText('subagent_tabbit · Fix the sum').waitFor()
  })

  await t.test('without the plugin it still opens, and its notices give their outcome', async (t) => {
    const { page, row, prompt, session, open } = await converse(t, file('sum.js', source('+')))
    await prompt(inBackground('Add.', DRAFT), say('Started.'))
    await row('Fix the sum landed')
    await parent.heard('(Fix the sum) has finished')
    await session.idle()
    writeFiles(home.path, { 'cordis.patch.yml': [{ id: 'tabbit-brain', disabled: true }] })
    await web.stop()
    await web.start()
    await open()
    await page.getByText('Fix the sum finished').waitFor()
    assert.equal(await page.locator('.tabbit-work').count(), 0)
  })
})

test('a conversation that release 0.1.0 stored shows what its log holds', async (t) => {
  const home = await createHome(t)
  const [id] = storeOldSessions(home)
  const web = await home.startWeb()
  await web.createSession()
  const page = await newPage(t, await startBrowser(t))
  await openConversation(page, web, web.session(id), 'Old one')
  const sent = await rowsOn(page).row('was sent to the background')
  await sent.click()
  await assertShows(sent, 'The first task.', 'started subagent')
  await page.getByText(/^Background subagent .* finished/).waitFor()
})
