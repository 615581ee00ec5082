// DSH's messages and session log, as plain text.
import { randomUUID } from 'node:crypto'
import { callerBlocks, eventsOf, streamedText } from './compat.js'

const PLUGIN_SOURCE = 'plugin:dsh-tabbit-brain'

/** @param {string} text */
export const blocks = (text) => [{ type: 'text', text }]

/** @param {Dsh.Block[]} content */
export const textOf = (content) => content.map((block) => (block.type === 'text' ? block.text : '')).join('')

/** @param {Dsh.Block[]} content */
export const countAttachments = (content) => content.filter((block) => block.type !== 'text').length

/**
 * @param {string} text
 * @param {Dsh.Source} source
 * @returns {Dsh.Message}
 */
export const userMessage = (text, source) => ({
  id: randomUUID(),
  role: 'user',
  content: blocks(text),
  source,
})

/**
 * A message from the plugin. The UI folds it to its first line.
 * @param {string} text
 */
export const notice = (text) =>
  userMessage(text, { kind: PLUGIN_SOURCE, form: 'notice', summary: text.split(/:?\n/)[0].slice(0, 120) })

/** @param {Dsh.Message} message */
export const isNotice = ({ source }) => source?.kind === PLUGIN_SOURCE

/**
 * The text of those that the model can still see.
 * @param {Dsh.Session} session
 */
export const visibleNotices = (session) =>
  textOf(session.deriveMessages().flatMap((message) => (isNotice(message) ? message.content : [])))

/**
 * @param {Dsh.Message} message
 * @returns {Wire.Incoming}
 */
export function incoming(message) {
  const content = callerBlocks(message)
  return { source: message.source.kind, text: textOf(content), attachments: countAttachments(content) }
}

/**
 * @param {Dsh.Session} session
 * @returns {Wire.Entry[]}
 */
export function history(session) {
  return eventsOf(session).flatMap(
    /** @returns {Wire.Entry | []} */
    ({ type, data }) => {
      if (type === 'user/message') return { type: 'asked', ...incoming(data) }
      if (type === 'assistant/message') return { type: 'answered', text: textOf(data.message.content) }
      return type === 'turn/end' ? { type: 'ended', code: data.reason.error?.code } : []
    },
  )
}

/**
 * The latest step's reply, or as much of it as was streamed.
 * @param {Dsh.Session} session
 */
export function lastReply(session) {
  const events = eventsOf(session)
  const step = events.slice(
    events.findLastIndex(({ type }) => type === 'step/start' || type === 'turn/start'),
  )
  const whole = step.findLast(({ type }) => type === 'assistant/message')
  return whole ? textOf(whole.data.message.content) : step.map(streamedText).join('')
}
