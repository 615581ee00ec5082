// DSH's messages and session log, as plain text.
import { randomUUID } from 'node:crypto'
import { callerBlocks, eventsOf, streamedText } from './compat.js'

/** @param {string} text */
export const blocks = (text) => [{ type: 'text', text }]

/** @param {Dsh.Block[]} content */
export const textOf = (content) => content.map((block) => (block.type === 'text' ? block.text : '')).join('')

/** @param {Dsh.Block[]} content */
export const attachmentsOf = (content) => content.filter((block) => block.type !== 'text')

/**
 * @param {string} text
 * @param {Dsh.Source} source
 * @returns {Dsh.Message}
 */
export const textMessage = (text, source) => ({
  id: randomUUID(),
  role: 'user',
  content: blocks(text),
  source,
})

/** @param {Dsh.Agent} agent */
export const inboxIds = ({ inbox }) => [...inbox.nextStep, ...inbox.nextTurn].map(({ id }) => id)

/**
 * @param {Dsh.Message} message
 * @returns {Native.ChildMessage}
 */
export function childMessage(message) {
  const { id, source } = message
  const content = callerBlocks(message)
  return { id, source: source.kind, text: textOf(content), attachments: attachmentsOf(content).length }
}

/** @param {Dsh.Event[]} events */
export const logEntries = (events) =>
  events.flatMap(
    /** @returns {Native.LogEntry | []} */
    ({ type, data }) => {
      if (type === 'subagent/descriptor') return { type: 'setUp', provider: data.provider }
      if (type === 'request/header')
        return { type: 'setUp', route: data.header.config, persona: data.header.system }
      if (type === 'system/message') return { type: 'setUp', persona: data.message.content.at(-1)?.text }
      if (type === 'user/message') return { type: 'asked', message: childMessage(data) }
      if (type === 'assistant/message') return { type: 'answered', text: textOf(data.message.content) }
      return type === 'turn/end' ? { type: 'ended', code: data.reason.error?.code } : []
    },
  )

/**
 * The events of the latest step, or of the latest turn if that had none.
 * @param {Dsh.Session} session
 */
export function lastStep(session) {
  const events = eventsOf(session)
  return events.slice(events.findLastIndex(({ type }) => type === 'step/start' || type === 'turn/start'))
}

/**
 * The latest step's reply, or as much of it as was streamed.
 * @param {Dsh.Session} session
 */
export function lastReply(session) {
  const step = lastStep(session)
  const whole = step.findLast(({ type }) => type === 'assistant/message')
  return whole ? textOf(whole.data.message.content) : step.map(streamedText).join('')
}
