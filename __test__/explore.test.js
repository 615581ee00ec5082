import assert from 'node:assert/strict'
import test from 'node:test'
import { createUser, startDesks, startGateway, tabbit } from './support/index.js'

const LIMIT = 19_000
const need = (...entries) => `\`\`\`need\n${entries.join('\n')}\n\`\`\``
const handlers = (count) =>
  Array.from({ length: count }, (_, n) => `export function handle${n}(request) {\n  return ${n}\n}\n`).join(
    '',
  )

const FILES = {
  ...Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`src/routes/r${n}.js`, handlers(40)])),
  'src/backoff.js': `${handlers(30)}export function retryDelay(attempt) {\n  return 2 * attempt\n}\n`,
  'src/huge.js': `${handlers(600)}function settle() {\n  return 'needle'\n}\n`,
  'src/.env': 'TOKEN=forbidden',
  'other/plan.txt': 'forbidden',
  'notes.md': 'Delays should double.\n',
}
const QUESTION = { prompt: 'Where is the retry delay computed?', explore: ['src'] }

test('exploring', async (t) => {
  const { parent, gateway, desk } = await startDesks(t)

  await t.test('the first request has the task, the attachments, the line and a ranked list', async () => {
    const { use } = await desk({ files: FILES, answer: 'In src/backoff.js:92, not in src/huge.js:900.' })
    const result = await use(tabbit({ ...QUESTION, files: ['notes.md'] }))
    const [{ last, text, tools }, ...more] = gateway.requests
    assert.match(last, /^Where is the retry.*1\|Delays should double.*92\| {2}return 2 \* attempt/s)
    assert.match(last, /likeliest first.*\nsrc\/backoff\.js .*91\|retryDelay/)
    assert.ok(text.length <= LIMIT && tools.length === 0 && more.length === 0)
    assert.match(result, /62 files searched.* · cites 1 line that it was never shown: src\/huge\.js:900\]$/)
  })

  await t.test('the child goes from an outline to the lines, and gets nothing beyond its scope', async () => {
    const answer = [
      `Not in the routes.\n${need('src/huge.js', 'other/plan.txt', 'src/.env', 'grep:forbid+en')}`,
      ({ last }) =>
        need(`src/huge.js:${last.match(/(\d+)\|(?:function )?handle5\b/)[1]}`, 'grep:function settle'),
      'It is src/huge.js:1802.',
    ]
    const { use } = await desk({ files: FILES, answer })
    const result = await use(tabbit(QUESTION))
    assert.match(result, /It is src\/huge\.js:1802\..*3 requests, [\d,]+ chars in all/s)
    assert.doesNotMatch(result, /never shown|```need/)
    const [, second, third] = gateway.requests
    assert.match(second.last, /other\/plan\.txt is not among the files that you may read/)
    assert.match(third.last, /1802\| {2}return 'needle'.*Not in the routes\./s)
    for (const { text, messages } of gateway.requests) {
      assert.ok(text.length <= LIMIT && messages.length === 2 && !text.includes('forbidden'))
    }
  })

  await t.test('a child that only asks fails after four requests, with what it wanted', async () => {
    const { use } = await desk({ files: FILES, answer: need('src/routes/r7.js') })
    assert.match(await use(tabbit(QUESTION)), /^Error: .*still asked for: src\/routes\/r7\.js.*4 requests/s)
    assert.equal(gateway.requests.length, 4)
  })

  await t.test('in the background, only the answer reaches the parent', async () => {
    const { use, session } = await desk({ files: FILES, answer: [need('grep:settle'), 'Found it.'] })
    assert.match(await use(tabbit({ ...QUESTION, run_in_background: true })), /^started background/)
    assert.doesNotMatch((await parent.heard('Found it.')).text, /grep:settle/)
    await session.idle()
  })

  await t.test('a draft may read the scope, and writes only its target', async () => {
    const answer = [need('grep:function settle'), '### out.js\n```js\nexport default "needle"\n```']
    const { use, read } = await desk({ files: FILES, answer })
    assert.match(await use(tabbit({ ...QUESTION, write_to: ['out.js'] })), /Landed 1 file/)
    assert.match(gateway.requests[0].last, /return 2 \* attempt/)
    assert.match(gateway.requests[1].last, /return 'needle'/)
    assert.equal(read('out.js'), 'export default "needle"\n')
  })

  await t.test('what cannot be explored is refused before any request', async () => {
    const { use } = await desk({ files: FILES })
    for (const [more, cause] of [
      [{ explore: ['scr'] }, /scr does not exist/],
      [{ explore: ['..'] }, /outside the workspace/],
      [{ files: ['src/huge.js'] }, /Nothing was sent.*src\/huge\.js/],
      [{ split: true }, /Leave out `split`/],
    ]) {
      assert.match(await use(tabbit({ ...QUESTION, ...more, run_in_background: true })), cause)
    }
    assert.equal(gateway.requests.length, 0)
  })
})

test('ask --explore prints the answer alone, and previews its first request', async (t) => {
  const gateway = await startGateway(t, [need('grep:function settle'), 'Found it.'])
  const user = createUser(
    t,
    Object.fromEntries(Object.entries(FILES).map(([name, text]) => [`work/${name}`, text])),
  )
  const args = [
    'ask',
    '重试的 retryDelay 在哪里？',
    '--explore',
    '.',
    '--explore',
    '!routes',
    '--url',
    gateway.url,
  ]
  const { requests } = await user.json([...args, '--dry-run'])
  assert.deepEqual([requests.length, gateway.requests.length], [1, 0])
  assert.equal((await user.run(args)).stdout, 'Found it.\n')
  assert.match(gateway.requests[0].last, /92\| {2}return 2 \* attempt/)
  assert.doesNotMatch(gateway.requests[0].last, /routes/)
})
