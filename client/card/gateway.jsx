// The gateway's state, and the connection test.
import * as React from 'react'
import { useOutcome } from '../hooks.js'
import { Button, Note, Shared } from './parts.jsx'

const WATCH_INTERVAL_MS = 1500

/**
 * Follows the gateway at the address in the field, saved or not.
 * @param {unknown} url
 * @param {number} saves A save may bring another key.
 * @returns {Card.Gateway & { lookAgain(): void }}
 */
export function useGateway(url, saves) {
  const { call, saved } = React.useContext(Shared)
  const [sight, setSight] = React.useState(/** @type {Card.Gateway | undefined} */ (undefined))
  const [looks, setLooks] = React.useState(0)
  const subject = JSON.stringify([url, saved, saves, looks])
  React.useEffect(() => {
    if (typeof url !== 'string') return
    const controller = new AbortController()
    watch(call, url, setSight, controller.signal)
    return () => controller.abort()
  }, [subject])
  const unseen = url ? 'checking' : 'unknown'
  /** @type {Card.Gateway} */
  const found = sight && sight.url === url ? sight : { state: unseen, models: [] }
  return { ...found, lookAgain: () => setLooks((looks) => looks + 1) }
}

/**
 * A request may cost the gateway a call to Tabbit. So once its state is clear, only the port is tried.
 * @param {Card.Call} call
 * @param {string} url
 * @param {(sight: Card.Gateway) => void} onSight
 * @param {AbortSignal} signal
 */
async function watch(call, url, onSight, signal) {
  /** @type {boolean | undefined} Whether the port was open when the state was last clear. */
  let listened
  while (!signal.aborted) {
    try {
      const listens = document.hidden ? listened : await call('listens', { url }, signal)
      if (listens !== listened) {
        const sight = await call('glance', { url }, signal)
        if (!signal.aborted) onSight(sight)
        const isComing = sight.state === 'loading' || (sight.state === 'down' && listens)
        listened = isComing ? undefined : listens
      }
    } catch {
      if (!signal.aborted) onSight({ url, state: 'unknown', models: [] })
      listened = undefined
    }
    await new Promise((resolve) => setTimeout(resolve, WATCH_INTERVAL_MS))
  }
}

/** @param {{ gateway: ReturnType<typeof useGateway>, saves: number }} props */
export function Gateway({ gateway: { state, url, pid, lookAgain }, saves }) {
  const { call, draft, saved, say } = React.useContext(Shared)
  const subject = JSON.stringify([saved, saves])
  const [test, setTest] = React.useState({ round: 0, ask: false, subject })
  // A report on other settings would mislead, and asking again could spend quota.
  if (test.subject !== subject) setTest({ round: 0, ask: false, subject })
  const { round, ask } = test
  const report = useOutcome(
    (signal) => (round ? call('doctor', { ask }, signal).finally(lookAgain) : undefined),
    round,
  )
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
