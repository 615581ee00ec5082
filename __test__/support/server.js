import { createServer } from 'node:http'
import { listen } from '../../scripts/lib/loopback.js'
import { defer } from './basics.js'

/**
 * Serves `handle(request, response)` on a loopback port that the OS picks. What a handler throws, a failed
 * assertion for instance, fails the test.
 */
export async function serve(t, handle) {
  const errors = []
  const server = createServer(async (request, response) => {
    try {
      await handle(request, response)
    } catch (error) {
      if (error !== request.errored) errors.push(error)
      response.destroy()
    }
  })
  const port = await listen(server)
  const stop = () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections())
  defer(t, async () => {
    await stop()
    if (errors.length > 0) throw errors[0]
  })
  return { url: `http://127.0.0.1:${port}`, port, stop, start: () => listen(server, port) }
}
