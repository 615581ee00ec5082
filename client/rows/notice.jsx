// The notice that ends background work: ours, or DSH's for one of our jobs.
import * as React from 'react'
import { Row, Section } from './row.jsx'
import { Shared, textOf, useFreshRows } from './shared.js'

/** @param {Rows.NoticeProps['node']} node */
export const mayReportRow = ({ data: { source } }) =>
  /(dsh-tabbit-brain|tool-jobs)$/.test(source.plugin ?? source.kind)

/** @param {{ notice: Rows.NoticeProps, Stock: React.FC<object> }} props */
export function NoticeRow({ notice, Stock }) {
  const { node } = notice
  const { rows, say } = React.useContext(Shared)
  useFreshRows(false)
  const text = textOf(node.data.content)
  /**
   * Job ids start again with each process.
   * @param {Rows.Row} row
   */
  const isJob = ({ job, label, started }) =>
    started <= node.data.time && text.startsWith(`background job ${job} (subagent: ${label})`)
  const row = rows.find((row) => row.notice === node.id) ?? rows.findLast(isJob)
  if (!row) return <Stock {...{ ...notice, node: translated(node, say) }} />
  return (
    <Row title={say('row-notice')} row={row}>
      <Section title={say('row-told')} text={text} isOpen={!row.change && !row.cause} />
    </Row>
  )
}

/**
 * The parent's list of unfinished work is the one notice of ours that ends no row.
 * @param {Rows.NoticeProps['node']} node
 * @param {Page.Words['say']} say
 */
function translated(node, say) {
  const { data } = node
  if (data.source.summary !== 'Open delegations') return node
  return { ...node, data: { ...data, source: { ...data.source, summary: say('row-open') } } }
}
