// The two exports, beside plain Node.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import {
  launchableGateway,
  startGateway,
  temporaryFolder,
  until,
  writeFiles,
} from '../__test__/support/index.js'
import { ensureGateway, pingGateway } from '../index.js'
import { run } from '../scripts/lib/run.js'
import { compare, medians, timed } from './support/report.js'

const probe = (url) =>
  fetch(`${url}/healthz`)
    .then((response) => response.arrayBuffer())
    .then(
      () => true,
      () => false,
    )

export default async function (t) {
  const folder = temporaryFolder(t)
  process.env.DSH_TABBIT_BRAIN_STATE = folder
  const { url } = await startGateway(t)

  const clocked = (work) =>
    `const start = performance.now()\nif (${work}) console.log(performance.now() - start)`
  writeFiles(folder, {
    'ours.mjs': clocked(
      `await (await import('${import.meta.resolve('../index.js')}')).pingGateway('${url}')`,
    ),
    'fetch.mjs': clocked(`await fetch('${url}/healthz')`),
  })
  const fresh = (file) => async () => Number.parseFloat(await run(process.execPath, [file], { cwd: folder }))
  compare('Import to first probe, fresh process', await medians(31, ['ours.mjs', 'fetch.mjs'].map(fresh)), {
    peer: '`fetch`',
    factor: 5,
  })

  const pinging = (ping, width) => () =>
    timed(async () =>
      assert.ok((await Promise.all(Array.from({ length: width }, () => ping(url)))).every(Boolean)),
    )
  const pings = (width) => medians(201, [pinging(pingGateway, width), pinging(probe, width)], { warmUps: 20 })
  compare('Later probes', await pings(1), { peer: '`fetch`' })
  compare('64 probes at once', await pings(64), { peer: '`fetch`' })

  /** From the gateway's port opening, at a different point of the second each round, to the caller knowing. */
  const lag = (ensure) => async (round) => {
    const gateway = await launchableGateway(t, { delayMs: 100 + Math.max(round, 0) * 110 })
    await ensure(gateway.settings)
    const noticed = process.hrtime.bigint()
    return Number(noticed - BigInt((await until(() => gateway.launches()[0])).readyAt)) / 1e6
  }
  async function poll({ gatewayUrl, gatewayStartCommand, gatewayStartCwd: cwd }) {
    spawn(gatewayStartCommand, { cwd, shell: true, stdio: 'ignore' }).unref()
    while (!(await probe(gatewayUrl))) await sleep(1000)
  }
  compare(
    'Lag after a launched gateway is ready',
    await medians(9, [ensureGateway, poll].map(lag), { warmUps: 0 }),
    { peer: 'one-second poll', atMost: 25 },
  )
}
