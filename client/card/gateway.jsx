// The gateway's state, and the connection test.
import * as React from 'react'
import { useOutcome, useTicks } from '../hooks.js'
import { Button, Note, Shared } from './parts.jsx'

const WATCH_INTERVAL_MS = 1500

/**
 * Follows the gateway at the address in the field, saved or not.
 * @param {unknown} url
 * @param {number} saves A save may bring another key.
 * @returns {Card.Gateway}
 */
export function useGateway(url, saves) {
  const { call, saved } = React.useContext(Shared)
  const ticks = useTicks(WATCH_INTERVAL_MS)
  /** @type {<K extends 'listens' | 'glance'>(name: K) => (signal: AbortSignal) => Promise<Card.Answers[K]> | undefined} */
  const ask = (name) => (signal) => (url ? call(name, { url }, signal) : undefined)
  // A request may cost the gateway a call to Tabbit, so one is made only when the port opens or closes.
  const { value: listens } = useOutcome(ask('listens'), [url, ticks])
  const [lastLook, setLastLook] = React.useState(0)
  const subject = JSON.stringify([url, saved, saves])
  const glance = useOutcome(listens === undefined ? () => undefined : ask('glance'), [
    subject,
    listens,
    lastLook,
  ])
  const found = glance.value?.url === url ? glance.value : undefined
  const isLoading = found?.state === 'loading' && !glance.isPending
  React.useEffect(() => {
    if (isLoading) setLastLook(ticks)
  }, [isLoading, ticks])
  const state = found?.state ?? (url && !glance.error ? 'checking' : 'unknown')
  return { url: found?.url, pid: found?.pid, state, models: found?.models ?? [] }
}

/** @param {{ gateway: Card.Gateway, saves: number }} props */
export function Gateway({ gateway: { state, url, pid }, saves }) {
  const { call, draft, saved, say } = React.useContext(Shared)
  const subject = JSON.stringify([saved, saves])
  const [test, setTest] = React.useState({ round: 0, ask: false, subject })
  // A report on other settings would mislead, and asking again could spend quota.
  if (test.subject !== subject) setTest({ round: 0, ask: false, subject })
  const { round, ask } = test
  const report = useOutcome((signal) => (round ? call('doctor', { ask }, signal) : undefined), round)
  const isTesting = round > 0 && report.isPending

  /** @type {(label: string, ask: boolean) => React.ReactNode} */
  const button = (label, ask) => (
    <Button isOff={draft.isDirty || isTesting} onClick={() => setTest({ round: round + 1, ask, subject })}>
      {say(label)}
    </Button>
  )
  return (
    <div className="tabbit-row">
      <p className="tabbit-state" role="status" data-state={state}>
        <b>{say(`state-${state}`)}</b>
        <span>{pid && url ? say('launched', { url, pid: String(pid) }) : url}</span>
      </p>
      <div className="tabbit-actions">
        {button('test', false)}
        {button('ask', true)}
      </div>
      <Note>{say(draft.isDirty ? 'save-first' : 'test-hint')}</Note>
      <div className="tabbit-report" role="status">
        {isTesting && <Note>{say('testing')}</Note>}
        {round > 0 && !isTesting && report.value && <Report {...report.value} />}
        {!report.isPending && report.error && <Note isBad>{say('not-tested', { error: report.error })}</Note>}
      </div>
    </div>
  )
}

/** @param {Card.Report} report */
function Report({ readiness, checks }) {
  const { language, say } = React.useContext(Shared)
  return (
    <table>
      <caption>{say(`readiness-${readiness}`)}</caption>
      <tbody>
        {checks.map(({ title, verdict, detail, fix }) => (
          <tr key={title.en} data-verdict={verdict}>
            <td>{say(`verdict-${verdict}`)}</td>
            <th scope="row">{title[language]}</th>
            <td>
              <p>{detail[language]}</p>
              {fix[language] && (
                <p>
                  <b>{say('fix')}</b>
                  {fix[language]}
                </p>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}
