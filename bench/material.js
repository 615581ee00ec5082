// `files` and `split`, through the tool.
import assert from 'node:assert/strict'
import { call, inForeground, writeFiles } from '../__test__/support/index.js'
import { compare, growth, medians } from './support/report.js'
import { openStage, source, stream, viaStock } from './support/stage.js'

const REVIEW = 'Review this file for bugs.'

export default async function (t) {
  const files = {
    'src/review.js': source(15_000),
    'small.js': source(100_000, 1),
    'large.js': source(1_000_000, 2),
  }
  const { home, perform } = await openStage(t, {
    files,
    answer: stream(['No findings.']),
    settings: { maxConcurrency: 4 },
  })
  const timing = (step, expected) => async () => {
    const { ms, results } = await perform(step)
    assert.match(results[0], expected)
    home.gateway.requests.length = 0
    return ms
  }

  const byPath = inForeground(REVIEW, { files: ['src/review.js'] })
  const retyped = viaStock(`${REVIEW}\n\n${files['src/review.js']}`)
  const generated = [byPath, retyped].map(({ args }) => JSON.stringify(args).length)
  compare('Parent output to delegate a 15,000-character review', generated, {
    peer: 'stock tool',
    unit: 'chars',
    factor: 50,
  })
  const reviews = await medians(12, [timing(byPath, /1 file attached/), timing(retyped, /No findings/)])
  compare('That review, without the time to generate it', reviews, { peer: 'stock tool' })

  const splitting = (file) =>
    timing(inForeground(REVIEW, { files: [file], split: true }), /read in \d+ parts/)
  const splits = await medians(5, ['small.js', 'large.js'].map(splitting), { warmUps: 1 })
  growth('Split of 1,000,000 characters', splits)

  const tree = Array.from({ length: 50_000 }, (_, n) => [
    `tree/${n % 500}/${n}.${n % 10_000 ? 'txt' : 'md'}`,
    `${n}\n`,
  ])
  writeFiles(home.workspace, Object.fromEntries(tree))
  const globs = [
    timing(inForeground(REVIEW, { files: ['tree/**/*.md'] }), /5 files attached/),
    timing(call('glob', { pattern: 'tree/**/*.md' }), /\.md/),
  ]
  compare('Glob over 50,000 files, with its delegation', await medians(5, globs), {
    peer: 'DSH’s glob alone',
    atMost: 1000,
  })
}
