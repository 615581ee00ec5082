// What loading the plugin adds to DSH's boot.
import assert from 'node:assert/strict'
import { createHome } from '../__test__/support/index.js'
import { figure, medians, row } from './support/report.js'

export default async function (t) {
  const homes = await Promise.all([createHome(t), createHome(t, { plugin: false })])
  const toFirstRequest = (home) => async () => {
    home.parent.requests.length = 0
    const started = performance.now()
    assert.equal((await home.runHeadless()).code, 0)
    return home.parent.requests[0].at - started
  }
  const [ours, stock] = await medians(41, homes.map(toFirstRequest))
  const percent = (ours / stock - 1) * 100
  row('Headless boot to the first request', {
    ours: `${figure(ours)} ms`,
    peer: `${figure(stock)} ms, without the plugin`,
    result: `${percent < 0 ? '' : '+'}${percent.toFixed(1)}%`,
    target: '+2%',
    met: percent <= 2,
  })
}
