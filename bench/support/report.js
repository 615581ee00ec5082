// Sampling, and the table's rows.

export const HEADER = '| Measure | Ours | Peer | Result | Target |\n|---|---|---|---|---|'

export const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1]

/** The median of each contender. They take turns, so that a busy moment costs them alike. */
export async function medians(rounds, contenders, { warmUps = 2 } = {}) {
  const samples = contenders.map(() => [])
  for (let round = -warmUps; round < rounds; round++) {
    const order = [...contenders.keys()]
    for (const at of round % 2 ? order.reverse() : order) {
      const sample = await contenders[at](round)
      if (round >= 0) samples[at].push(sample)
    }
  }
  return samples.map(median)
}

export async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export const figure = (value) =>
  (value < 100 ? Number(value.toPrecision(3)) : Math.round(value)).toLocaleString('en')

export function row(measure, { ours, peer = '', result = '', target, met }) {
  const verdict = target ? `${target}: ${met ? 'met' : '**missed**'}` : ''
  console.log(`| ${[measure, ours, peer, result, verdict].join(' | ')} |`)
}

/** A row in which less is better. `factor` is the wanted ratio; `atMost` a ceiling on our own figure. */
export function compare(measure, [ours, theirs], { peer, unit = 'ms', factor, atMost }) {
  const target = factor ? `${factor}x` : atMost && `${figure(atMost)} ${unit}`
  row(measure, {
    ours: `${figure(ours)} ${unit}`,
    peer: `${figure(theirs)} ${unit}, ${peer}`,
    result: `${(theirs / ours).toFixed(1)}x`,
    target,
    met: factor ? theirs / ours >= factor : ours <= atMost,
  })
}

/** A row for the same job at a tenth of the size and in full. */
export function growth(measure, [tenth, full]) {
  row(measure, {
    ours: `${figure(full)} ms`,
    peer: `${figure(tenth)} ms, a tenth of it`,
    result: `${(full / tenth).toFixed(1)}x the time`,
    target: 'linear',
    met: full / tenth <= 11,
  })
}
