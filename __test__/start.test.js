// What `npm start` does once everything is set up, with a scripted gateway in place of the model.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { delegate } from '../scripts/lib/delegate.js'
import { closedUrl, startGateway } from './support/index.js'

/** A gateway that is down until its command runs: a relay to a scripted one. */
async function onDemand(gateway) {
  const url = await closedUrl()
  const relay = `net.createServer((from) => stream.pipeline(from, net.connect(${gateway.port}, '127.0.0.1'), from, () => {}))
    .listen(${new URL(url).port}, '127.0.0.1')`
  return { url, command: [process.execPath, '--eval', relay] }
}

test('prints the gateway’s answer and the size of what was sent', async (t) => {
  const gateway = await startGateway(t, 'Forty-two.')
  const task = '--six "times" {{seven}} $HOME 七?'
  const { code, stdout, stderr } = await delegate(task, { url: gateway.url, model: 'chosen' })
  assert.equal(code, 0, stderr)
  assert.match(stdout, /^Forty-two\.\n.*\d+ char/s)
  assert.equal(gateway.requests[0].last, task)
  assert.equal(gateway.requests[0].body.model, 'chosen')
})

test('fails, naming the URL, when the gateway is down', async () => {
  const url = await closedUrl()
  const { code, stderr } = await delegate('Anyone?', { url })
  assert.equal(code, 1)
  assert.ok(stderr.includes(url), stderr)
})

test('starts its gateway through the plugin and stops it afterwards', async (t) => {
  const gateway = await onDemand(await startGateway(t, 'Forty-two.'))
  const { stdout, stderr } = await delegate('Six times seven?', gateway)
  assert.match(stdout, /Forty-two\./, stderr)
  await assert.rejects(fetch(gateway.url))
})

test('stops its gateway when interrupted', async (t) => {
  const interrupt = new AbortController()
  const gateway = await onDemand(await startGateway(t, () => interrupt.abort()))
  await delegate('Six times seven?', gateway, { signal: interrupt.signal })
  assert.ok(interrupt.signal.aborted)
  await assert.rejects(fetch(gateway.url))
})
