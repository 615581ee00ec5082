// One row of the card.
import * as React from 'react'
import { asText } from './draft.js'
import { Link, Menu, Note, Shared } from './parts.jsx'

/**
 * `plain` is what the host makes of the value as it was written.
 * @param {{ field: Card.Field, plain: unknown, problem?: Page.Phrase, offers: string[] }} props
 */
export function Setting({ field, plain, problem, offers }) {
  const { draft, language, say, isLocked } = React.useContext(Shared)
  const { name } = field
  const id = React.useId()
  const label = field.label[language]
  const isOwn = name in draft.own
  const given = isOwn ? draft.own[name] : (draft.inherited[name] ?? (field.automatic ? '' : field.default))
  const reset = () => {
    draft.edit(name, undefined)
    document.getElementById(id)?.focus()
  }
  const common = { id, name, disabled: isLocked, 'aria-invalid': !!problem, 'aria-describedby': `${id}-note` }
  const control = <Control {...{ field, given, plain, offers, common }} />
  const isSwitch = field.type === 'boolean'
  return (
    <div className="tabbit-row">
      <header>
        <label htmlFor={id} title={name}>
          {label}
        </label>
        {isOwn && <span className="tabbit-badge">{say('overridden')}</span>}
        {isOwn && <Link text={say('reset')} subject={label} disabled={isLocked} onClick={reset} />}
        {isSwitch && control}
      </header>
      {!isSwitch && control}
      <Note id={`${id}-note`} isBad={!!problem}>
        {(problem ?? field.description)[language]}
      </Note>
    </div>
  )
}

/** @param {{ field: Card.Field, given: unknown, plain: unknown, offers: string[], common: { disabled: boolean } }} props */
function Control({ field, given, plain, offers, common }) {
  const { draft, say } = React.useContext(Shared)
  const text = asText(given)
  /** @param {React.ChangeEvent<HTMLInputElement & HTMLSelectElement>} event */
  const onChange = ({ target }) =>
    draft.edit(field.name, field.type === 'boolean' ? target.checked : target.value)
  if (field.type === 'boolean') {
    const isOn = typeof given === 'boolean' ? given : plain === true
    return (
      <input
        {...common}
        type="checkbox"
        role="switch"
        aria-checked={isOn}
        checked={isOn}
        onChange={onChange}
      />
    )
  }
  if (field.choices) {
    const value = field.choices.includes(text) ? text : asText(plain ?? given)
    const titleOf = (/** @type {string} */ choice) => say(`choice-${choice}`)
    return (
      <span className="tabbit-box">
        <Menu {...common} {...{ value, onChange, titleOf }} items={field.choices} />
      </span>
    )
  }
  return (
    <span className="tabbit-box">
      <input
        {...common}
        type="text"
        inputMode={field.type === 'integer' ? 'numeric' : undefined}
        placeholder={field.automatic ? say('automatic') : undefined}
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={onChange}
      />
      {/* A `datalist` would hide every model that does not match the text. */}
      {offers.length > 0 && (
        <Menu
          aria-label={say('models')}
          title={say('models')}
          disabled={common.disabled}
          items={offers}
          value={text}
          onChange={onChange}
        />
      )}
    </span>
  )
}

/**
 * The gateway's key. The page only ever learns whether there is one.
 * @param {{ name: string, stored?: Card.StoredKey, problem?: Page.Phrase }} props
 */
export function Key({ name, stored, problem }) {
  const { draft, language, say } = React.useContext(Shared)
  const id = React.useId()
  const isRemoved = draft.key === null
  const state = isRemoved ? 'key-removed' : stored?.configured ? 'key-set' : 'key-unset'
  const isLocked = stored?.writable === false
  return (
    <div className="tabbit-row">
      <header>
        <label htmlFor={id}>{say('key')}</label>
        {stored && <span className="tabbit-badge">{say(state)}</span>}
        {state === 'key-set' && !isLocked && (
          <Link text={say('remove')} subject={say('key')} onClick={() => draft.editKey(null)} />
        )}
      </header>
      <span className="tabbit-box">
        <input
          id={id}
          name="key"
          type="password"
          autoComplete="new-password"
          disabled={isLocked}
          aria-invalid={!!problem}
          aria-describedby={`${id}-note`}
          value={draft.key ?? ''}
          onChange={({ target }) => draft.editKey(target.value.trimStart() || undefined)}
        />
      </span>
      <Note id={`${id}-note`} isBad={!!problem}>
        {problem?.[language] ?? say(isLocked ? 'key-locked' : 'key-hint', { name })}
      </Note>
    </div>
  )
}

/**
 * A stored name that is no setting. Its value is not shown, since it may be a key.
 * @param {{ name: string, problem: Page.Phrase }} props
 */
export function Stranger({ name, problem }) {
  const { draft, language, say, isLocked } = React.useContext(Shared)
  const isOwn = Object.hasOwn(draft.own, name)
  const remove = () => draft.edit(name, undefined)
  return (
    <div className="tabbit-row">
      <header>
        <code>{name}</code>
        {isOwn && (
          <Link text={say('remove')} subject={name} name={name} disabled={isLocked} onClick={remove} />
        )}
      </header>
      <Note isBad>
        {problem[language]} {!isOwn && say('in-row')}
      </Note>
    </div>
  )
}
