// Delegations in the conversation: the tool's row, the notice that ends it, and the files under "Produced".
import * as React from 'react'
import { useSnapshot } from '../hooks.js'
import { useWords } from '../words.js'
import { CallRow } from './call.jsx'
import { mayReportRow, NoticeRow } from './notice.jsx'
import { Produced } from './produced.jsx'
import css from './rows.css'
import { parts, Shared } from './shared.js'
import { rowSources } from './source.js'

const CALLS = 'tool.call.toolview'
const NODES = 'conversation.chat.node'
const TAILS = 'conversation.chat.turnTail'
/** Of the components for one place, DSH takes the one with the lowest priority. Its own have 0. */
const [FIRST, LAST] = [-1, 1000]

/**
 * Where a release lacks a component or a slot, DSH's own rows stay.
 * @param {Page.Context} ctx
 * @param {Card.Call} call
 */
export function mountRows(ctx, call) {
  if (!parts.DisclosureRow || !parts.StateDot || !parts.DiffBlock) return
  const { slots } = ctx
  const sourceOf = rowSources(call)

  /** @param {React.PropsWithChildren<{ seat: Rows.Seat }>} props */
  function WithRows({ seat: { sessionId, useSessions, openFile }, children }) {
    const source = sourceOf(useSessions(({ byId }) => lineage(byId, sessionId).join()).split(','))
    const shared = { ...useWords(ctx.locale), rows: useSnapshot(source), refresh: source.refresh, openFile }
    return <Shared.Provider value={shared}>{children}</Shared.Provider>
  }

  ctx.effect(() => {
    const style = Object.assign(document.createElement('style'), { textContent: css })
    document.head.append(style)
    return () => style.remove()
  })

  slots.inject(CALLS, () =>
    slots.register({ name: CALLS, key: 'subagent_tabbit' }, (/** @type {Rows.CallProps} */ props) => (
      <WithRows seat={props}>
        <CallRow {...props} />
      </WithRows>
    )),
  )

  const isContext = (/** @type {Rows.Entry} */ entry) => entry.options.key === 'context'
  extend(ctx, NODES, isContext, ({ component: Stock, locale, inject }) => {
    /** @param {Rows.NoticeProps} props */
    function Context(props) {
      if (!mayReportRow(props.node)) return <Stock {...props} />
      return (
        <WithRows seat={props}>
          <NoticeRow notice={props} Stock={Stock} />
        </WithRows>
      )
    }
    slots.register({ name: NODES, key: 'context', priority: FIRST, locale, inject }, Context)
  })

  // Later releases have no such chain. They list the changes that git sees, a draft's among them.
  const isProduced = (/** @type {Rows.Entry} */ entry) => entry.locale === 'deliverables' && !!entry.select
  extend(ctx, TAILS, isProduced, ({ component, select, locale, inject }) => {
    /** @param {Rows.TailProps} props */
    const Tail = (props) => (
      <WithRows seat={props}>
        <Produced tail={props} Stock={component} />
      </WithRows>
    )
    // `select` cannot see our rows. So we take the turns that DSH's row would, and those that nobody wants.
    slots.register({ name: TAILS, priority: FIRST, select, locale, inject }, Tail)
    slots.register({ name: TAILS, priority: LAST, select: () => [], locale, inject }, Tail)
  })
}

/**
 * Calls `wrap` once DSH has put a component of its own in a slot, unless that needs more than we could pass on.
 * @param {Page.Context} ctx
 * @param {string} slot
 * @param {(entry: Rows.Entry) => boolean} isWanted
 * @param {(stock: Rows.Entry) => void} wrap
 */
function extend(ctx, slot, isWanted, wrap) {
  let isFound = false
  function look() {
    const stock = ctx.slots.entries(slot).find(isWanted)
    if (!stock || isFound) return
    isFound = true
    if (!stock.children && !stock.store) wrap(stock)
  }
  ctx.effect(() => ctx.slots.subscribe(slot, look))
  look()
}

/**
 * A branch holds the calls of the conversations that it came from.
 * @param {Record<string, { parentId?: string, origin?: string }>} sessions
 * @param {string} id
 * @returns {string[]}
 */
function lineage(sessions, id) {
  const { parentId, origin } = sessions[id] ?? {}
  return parentId && origin !== 'subagent' ? [id, ...lineage(sessions, parentId)] : [id]
}
