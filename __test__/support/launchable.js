import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { closedUrl } from '../../scripts/lib/loopback.js'
import { temporaryFolder, writeFiles } from './basics.js'

const PROGRAM = `
  const fs = require('node:fs')
  const [port, delayMs] = process.argv.slice(2).map(Number)
  // It ends with its folder, so that nothing outlives the test.
  fs.watchFile(__filename, { interval: 100 }, (file) => file.nlink || process.exit())
  const server = require('node:http').createServer((request, response) => {
    let body = ''
    request.on('data', (piece) => (body += piece)).on('end', () => {
      const content = 'Re: ' + JSON.parse(body || '{}').messages?.at(-1).content
      response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: 'stop' }] }))
    })
  })
  const record = () => JSON.stringify({ pid: process.pid, env: process.env, readyAt: String(process.hrtime.bigint()) })
  setTimeout(() => server.listen(port, '127.0.0.1', () => fs.appendFileSync('launches', record() + '\\n')), delayMs)
`

/** A gateway that is down until the plugin launches it with `settings`. It answers `Re: <message>`. */
export async function launchableGateway(t, { delayMs = 0 } = {}) {
  const [folder, url] = [temporaryFolder(t), await closedUrl()]
  writeFiles(folder, { 'gateway.cjs': PROGRAM })
  const record = join(folder, 'launches')
  return {
    url,
    settings: {
      gatewayUrl: url,
      gatewayAutoStart: true,
      gatewayStartCommand: `"${process.execPath}" gateway.cjs ${new URL(url).port} ${delayMs}`,
      gatewayStartCwd: folder,
    },
    /** `{ pid, env, readyAt }` for each launch so far. */
    launches: () =>
      existsSync(record) ? readFileSync(record, 'utf8').trim().split('\n').map(JSON.parse) : [],
  }
}
