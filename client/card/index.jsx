// The settings card. Every verdict on a value comes from the host.
import * as React from 'react'
import { useOutcome, useSnapshot } from '../hooks.js'
import { useWords } from '../words.js'
import css from './card.css'
import { createEdits, useDraft } from './draft.js'
import { Form } from './form.jsx'
import { Chevron, Shared } from './parts.jsx'

/**
 * @param {{ call: Card.Call, locale: Page.Context['locale'], store: Card.Store, isFolded: boolean }} options
 * @returns {React.FC}
 */
export function createCard({ call, locale, store, isFolded }) {
  // DSH unmounts the card when the user looks at another page of the settings.
  const edits = createEdits()
  return function SettingsCard() {
    const words = useWords(locale)
    const { status, writable, value: saved } = useSnapshot(store)
    const draft = useDraft(store, edits)
    const { error } = useOutcome((signal) => call('ping', {}, signal), null)
    if (error) return <p role="alert">{words.say('unreachable', { error })}</p>
    if (status !== 'ready') return null
    return (
      <Shared.Provider value={{ ...words, call, store, draft, saved, isLocked: !writable }}>
        <style>{css}</style>
        {isFolded ? <Disclosure /> : <Form />}
      </Shared.Provider>
    )
  }
}

function Disclosure() {
  const { say, draft } = React.useContext(Shared)
  const [isOpen, setOpen] = React.useState(draft.isDirty)
  return (
    <li className="tabbit-card">
      <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <span className="tabbit-title">
          <b>{say('title')}</b>
          <span>{say('summary')}</span>
        </span>
        {draft.isDirty && <span className="tabbit-badge">{say('unsaved')}</span>}
        <Chevron />
      </button>
      {isOpen && <Form />}
    </li>
  )
}
