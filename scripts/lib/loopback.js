import { once } from 'node:events'
import { createServer } from 'node:net'

/**
 * Opens `server` on 127.0.0.1 and gives its port, which by default the OS picks.
 * @param {import('node:net').Server} server
 */
export async function listen(server, port = 0) {
  await once(server.listen(port, '127.0.0.1'), 'listening')
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port
}

/** A loopback URL on which nothing listens. */
export async function closedUrl() {
  const server = createServer()
  const port = await listen(server)
  await once(server.close(), 'close')
  return `http://127.0.0.1:${port}`
}
