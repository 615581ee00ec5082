import assert from 'node:assert/strict'
import { readdirSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import test from 'node:test'
import { commitAll, createHome, startDesks, tabbit, until, writeFiles } from './support/index.js'

const FILES = {
  'fail.cjs': `console.log('\\x1b[31mnot ok\\x1b[0m', process.argv[2]); console.error('at src/b.js:2'); process.exit(3)`,
  // More than DSH's shell returns, so the start is only in the file that it spills to.
  'flood.cjs': `require('fs').appendFileSync('runs', 'x')
    for (let n = 1; n <= 5000; n++) console.log('test', n, 'passed', n === 7 ? 'slowly' : 'well')`,
  'src/b.js': 'function b() {\n  throw new Error()\n}\n',
}

test('commands', async (t) => {
  const { gateway, desk } = await startDesks(t)

  await t.test('output and exit codes reach the child, masked, and not the parent', async () => {
    const { use, workspace } = await desk({ files: FILES, answer: 'See src/b.js:2 and fail.cjs:1.' })
    commitAll(workspace)
    const token = `ghp_${'A1b2C3d4E'.repeat(4)}`
    const result = await use(tabbit({ commands: [`node fail.cjs ${token}`, 'git show'] }))
    const { last } = gateway.requests[0]
    assert.match(
      last,
      /not ok \[masked.*\n\[standard error\]\nat src\/b\.js:2\n\[The command ended with exit code \d\.\]/,
    )
    assert.match(last, /\$ git show\n.*\+ {2}throw new Error\(\).*exit code 0/s)
    assert.ok(!last.includes(token.slice(0, 12)))
    assert.doesNotMatch(result, /not ok|never shown/)
  })

  await t.test('too much output is refused, and can be narrowed or split without running again', async () => {
    const { use, read, workspace } = await desk({ files: FILES })
    const call = { commands: ['node flood.cjs'] }
    const refusal = await use(tabbit(call))
    assert.match(refusal, /^Error: Nothing was sent.*split: true/s)
    const [kept] = refusal.match(/output-\w+/)

    await use(tabbit({ files: [`${kept}:-2`, `${kept}:grep:slowly`] }))
    assert.match(gateway.requests[0].last, /test 5000 passed well\n.*exit code 0.*test 7 passed slowly/s)

    assert.match(await use(tabbit({ ...call, split: true })), /read in \d+ parts.*not run again/)
    const sent = gateway.requests.slice(1).flatMap(({ last }) => last.match(/^test \d+ passed/gm) ?? [])
    assert.deepEqual([new Set(sent).size, read('runs')], [5000, 'x'])
    assert.deepEqual(readdirSync(workspace).sort(), ['fail.cjs', 'flood.cjs', 'runs', 'src'])

    await use(tabbit({ ...call, split: true }))
    assert.equal(read('runs'), 'xx')
  })

  await t.test('a split of output that failed part-way resumes on the same output', async () => {
    const fails = ({ last }, reply) =>
      last.includes('is part 2 ') ? reply.json(400, { error: 'No.' }) : 'Fine.'
    const { use, read } = await desk({ files: FILES, answer: fails })
    const call = tabbit({ commands: ['node flood.cjs'], split: true })
    assert.match(await use(call), /^Error: .*Not read: part 2 /)
    gateway.answer = 'Fine.'
    assert.match(await use(call), / 2 requests, .*kept from an earlier call/)
    assert.equal(read('runs'), 'x')
  })

  await t.test('a trace in the output leads exploring to its line', async () => {
    const others = Array.from({ length: 40 }, (_, n) => [`src/${n}.js`, 'call()\n'.repeat(99)])
    const { use } = await desk({ files: { ...FILES, ...Object.fromEntries(others) } })
    await use(tabbit({ prompt: 'Why?', commands: ['node fail.cjs'], explore: ['src'] }))
    assert.match(gateway.requests[0].last, /2\| {2}throw new Error/)
  })

  await t.test('nothing runs for a call that is wrong in another way', async () => {
    const { use, workspace } = await desk({ files: FILES })
    assert.match(
      await use(tabbit({ commands: ['node flood.cjs'], files: ['absent'] })),
      /absent does not exist/,
    )
    assert.ok(!readdirSync(workspace).includes('runs'))
  })

  await t.test('an agent whose shell reports no exit code is told so', async () => {
    const { use } = await desk({ files: FILES, preset: 'minimal' })
    assert.match(await use(tabbit({ commands: ['node fail.cjs'] })), /^Error: You have no bash or pwsh tool/)
    assert.equal(gateway.requests.length, 0)
  })
})

test('kept output that has expired is removed when DSH starts', async (t) => {
  const home = await createHome(t)
  const folder = join(home.env.DSH_TABBIT_BRAIN_STATE, 'command-output')
  writeFiles(folder, { expired: 'a', fresh: 'b' })
  utimesSync(join(folder, 'expired'), 0, 0)
  await home.startWeb()
  await until(() => readdirSync(folder).length < 2)
  assert.deepEqual(readdirSync(folder), ['fresh'])
})
