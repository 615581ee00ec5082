// Where a short delegation's time goes, by the events in DSH's own log.
import { inForeground } from '../__test__/support/index.js'
import { compare, median } from './support/report.js'
import { openStage, stream, viaStock } from './support/stage.js'

const PHASES = [
  ['DSH flushes the parent’s log and creates the child', 'parent tool/call', 'subagent turn/start'],
  ['DSH creates the child’s log and builds its prompt', 'subagent turn/start', 'subagent request/context'],
  ['The request and its answer', 'subagent request/context', 'subagent turn/end'],
  ['The result is returned', 'subagent turn/end', 'parent tool/result'],
]

export default async function (t) {
  const patch = [{ insert: [{ id: 'timeline', name: import.meta.resolve('./support/timeline.js') }] }]
  const { perform } = await openStage(t, { answer: stream(['Yes.']), patch })

  async function phasesOf(tool) {
    const { ms, session } = await perform(tool('Think.'))
    const moments = JSON.parse((await session.command('/timeline')).result.text)
    const phases = PHASES.map(([, from, to]) => moments[to] - moments[from])
    return [...phases, phases.reduce((rest, phase) => rest - phase, ms)]
  }
  const samples = [[], []]
  for (let round = 0; round < 40; round++) {
    for (const [at, tool] of [inForeground, viaStock].entries()) samples[at].push(await phasesOf(tool))
  }
  for (const [at, name] of [...PHASES.map(([name]) => name), 'The parent’s own step'].entries()) {
    const both = samples.map((rounds) => median(rounds.slice(10).map((phases) => phases[at])))
    compare(`Profile: ${name}`, both, { peer: 'stock child' })
  }
}
