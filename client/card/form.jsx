// The card's fields, and saving them.
import * as React from 'react'
import FIELDS from '../../settings.json' with { type: 'json' }
import { write } from '../compat.js'
import { useOutcome } from '../hooks.js'
import { Gateway, useGateway } from './gateway.jsx'
import { Button, Chevron, Note, Shared } from './parts.jsx'
import { Key, Setting, Stranger } from './setting.jsx'

const TYPING_PAUSE_MS = 250

const [ADDRESS, ...COMMON] = FIELDS.filter(({ common }) => common)
const FOLDED = FIELDS.filter(({ common }) => !common)

export function Form() {
  const { call, store, draft, say, isLocked } = React.useContext(Shared)
  const { inherited, own, changed, key, isDirty } = draft
  const form = React.useRef(/** @type {HTMLFormElement | null} */ (null))
  const [isSaving, setSaving] = React.useState(false)
  const [saves, setSaves] = React.useState(0)

  const proposal = { inherited, own, changed, key }
  const review = useOutcome(
    (signal) => call('review', proposal, signal),
    proposal,
    isDirty ? TYPING_PAUSE_MS : 0,
  )
  const { values = {}, problems = {}, keyProblem } = review.value ?? {}
  const keyName = /** @type {string | undefined} */ (values.gatewayApiKeyEnv)
  const storedKey = useOutcome(
    (signal) => (keyName ? call('describeKey', { name: keyName }, signal) : undefined),
    [keyName, saves],
  )
  // Half-way through a save, the old key would go to the new address.
  const gateway = useGateway(isSaving ? undefined : values.gatewayUrl, saves)

  // What the last save came to. It holds only for the edits that it left.
  const [outcome, setOutcome] = React.useState(/** @type {Card.SaveOutcome | undefined} */ (undefined))
  const left = JSON.stringify([changed.map((name) => [name, own[name]]), key])
  const notice = outcome?.left === (isDirty ? left : undefined) ? outcome : undefined

  const hidesProblem = FOLDED.some(({ name }) => name in problems)
  React.useEffect(() => {
    if (hidesProblem) form.current?.querySelector('details')?.setAttribute('open', '')
  }, [hidesProblem])

  // Only once the reason is on the page is it known how much must be in view.
  const refused = notice?.field && !review.isPending ? notice : undefined
  React.useEffect(() => {
    const control = refused?.field && form.current?.elements.namedItem(refused.field)
    if (!(control instanceof HTMLElement)) return
    control.closest('details')?.setAttribute('open', '')
    control.focus({ preventScroll: true })
    control.closest('.tabbit-row')?.scrollIntoView({ block: 'center' })
  }, [refused])

  /** @param {React.FormEvent} event */
  async function save(event) {
    event.preventDefault()
    if (!isDirty || isSaving) return
    setSaving(true)
    try {
      const { values, problems, keyProblem, changes } = await call('review', proposal)
      const [field] = keyProblem ? ['key'] : Object.keys(problems)
      if (field !== undefined) return setOutcome({ id: 'invalid', left, field })
      if (changes.length > 0 && !(await write(store, changes))) return setOutcome({ id: 'refused', left })
      if (key !== undefined) await call('storeKey', { name: values.gatewayApiKeyEnv, key })
      draft.forgetSaved()
      setSaves(saves + 1)
      setOutcome({ id: 'saved' })
    } catch (error) {
      setOutcome({ id: 'not-saved', left, error: /** @type {Error} */ (error).message })
    } finally {
      setSaving(false)
    }
  }

  function discard() {
    draft.discard()
    setOutcome(undefined)
  }

  /** @param {Card.Field} field */
  const row = (field) => {
    const { name } = field
    const offers = name === 'agentModel' ? gateway.models : []
    return <Setting key={name} field={field} plain={values[name]} problem={problems[name]} offers={offers} />
  }
  const strangers = Object.keys(problems).filter((name) => !FIELDS.some((field) => field.name === name))
  const isIdle = !isDirty || isSaving
  const error = notice?.error ?? review.error
  return (
    <form className="tabbit-form" ref={form} onSubmit={save} aria-label={say('title')}>
      <Gateway gateway={gateway} saves={saves} />
      {isLocked && <Note>{say('read-only')}</Note>}
      {strangers.map((name) => (
        <Stranger key={name} name={name} problem={problems[name]} />
      ))}
      {row(ADDRESS)}
      <Key name={keyName ?? ''} stored={storedKey.value} problem={keyProblem} />
      {COMMON.map(row)}
      <details>
        <summary>
          {say('more')}
          <Chevron />
        </summary>
        {FOLDED.map(row)}
      </details>
      <footer>
        <Note role="status" isBad={notice?.id !== 'saved'}>
          {error ? say('not-saved', { error }) : notice && say(notice.id)}
        </Note>
        <Button isOff={isIdle} onClick={discard}>
          {say('discard')}
        </Button>
        <Button isOff={isIdle} type="submit">
          {say('save')}
        </Button>
      </footer>
    </form>
  )
}
