// Both ends of an OpenAI chat request, as the scripted servers see them.
import { text as readText } from 'node:stream/consumers'

export async function readChatRequest(incoming, response) {
  const closed = new Promise((resolve) => response.on('close', resolve))
  const raw = await readText(incoming)
  const body = JSON.parse(raw)
  const messages = body.messages.map((message) => ({ ...message, content: plain(message.content) }))
  const said = (role) => messages.filter((message) => message.role === role).map(({ content }) => content)
  return {
    at: performance.now(),
    path: incoming.url,
    headers: incoming.headers,
    raw,
    body,
    messages,
    system: said('system').join('\n'),
    last: messages.at(-1).content,
    text: messages.map(({ content }) => content).join('\n'),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    toolResults: said('tool'),
    closed,
    get isClosed() {
      return response.closed
    },
  }
}

function plain(content) {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '')
}

export class ChatReply {
  #model

  constructor(response, model) {
    this.response = response
    this.#model = model
  }

  /** One server-sent event. A string goes as it is. */
  frame(data) {
    if (!this.response.headersSent) this.response.writeHead(200, { 'content-type': 'text/event-stream' })
    this.response.write(`data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`)
    return this
  }

  /** A piece of the answer, or any other delta, such as `{ reasoning_content }`. */
  delta(piece) {
    return this.#chunk(typeof piece === 'string' ? { content: piece } : piece, null)
  }

  finish(reason = 'stop') {
    this.#chunk({}, reason).frame('[DONE]').response.end()
  }

  /** A plain JSON response in place of a stream. */
  json(status, body, headers = {}) {
    this.response.writeHead(status, { 'content-type': 'application/json', ...headers })
    this.response.end(JSON.stringify(body))
  }

  /** Closes the connection after what was written so far. */
  drop() {
    this.response.write('', () => this.response.destroy())
  }

  #chunk(delta, finish_reason) {
    const choices = [{ index: 0, delta, finish_reason }]
    return this.frame({ id: 'scripted', object: 'chat.completion.chunk', model: this.#model, choices })
  }
}
