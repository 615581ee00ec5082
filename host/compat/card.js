// How the settings card reaches the plugin.

/**
 * Serves one of the two routes that client/compat.js tries. `rpc.handle` throws on some hosts that have `fetch`.
 * @param {Dsh.Context['connection']} connection
 * @param {Dsh.CardHandler} answer
 */
export function serveCard(connection, answer) {
  /** @type {(payload: Card.Request, signal: AbortSignal) => Promise<object>} */
  const result = async (payload, signal) => ({ ok: true, value: await answer(payload, signal) })
  if (!connection.fetch?.register) {
    return connection.rpc.handle('/tabbit-brain', (_endpoint, payload, signal) => result(payload, signal), {
      authority: 'loopback',
    })
  }
  connection.fetch.register({
    path: '/api/tabbit-brain/card',
    methods: ['POST'],
    requestBody: 'buffered',
    async fetch(request) {
      const { rpcId, payload } = await request.json()
      return Response.json({ type: 'server-response', rpcId, result: await result(payload, request.signal) })
    },
  })
}
