// Real commits through `write_to`, with a scripted child. It shows reach and cost, not how well a model edits.
// BENCH_CLONE names the git clone whose history is replayed; by default, this one.
import assert from 'node:assert/strict'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { say, startDesks, tabbit, temporaryFolder, writeFiles } from '../__test__/support/index.js'
import { root } from '../scripts/lib/project.js'
import { run } from '../scripts/lib/run.js'
import { AIDER_VERSION, aiderPython } from './support/aider.js'
import { commits, sidesOf } from './support/commits.js'
import { block, replyTo } from './support/editor.js'
import { HABITS } from './support/habits.js'
import { compare, figure, median, row } from './support/report.js'
import { source } from './support/stage.js'

const COMMITS = 200
const REQUEST = 19_000
const REPLIES_PER_HABIT = 10
/** A parent's conversation grows with each call, which slows the rig and nothing else. */
const CALLS_PER_SESSION = 20

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0)
const quotedSize = (files) =>
  sum(files.flatMap(({ hunks }) => hunks.map((hunk) => sidesOf(hunk)[0].join('\n').length)))
const share = (part, whole) => `${part} of ${whole} (${figure((part / whole) * 100)}%)`

export default async function (t) {
  const log = join(temporaryFolder(t), 'trace.log')
  const { desk, parent, gateway } = await startDesks(t, {
    settings: { diagnostics: true, diagnosticsPath: log },
  })
  let [calls, opened, nextStep] = [0]

  /** Keeps the parent's turn open. Resolves when the parent next asks its model, which then waits for `nextStep`. */
  function untilAsked() {
    const [asked, step] = [Promise.withResolvers(), Promise.withResolvers()]
    parent.script.push((request) => {
      nextStep = step.resolve
      asked.resolve(request)
      return step.promise
    })
    return asked.promise
  }

  async function newSession() {
    nextStep?.(say('Done.'))
    await opened?.session.idle()
    opened = await desk()
    await Promise.all([untilAsked(), opened.session.prompt()])
  }

  /** Drafts the change from each file's `before` to its `after`, and says what came of it. */
  async function draft(files, args, answer) {
    if (calls++ % CALLS_PER_SESSION === 0) await newSession()
    const existing = files.filter(({ before }) => before !== null)
    writeFiles(opened.workspace, Object.fromEntries(existing.map(({ name, before }) => [name, before])))
    Object.assign(gateway, { answer, requests: [] })
    const given = { write_to: files.map(({ name }) => name), ...args }
    const asked = untilAsked()
    nextStep(tabbit(given))
    const result = (await asked).toolResults.at(-1)
    const landed = result.startsWith('Landed')
    const isRight = landed && files.every(({ name, after }) => opened.read(name) === after)
    for (const { name } of files) rmSync(join(opened.workspace, name), { force: true })
    const traffic = JSON.stringify(given).length + result.length
    return { landed, isRight, result, traffic, requests: gateway.requests.length }
  }

  const history = [...commits(process.env.BENCH_CLONE ?? root, COMMITS)]
  await replay(history, draft)
  await habits(history, draft, t)
  await manyEdits(draft, log, t)
  nextStep(say('Done.'))
}

async function replay(history, draft) {
  const outcomes = []
  for (const { id, subject, files } of history) {
    const outcome = await draft(files, { prompt: subject || 'Change it.' }, ({ last }) =>
      replyTo(last, files),
    )
    if (!outcome.isRight)
      console.error(`${id.slice(0, 8)}: ${outcome.result.replaceAll('\n', ' ').slice(0, 200)}`)
    outcomes.push({ ...outcome, byHand: byHand(files), isHuge: quotedSize(files) > REQUEST })
  }
  const right = outcomes.filter(({ isRight }) => isRight)
  const wrong = outcomes.filter(({ landed, isRight }) => landed && !isRight).length
  const met = right.length >= outcomes.length * 0.95
  row('Commits that land byte for byte', { ours: share(right.length, outcomes.length), target: '95%', met })
  const small = outcomes.filter(({ isHuge }) => !isHuge)
  row('The same, of those whose old lines fit in one request', {
    ours: share(small.filter(({ isRight }) => isRight).length, small.length),
  })
  row('Commits that land in any other form', { ours: wrong, target: '0', met: wrong === 0 })
  row('Requests for each commit', {
    ours: figure(sum(outcomes.map(({ requests }) => requests)) / outcomes.length),
  })
  const traffic = [right.map(({ traffic }) => traffic), right.map(({ byHand }) => byHand)]
  compare('Parent traffic for those that land', traffic.map(sum), { peer: 'by hand', unit: 'chars' })
  compare('The same, for the median commit', traffic.map(median), { peer: 'by hand', unit: 'chars' })
}

