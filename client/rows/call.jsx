// A call of our tool. One that went to the background goes on to show how that work fares.
import * as React from 'react'
import { Row, Section } from './row.jsx'
import { Shared, textOf, useFreshRows } from './shared.js'

/** DSH's codes for a call that it ended itself. */
const STOPPED = /^(interrupted|ABORTED)/

/** @param {Rows.CallProps} props */
export function CallRow({ callId, block, inspect }) {
  const { rows, say } = React.useContext(Shared)
  const { description, prompt, ...options } = argumentsOf(block)
  const label = (typeof description === 'string' && description.trim()) || say('row-unnamed')
  const row = rows.find(({ call }) => call === callId) ?? logged(block, label)
  useFreshRows(row.state === 'running')

  const result = textOf(block.content ?? [])
  const told = row.error && !block.isError ? `${result}\n\nError: ${row.error}` : result
  const task = [
    prompt,
    ...Object.entries(options).map(([name, value]) => `${name}: ${JSON.stringify(value)}`),
  ]
  return (
    <Row title={say('row-call')} row={row} opensForChange>
      <Section title={say('row-task')} text={task.join('\n').trim()} isOpen={!row.change} />
      {block.content && <Section title={say('row-told')} text={told} isOpen={!row.change && !row.cause} />}
      {inspect && (
        <button type="button" className="tabbit-inspect" onClick={inspect}>
          {say('row-inspect')}
        </button>
      )}
    </Row>
  )
}

/**
 * For an answer that was waited for, and for a call whose row is too old or out of reach.
 * @param {Rows.CallProps['block']} block
 * @param {string} label
 * @returns {Rows.Shown}
 */
function logged({ content, isError, error }, label) {
  if (!content) return { label, state: 'running' }
  if (STOPPED.test(error?.code ?? '')) return { label, state: 'stopped' }
  const text = textOf(content)
  if (!isError) return { label, state: text.startsWith('started ') ? 'sent' : 'answered' }
  const cause = text.replace(/^Error: /, '')
  return { label, state: 'failed', cause: { en: cause, zh: cause } }
}

/**
 * Whatever the model wrote, which may be unfinished or no object.
 * @param {Rows.CallProps['block']} block
 * @returns {Record<string, unknown>}
 */
function argumentsOf({ argsRaw, call }) {
  const json = argsRaw ?? call?.argsRaw
  try {
    const given = JSON.parse(json ?? '{}')
    return given?.constructor === Object ? given : { prompt: json }
  } catch {
    return { prompt: json }
  }
}
