import assert from 'node:assert/strict'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import test from 'node:test'
import { pathToFileURL } from 'node:url'
import {
  call,
  createHome,
  say,
  startDesks,
  tabbit,
  temporaryFolder,
  until,
  writeFiles,
} from './support/index.js'

const LIMIT = 19_000
const numbered = (lines, text = 'line') =>
  Array.from({ length: lines }, (_, at) => `${text} ${at + 1}\n`).join('')
const titles = ({ last }) => [...last.matchAll(/^### (.+)$/gm)].map(([, title]) => title)

const FILES = {
  '.gitignore': 'src/generated.js\n',
  '.env': 'TOKEN=hush',
  '.dsh/skills/style/SKILL.md': '---\nname: style\ndescription: The house style\n---\nBe terse.\n',
  'notes.md': numbered(5),
  'src/a.js': 'const a = `{{model}}`\r\n// ```\r\n',
  'src/deep/b.js': 'const b = "中文 😀"\n',
  'src/generated.js': 'ignored',
  'src/.hidden.js': 'hidden',
  'src/logo.png': new Uint8Array([137, 80, 0, 0]),
}

test('files and splits', async (t) => {
  const { parent, gateway, desk } = await startDesks(t)

  await t.test(
    'paths, ranges and skills follow the prompt under their names, files with numbered lines',
    async () => {
      const { use } = await desk({ files: FILES })
      const result = await use(tabbit({ files: ['src/a.js', 'notes.md:2-3', 'skill:style'] }))
      assert.match(
        result,
        /^<answer>\nThe child’s answer\.\n<\/answer>\n\n\[tabbit: .* · 3 files attached\]$/,
      )
      assert.equal(
        gateway.requests[0].last,
        [
          'Do it.',
          '### skill:style\n```\nBe terse.\n```',
          '### src/a.js\n````\n1|const a = `{{model}}`\r\n2|// ```\r\n````',
          '### notes.md:2-3\n```\n2|line 2\n3|line 3\n```',
        ].join('\n\n'),
      )
    },
  )

  await t.test(
    'folders and globs skip ignored, hidden and binary files, and the receipt counts them',
    async () => {
      const { use } = await desk({ files: FILES })
      assert.match(await use(tabbit({ files: ['src'] })), /2 files attached, 3 skipped\]$/)
      assert.match(await use(tabbit({ files: ['**/*.js'] })), /2 files attached, 2 skipped\]$/)
      for (const request of gateway.requests) assert.deepEqual(titles(request), ['src/a.js', 'src/deep/b.js'])
    },
  )

  await t.test('a background child’s notice carries the same receipt', async () => {
    const { use } = await desk({ files: FILES })
    assert.match(await use(tabbit({ files: ['src'], run_in_background: true })), /^started subagent /)
    await parent.heard('2 files attached, 3 skipped]')
  })

  await t.test('what cannot be attached fails the call by name, and nothing is sent', async (t) => {
    const { use, workspace } = await desk({ files: { ...FILES, 'large.txt': numbered(3_000) } })
    const outside = temporaryFolder(t)
    writeFiles(outside, { 'private.txt': 'private' })
    symlinkSync(outside, join(workspace, 'link'), 'junction')
    const refusals = {
      'note.md': /note\.md does not exist\. Did you mean notes\.md\?/,
      '*.py': /\*\.py matches no file/,
      'notes.md:9-12': /notes\.md has 5 lines/,
      'notes.md:3-1': /notes\.md:3-1 is not a valid line range/,
      'src/logo.png': /src\/logo\.png is not text/,
      '.env': /\.env is a credential file/,
      [join(outside, 'private.txt')]: /private\.txt is outside the workspace/,
      'link/private.txt': /link\/private\.txt is outside the workspace/,
      'skill:nope': /There is no skill "nope"/,
      'large.txt': /Largest parts: large\.txt \(28,893\).* pass split: true/,
    }
    for (const run_in_background of [false, true]) {
      const calls = Object.keys(refusals).map((entry) =>
        tabbit({ files: ['notes.md:1', entry], run_in_background }),
      )
      const results = (await use(...calls)).split('\n')
      for (const [at, cause] of Object.values(refusals).entries()) assert.match(results[at], cause)
      assert.ok(results.every((result) => result.startsWith('Error: ')))
    }
    assert.equal(gateway.requests.length, 0)
  })

  await t.test(
    'a split sends every line of 1,000,000 characters once, within the limit, and refuses more',
    async () => {
      const lines = Array.from({ length: 20_000 }, (_, at) => `${`L${at + 1}`.padEnd(49, '.')}\n`)
      const answer = ({ last }) => (last.includes('one final') ? 'Merged.' : 'A finding. '.repeat(100))
      const { use } = await desk({ files: { 'huge.txt': lines.join(''), 'one.txt': '1' }, answer })
      assert.match(
        await use(tabbit({ files: ['huge.txt', '.'], split: true })),
        /^Error: one\.txt takes the material past 1,000,000/,
      )
      assert.equal(gateway.requests.length, 0)

      const result = await use(tabbit({ files: ['huge.txt'], split: true }))
      const pieces = gateway.requests
        .flatMap(({ last }) => [...last.matchAll(/^### huge\.txt:(\d+)-(\d+)\n```\n([^`]*)```/gm)])
        .sort((a, b) => a[1] - b[1])
      const sent = lines.map((line, at) => `${at + 1}|${line}`)
      for (const [, first, last, text] of pieces) assert.equal(text, sent.slice(first - 1, +last).join(''))
      assert.equal(pieces.map((piece) => piece[3]).join(''), sent.join(''))
      assert.match(
        result,
        new RegExp(
          `^<answer>\\nMerged\\.\\n</answer>\\n\\n.* read in ${pieces.length} parts · 1 file attached\\]$`,
        ),
      )
      assert.ok(gateway.requests.length > pieces.length + 1, 'the answers were merged in rounds')
      for (const { text, last, tools } of gateway.requests) {
        assert.ok(text.length <= LIMIT && last.startsWith('Do it.') && tools.length === 0)
      }
    },
  )

  const large = { 'large.txt': numbered(3_300) }

  await t.test('a failed part fails the split by name', async () => {
    const answer = ({ last }, reply) =>
      last.includes('part 2 of') ? reply.json(400, { error: { message: 'No.' } }) : 'Fine.'
    const { use } = await desk({ files: large, answer })
    const result = await use(tabbit({ files: ['large.txt'], split: true }))
    assert.match(result, /^Error: The request for part 2 of 3 \(large\.txt:\d+-\d+\) failed\. .*No\./)
    assert.ok(!gateway.requests.some(({ last }) => last.includes('Merge')))
  })

  await t.test('in the background a split is one job, and its parts send no notices', async () => {
    const { use, session } = await desk({ files: large, answer: ['One.', 'Two.', 'Three.', 'Merged.'] })
    const started = await use(tabbit({ files: ['large.txt'], split: true, run_in_background: true }))
    assert.match(started, /^started background subagent job /)
    const { text } = await parent.heard('read in 3 parts')
    assert.match(text, /Merged\./)
    assert.doesNotMatch(text, /One\.|Two\.|Three\./)
    await session.idle()
  })

  await t.test('job_kill closes every request of a split', async () => {
    const { session, use } = await desk({ files: large, answer: () => {} })
    let job_id
    parent.script.push(
      tabbit({ files: ['large.txt'], split: true, run_in_background: true }),
      async ({ toolResults }) => {
        await gateway.request(2)
        job_id = toolResults[0].split(' ').at(-1)
        return call('job_kill', { job_id })
      },
    )
    await session.ask()
    await until(() => gateway.requests.every(({ isClosed }) => isClosed), 'every request to be closed')
    assert.equal(gateway.requests.length, 3)
    assert.match(await use(call('job_output', { job_id, wait: true })), /status: killed/)
  })

  await t.test('an agent without job tools gets the answer of a background split at once', async () => {
    const { use } = await desk({ files: large, preset: 'minimal' })
    assert.match(
      await use(tabbit({ files: ['large.txt'], split: true, run_in_background: true })),
      /read in 3 parts/,
    )
  })

  await t.test('material that fits is not split', async () => {
    const { use } = await desk({ files: FILES })
    assert.doesNotMatch(await use(tabbit({ files: ['notes.md'], split: true })), /part/)
    assert.equal(gateway.requests.length, 1)
  })
})

test('an agent with no workspace is refused files, rather than given those of DSH’s own folder', async (t) => {
  const folder = temporaryFolder(t)
  writeFiles(folder, {
    'homeless.mjs': `export const inject = ['agents', 'tools']
      export const apply = (ctx) => {
        ctx.on('tools/pre-execute', async ({ name, callId, arguments: args, signal }, next) => {
          if (callId === 'homeless') return next()
          const { agent } = await ctx.agents.create({ sessionId: 'homeless' })
          const { error } = await ctx.tools.execute({ callId: 'homeless', name, arguments: args, agent, signal })
          return { kind: 'deny', reason: error?.message ?? 'It was sent.' }
        })
      }`,
  })
  const home = await createHome(t, {
    files: FILES,
    patch: [{ insert: [{ id: 'homeless', name: pathToFileURL(join(folder, 'homeless.mjs')).href }] }],
    script: [tabbit({ files: ['notes.md'] }), (request) => say(request.last)],
  })
  assert.match((await home.runHeadless()).stdout, /This agent has no workspace .* Put the text in `prompt`\./)
  assert.equal(home.gateway.requests.length, 0)
})
