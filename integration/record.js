// Records the real servers' responses, byte for byte, as the fixtures that `npm test` replays.
import { writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { test } from 'node:test'
import { root } from '../scripts/lib/project.js'
import { startLlama, startOllama } from './servers.js'

function exchange(url, path, json) {
  const { hostname, port } = new URL(url)
  const body = json ? JSON.stringify(json) : ''
  const head = `${json ? 'POST' : 'GET'} ${path} HTTP/1.1\r\nHost: ${hostname}\r\nConnection: close`
  const socket = connect(Number(port), hostname)
  socket.write(`${head}\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`)
  return buffer(socket)
}

/** The texts take turns as user and assistant. */
function chat(url, texts, more) {
  const messages = texts.map((content, turn) => ({ role: turn % 2 ? 'assistant' : 'user', content }))
  const options = { stream: true, stream_options: { include_usage: true }, ...more }
  return exchange(url, '/v1/chat/completions', { model: 'smol', messages, ...options })
}

const save = (name, bytes) => writeFileSync(join(root, '__test__/fixtures', `${name}.http`), bytes)

test('Ollama', async (t) => {
  const url = await startOllama(t)
  const long = 'apple '.repeat(1500)
  save('ollama/models', await exchange(url, '/v1/models'))
  save('ollama/ps-idle', await exchange(url, '/api/ps'))
  save('ollama/load', await exchange(url, '/api/generate', { model: 'smol', stream: false }))
  save('ollama/ps-loaded', await exchange(url, '/api/ps'))
  save('ollama/answer', await chat(url, ['What is the capital of France?'], { stop: ['.'] }))
  save('ollama/cut-message', await chat(url, [long], { max_tokens: 2 }))
  save('ollama/dropped-messages', await chat(url, [long, 'Yes.', 'Why?'], { max_tokens: 2 }))
})

test('llama.cpp', async (t) => {
  const url = await startLlama(t, '--ignore-eos')
  const replies = await Promise.all(
    ['apple ', 'green '].map((word) => chat(url, [word.repeat(478)], { max_tokens: 40 })),
  )
  const overflowed = replies.find((reply) => /^HTTP\/1.1 200.*Context size has been/s.test(reply))
  save('llama-server/shared-context-stream', overflowed)
})
