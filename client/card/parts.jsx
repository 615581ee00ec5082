// The small pieces that the card is made of.
import * as React from 'react'

export const Shared = React.createContext(/** @type {Card.Shared} */ ({}))

/** @param {{ isBad?: boolean } & React.ComponentProps<'p'>} props */
export const Note = ({ isBad, ...rest }) => <p {...rest} className="tabbit-note" data-bad={isBad} />

/**
 * Never `disabled`, which would drop the keyboard's focus.
 * @param {{ isOff: boolean } & React.ComponentProps<'button'>} props
 */
export const Button = ({ isOff, onClick, ...rest }) => (
  <button type="button" {...rest} aria-disabled={isOff} onClick={isOff ? undefined : onClick} />
)

/** @param {{ text: string, subject: string } & React.ComponentProps<'button'>} props */
export const Link = ({ text, subject, ...rest }) => (
  <button type="button" {...rest} aria-label={`${text}: ${subject}`}>
    {text}
  </button>
)

export const Chevron = () => (
  <svg className="tabbit-chevron" viewBox="0 0 14 14" aria-hidden="true">
    <path d="m3 5.25 4 4 4-4" />
  </svg>
)

/** @param {{ items: string[], value: string, titleOf?(item: string): string } & React.ComponentProps<'select'>} props */
export const Menu = ({ items, titleOf = (item) => item, ...select }) => (
  <>
    <select {...select}>
      {!items.includes(select.value) && (
        <option value={select.value} hidden>
          {select.value}
        </option>
      )}
      {[...new Set(items)].map((item) => (
        <option key={item} value={item}>
          {titleOf(item)}
        </option>
      ))}
    </select>
    <Chevron />
  </>
)
