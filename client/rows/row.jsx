// One line with a delegation's label and state, which opens to show the rest.
import * as React from 'react'
import { Change, hasFailed } from './change.jsx'
import { parts, Shared } from './shared.js'

const DOTS = /** @type {const} */ ({
  running: 'ongoing',
  sent: 'done',
  answered: 'done',
  landed: 'done',
  stopped: 'warning',
  interrupted: 'warning',
  failed: 'error',
})

/** @param {React.PropsWithChildren<{ title: string, row: Rows.Shown, opensForChange?: boolean }>} props */
export function Row({ title, row, opensForChange = false, children }) {
  const words = React.useContext(Shared)
  const { say, language } = words
  const [wasOpened, setOpened] = React.useState(/** @type {boolean | undefined} */ (undefined))
  const { state, change, cause, help } = row
  const isOpen = wasOpened ?? (opensForChange && Boolean(change?.files.length))
  const line = summary(row, words)
  return (
    <div className="tabbit-work" data-state={state}>
      <parts.DisclosureRow
        icon={<parts.StateDot state={DOTS[state]} />}
        title={title}
        open={isOpen}
        onToggle={() => setOpened(!isOpen)}
        expandable
        expandOnRowClick
        keepContentWhenOpen
        collapsedContent={
          <>
            <span className="tabbit-line" title={line}>
              {line}
            </span>
            {state === 'running' && <Elapsed row={row} />}
          </>
        }
      >
        <div className="tabbit-body">
          {change && <Change change={change} hasLanded={state === 'landed'} />}
          <div className="tabbit-sections">
            {cause && (
              <Section
                title={say('row-cause')}
                text={`${cause[language]}\n${help?.[language] ?? ''}`.trim()}
                isOpen={Boolean(help?.en) || !change?.checks.some(hasFailed)}
              />
            )}
            {children}
          </div>
        </div>
      </parts.DisclosureRow>
    </div>
  )
}

/** @param {{ title: string, text: string, isOpen: boolean }} props */
export const Section = ({ title, text, isOpen }) => (
  <details open={isOpen}>
    <summary>{title}</summary>
    <pre>{text}</pre>
  </details>
)

/** @param {{ row: Rows.Shown }} props */
function Elapsed({ row: { started = 0, time = 0 } }) {
  const seconds = Math.floor((time - started) / 1000)
  const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`
  return seconds > 0 && <span className="tabbit-clock">{clock}</span>
}

/**
 * @param {Rows.Shown} row
 * @param {Page.Words} words
 */
function summary({ label, state, step = { name: 'asking' }, change, cause }, { say, language }) {
  if (state === 'running') return say('row-running', { label, step: say(`step-${step.name}`, step) })
  if (state === 'landed' && change)
    return say('row-landed', { label, files: change.files.length, checks: change.checks.length })
  if (state !== 'failed') return say(`row-${state}`, { label })
  const check = change?.checks.find(hasFailed)
  const values = { label, cause: cause?.[language].split('\n', 1)[0] ?? '' }
  return check ? say('row-check-failed', { ...values, command: check.command }) : say('row-failed', values)
}
