import assert from 'node:assert/strict'
import { test } from 'node:test'
import { commitAll, inBackground, startDesks, startedChild, tabbit } from './support/index.js'

const step = (n) => `function step${n}(x) {\n  const next = x + ${n}\n  return next\n}\n\n`
const steps = (count) => Array.from({ length: count }, (_, n) => step(n)).join('')
const [SMALL, LARGE] = [steps(60), `${steps(5000)}module.exports = { step7, step4321 }\n`]

const fenced = (text, label = '') => `\`\`\`${label}\n${text}\n\`\`\``
const edit = (search, replace) => `a.js\n<<<<<<< SEARCH\n${search}\n=======\n${replace}\n>>>>>>> REPLACE\n`
const draft = (args) => tabbit({ write_to: ['a.js'], ...args })

test('edits in the web UI', async (t) => {
  const { parent, gateway, desk } = await startDesks(t)

  await t.test(
    'a large file is edited after the child has asked for more and repaired its draft',
    async () => {
      const answer = [
        fenced('grep:function step4321', 'need'),
        `**a.js**\n${fenced(edit('const next = x + 4321', 'const next = x * 4321').slice(5))}`,
        `${fenced('@@ -1,2 +1,2 @@\n-  const next = x * 4321\n+  const next = x - 4321', 'diff')}\nIt may now be negative.`,
      ]
      const test = `require('node:assert').equal(require('./a.js').step4321(1), -4320)`
      const { use, read, workspace } = await desk({ files: { 'a.js': LARGE, 'test.js': test }, answer })
      commitAll(workspace)
      const result = await use(draft({ prompt: 'Make step7 subtract.', checks: ['node test.js'] }))

      assert.equal(read('a.js'), LARGE.replace('x + 4321', 'x - 4321'))
      assert.match(result, /^Landed 1 file, checked, in 2 rounds\./)
      assert.match(result, /- {2}const next = x \+ 4321\n\+ {2}const next = x - 4321\n/)
      assert.match(result, /<answer>\nIt may now be negative\.\n<\/answer>.* 3 requests, /s)
      assert.ok(result.length <= 1500, result)
      const [first, second, repair] = gateway.requests.map(({ last }) => last)
      assert.ok(first.includes('x + 7\n') && !first.includes('x + 4321'), first)
      assert.ok(second.includes('x + 4321'), second)
      assert.match(repair, /const next = x \* 4321.*- {2}const next = x \+ 4321.*4321 == -4320/s)
    },
  )

  await t.test('repeated code is edited where the range shows it, and otherwise not at all', async () => {
    const { use, read } = await desk({
      files: { 'a.js': LARGE },
      answer: edit('  return next', '  return 0'),
    })
    assert.match(await use(draft()), /^Error: Nothing landed.* matches \d+ places/)
    assert.equal(read('a.js'), LARGE)
    assert.match(await use(draft({ write_to: ['a.js:501-505'] })), /^Landed 1 file, unchecked, in 1 round/)
    assert.equal(read('a.js'), LARGE.replace('x + 100\n  return next', 'x + 100\n  return 0'))
  })

  await t.test('a reply that is not the file never replaces it', async () => {
    for (const answer of [
      `I need the test output. Run:\n${fenced('npm test', 'sh')}`,
      `${fenced(step(3), 'js')}\nThe rest stays the same.`,
      fenced('{"error": {"message": "Too many requests"}}'),
      fenced(`${steps(58)}// ... 省略 ...`, 'js'),
      edit(step(3).trim(), 'function step3(y) {\n  // wie zuvor\n}'),
    ]) {
      const { use, read } = await desk({ files: { 'a.js': SMALL }, answer })
      assert.match(await use(draft()), /^Error: Nothing landed after 3 rounds/)
      assert.equal(read('a.js'), SMALL)
    }
  })

  await t.test('most of a file goes on the child’s explicit word', async () => {
    const answer = ({ last }) => `${fenced(step(0).trim())}\n${/DELETE .*/.exec(last) ?? ''}`
    const { use, read } = await desk({ files: { 'a.js': SMALL }, answer })
    assert.match(await use(draft()), /^Landed 1 file, unchecked, in 2 rounds/)
    assert.equal(read('a.js'), `${step(0).trim()}\n`)
  })

  await t.test('code that holds a reasoning mark is not taken for reasoning', async () => {
    const line = String.raw`  print("\n</think>\n")`
    const { use, read } = await desk({ files: { 'a.js': SMALL }, answer: edit('  const next = x + 3', line) })
    assert.match(await use(draft()), /^Landed/)
    assert.ok(read('a.js').includes(line))
  })

  await t.test('a list in one string names its files', async () => {
    const { use, read } = await desk({ answer: `${fenced('// a.json\n[]')}\n${fenced('### b.js\nrun()')}` })
    assert.match(await use(draft({ write_to: '`a.json`, `b.js`' })), /^Landed 2 files/)
    assert.deepEqual([read('a.json'), read('b.js')], ['[]\n', 'run()\n'])
  })

  await t.test(
    'subagent_id with write_to applies that child’s design, on its model and persona',
    async () => {
      const answer = ['Subtract in step 3.', edit('  const next = x + 3', '  const next = x - 3')]
      const { use, read, session } = await desk({ files: { 'a.js': SMALL }, answer })
      gateway.models.push('Designer')
      const release = gateway.hold()
      let apply
      parent.script.push(
        inBackground('What is wrong?', { model: 'Designer', persona: 'You design.' }),
        (request) => (apply = draft({ subagent_id: startedChild(request), prompt: 'Now apply it.' })),
      )
      const asked = session.ask()
      await parent.heard('That child has not answered yet')
      release()
      await asked
      await parent.heard('Subtract in step 3.')
      await session.idle()

      assert.match(await use(apply), /^Landed 1 file/)
      assert.equal(read('a.js'), SMALL.replace('x + 3\n', 'x - 3\n'))
      const { system, last, body } = gateway.requests[1]
      assert.deepEqual([system, body.model], ['You design.', 'Designer'])
      assert.match(last, /What is wrong\?.*Subtract in step 3\..*Now apply it\./s)
      assert.match(await use(draft({ subagent_id: 'nobody' })), /^Error: .*"nobody".*Leave out `subagent_id`/)
    },
  )
})
