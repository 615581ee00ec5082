// Steps, rows and assertions that the delegation suites share.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { call } from './parent.js'

export const PERSONA = readFileSync(new URL('../../src/preset/persona.txt', import.meta.url), 'utf8').trim()

export const inBackground = (prompt, more) =>
  call('subagent_tabbit', { description: 'A task', prompt, ...more })
export const inForeground = (prompt, more) => inBackground(prompt, { run_in_background: false, ...more })

/** The id of the newest child that a parent request shows as started. */
export const startedChild = (request) => request.text.match(/(?<=started subagent )[\w-]+/g).at(-1)

/** A step that follows up with the newest child through `send_message`. */
export const sendMessage = (message) => (request) =>
  call('send_message', { subagent_id: startedChild(request), message })

export const personaRow = (config) => ({ id: 'persona', name: '@deepseek-ai/dsh-persona', config })

export const stockRow = (config) => ({
  id: 'users-own-tool',
  name: '@deepseek-ai/dsh-tool-subagent',
  config: { provider: 'tabbit', toolName: 'subagent_tabbit', backgroundMode: 'continuable', ...config },
})

/** The settings section that makes `url` one of the user's own DSH model providers. */
export const usersProvider = (name, url, model = 'their-model') => ({
  'llm-pi-ai': {
    providers: {
      [name]: {
        api: 'openai-completions',
        baseURL: `${url}/v1`,
        apiKeyEnv: 'DEEPSEEK_API_KEY',
        models: [{ id: model }],
      },
    },
  },
})

/** Asserts that a request holds the persona and these turns, and nothing else. */
export function assertClean(request, turns, { persona = PERSONA, model = 'DeepSeek-V4.1-Flash' } = {}) {
  assert.deepEqual(
    request.messages.map(({ content }) => content),
    [persona, ...turns],
  )
  assert.deepEqual(request.tools, [])
  assert.equal(request.body.model, model)
}
