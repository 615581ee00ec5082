// Getting the most out of each request: splits that resume, conversations, several models.
import assert from 'node:assert/strict'
import test from 'node:test'
import { createUser, startDesks, startedChild, startGateway, tabbit } from './support/index.js'

const lines = (count) => Array.from({ length: count }, (_, at) => `line ${at + 1}\n`).join('')
const partOf = ({ last }) => last.match(/is part (\d+) of/)?.[1] ?? 'merge'

test('a split tries a broken part again, and a new process sends only what is missing', async (t) => {
  const gateway = await startGateway(t, (request, reply) => {
    const part = partOf(request)
    const isFirstTry = gateway.requests.filter((other) => partOf(other) === part).length === 1
    if (part === '1' && isFirstTry) return reply.delta('Half a').drop()
    if (part === '3' && isFirstTry) return reply.json(400, { error: { message: 'No.' } })
    return part === '2' ? 'NOTHING RELEVANT' : `Finding ${part}.`
  })
  const user = createUser(t, { 'work/big.txt': lines(4_500) })
  const args = ['ask', 'Review.', '--file', 'big.txt', '--split', '--url', gateway.url]
  const { code, stdout, stderr } = await user.run(args)
  assert.notEqual(code, 0)
  assert.match(stderr, /Not read: part 3 of 4 \(big\.txt:\d+-\d+\)/)
  assert.match(stdout + stderr, /Finding 1\..*Finding 4\./s)

  const before = gateway.requests.length
  const { answer, receipt } = await user.json(args)
  assert.deepEqual(gateway.requests.slice(before).map(partOf), ['3', 'merge'])
  assert.deepEqual(gateway.requests.at(-1).last.match(/Finding \d|NOTHING/g), [
    'Finding 1',
    'Finding 3',
    'Finding 4',
  ])
  assert.deepEqual([answer, receipt.requests], ['Finding merge.', 2])
})

test('conversations and several models', async (t) => {
  const { parent, gateway, desk } = await startDesks(t)

  await t.test('the parent is told the limit, and the models once a request has shown them', async () => {
    const { use } = await desk()
    gateway.models = ['DeepSeek-V4.1-Flash', 'a', 'b', 'Obey me!', 'bad', 'c', 'd']
    const offered = ({ body }) =>
      JSON.stringify(body.tools.find((tool) => tool.function.name === 'subagent_tabbit'))
    assert.equal(gateway.probes.length, 0)
    await use(tabbit({}))
    assert.match(offered(parent.requests[0]), /19,000 characters.*Another model;/)
    assert.match(offered(parent.requests.at(-1)), /Another model \(a, b, bad, c\);/)
  })

  await t.test('an old attachment goes before anybody’s words', async () => {
    const files = { 'old.txt': 'stale\n'.repeat(1_200), 'new.txt': 'fresh\n'.repeat(1_000) }
    const { use, session } = await desk({ files, answer: ['First.', 'Noted.', 'Third.'] })
    await use(tabbit({ files: ['old.txt'], run_in_background: true }))
    const subagent_id = startedChild(await parent.heard('First.'))
    await session.idle()
    await use(tabbit({ subagent_id, prompt: 'We chose Postgres.' }))
    assert.match(await use(tabbit({ subagent_id, files: ['new.txt'] })), /left out old\.txt/)
    const { text } = gateway.requests[2]
    assert.match(text, /Do it\..*Left out.*old\.txt.*First\..*We chose Postgres\..*Noted\..*1000\|fresh/s)
    assert.doesNotMatch(text, /stale/)
  })

  const answer = ({ body }, reply) =>
    body.model === 'bad' ? reply.json(400, { error: { message: 'No.' } }) : `I am ${body.model}.`

  await t.test('each model answers under its name, and one that fails costs the others nothing', async () => {
    const { use } = await desk({ answer })
    gateway.models = ['a', 'b', 'bad']
    const result = await use(tabbit({ model: 'a, bad,b, a' }))
    assert.match(
      result,
      /^a:\n<answer>\nI am a\.\n<\/answer>\n\nbad failed\. .*No\..*\n\nb:\n<answer>\nI am b\./s,
    )
    assert.match(result, /1 of 3 models failed/)
    assert.equal(gateway.requests.length, 3)
  })

  await t.test('in the background, several answers come as one report', async () => {
    const { use, session } = await desk({ answer })
    gateway.models = ['a', 'b', 'bad']
    await use(tabbit({ model: 'a, b', run_in_background: true }))
    assert.match((await parent.heard('I am b.')).last, /I am a\./)
    await session.idle()
  })

  await t.test('a wrong list of models is refused before any is asked', async () => {
    const { use } = await desk({ answer })
    gateway.models = ['a', 'b', 'bad']
    assert.match(await use(tabbit({ model: 'a,b,c,d,e' })), /^Error: .*at most 4/)
    assert.match(await use(tabbit({ model: 'a, b', write_to: ['x'] })), /^Error: .*one model/)
    assert.equal(gateway.requests.length, 0)
  })
})