/** The least that a parent pays with its own tools: it reads each hunk and nothing else, and then replaces it. */
function byHand(files) {
  const costs = files.flatMap(({ name, before, after, hunks }) => {
    if (!before) return JSON.stringify({ file_path: name, content: after }).length
    return hunks.map((hunk) => {
      const [old_string, new_string] = sidesOf(hunk).map((lines) => lines.join('\n'))
      const read = { file_path: name, offset: hunk.first, limit: hunk.last - hunk.first + 1 }
      return JSON.stringify([read, { file_path: name, old_string, new_string }]).length + old_string.length
    })
  })
  return sum(costs)
}

/** Each reply gets one try, with the lines that it edits shown. */
async function habits(history, draft, t) {
  const isUsable = ({ before, after, hunks }) =>
    before?.endsWith('\n') &&
    after.endsWith('\n') &&
    sum(hunks.map(({ lines }) => lines.join('').length)) < 8000
  const files = history.flatMap(({ files }) => files.filter(isUsable).slice(0, 2))
  const bends = Object.entries(HABITS)
  const cases = files.slice(0, bends.length * REPLIES_PER_HABIT).map((file, n) => {
    const [habit, bend] = bends[n % bends.length]
    return { ...file, habit, reply: bend(file.name, file.hunks) }
  })
  const ours = []
  for (const file of cases) {
    const write_to = file.hunks.map(({ first, last }) => `${file.name}:${first}-${last}`)
    const refusal = (_, reply) => reply.json(400, { error: 'One try only' })
    const outcome = await draft([file], { write_to }, [file.reply, refusal])
    if (!outcome.isRight)
      console.error(`${file.habit}: ${outcome.result.replaceAll('\n', ' ').slice(0, 300)}`)
    ours.push(outcome)
  }
  const theirs = (await withAider(cases, t)).map(({ text }, n) => ({
    landed: text !== null,
    isRight: text === cases[n].after,
  }))
  const [right, wrong] = [({ isRight }) => isRight, ({ landed, isRight }) => landed && !isRight].map((is) =>
    [ours, theirs].map((outcomes) => outcomes.filter(is).length),
  )
  const peer = (text) => `${text}, Aider ${AIDER_VERSION}`
  row('Replies with a bad habit that are recovered', {
    ours: share(right[0], cases.length),
    peer: peer(share(right[1], cases.length)),
    target: '99%',
    met: right[0] >= cases.length * 0.99,
  })
  row('Those that give a wrong file', {
    ours: wrong[0],
    peer: peer(wrong[1]),
    target: '0',
    met: wrong[0] === 0,
  })
}

/** Ours is the time that the addon logs for reading the reply, placing its edits and looking for lost lines. */
async function manyEdits(draft, log, t) {
  const lines = source(1_000_000).split('\n').slice(0, -1)
  const step = Math.floor(lines.length / 100)
  const isEdited = (at) => at % step === 1 && at < step * 100
  const changed = lines.map((line, at) => (isEdited(at) ? line.replace('compute', 'measure') : line))
  const around = (all, at) => all.slice(at - 1, at + 2)
  const blocks = [...lines.keys()].filter(isEdited).map((at) => block(around(lines, at), around(changed, at)))
  const [before, after] = [lines, changed].map((all) => `${all.join('\n')}\n`)
  const file = {
    name: 'values.js',
    before,
    after,
    reply: blocks.map((text) => `values.js\n${text}`).join('\n\n'),
  }

  const ours = []
  for (let round = 0; round < 5; round++) {
    const { isRight, result } = await draft([file], {}, file.reply)
    assert.ok(isRight, result)
    ours.push(
      readFileSync(log, 'utf8')
        .match(/(?<=a reply was applied micros=)\d+/g)
        .at(-1) / 1000,
    )
  }
  const theirs = await withAider(Array(3).fill(file), t)
  assert.ok(theirs.every(({ text }) => text === after))
  const times = [ours, theirs.map(({ ms }) => ms)].map(median)
  compare('100 edits in a 1 MB file', times, { peer: `Aider ${AIDER_VERSION}`, atMost: 50 })
}

async function withAider(cases, t) {
  const input = join(temporaryFolder(t), 'cases.json')
  writeFileSync(input, JSON.stringify(cases))
  const script = fileURLToPath(import.meta.resolve('./support/aider_edits.py'))
  return JSON.parse(await run(await aiderPython(), [script, input]))
}
