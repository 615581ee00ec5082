// A scripted child that knows the change to make, but quotes only lines that its request shows.
import { linesOf } from './commits.js'

export const block = (search, replace) =>
  ['<<<<<<< SEARCH', ...search, '=======', ...replace, '>>>>>>> REPLACE'].join('\n')

export function fenced(text, label = '') {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1)
  return `${fence}${label}\n${text}${/(^|\n)$/.test(text) ? '' : '\n'}${fence}`
}

/** The lines of a file that a message shows, at their numbers. */
function shownLines(message, name) {
  const shown = []
  for (const [, title, , text] of message.matchAll(/^### (.+)\n(`{3,})\n([\s\S]*?)^\2$/gm)) {
    const [, path, first = 1] = /^(.*?)(?::(\d+)(?:-\d+)?)?$/.exec(title)
    if (path !== name) continue
    for (const [at, line] of linesOf(text).entries()) shown[Number(first) + at] = line
  }
  return shown
}

/** A hunk as a block, with as much more context as makes it unique among the shown lines. */
function blockOf({ first, last, lines }, shown) {
  const trimmed = (from, to) => shown.slice(from, to + 1).map((line) => line.trim())
  const isRepeated = (from, to) => {
    const wanted = trimmed(from, to)
    return shown.some((_, at) => at !== from && wanted.every((line, n) => shown[at + n]?.trim() === line))
  }
  let [from, to] = [first, last]
  while (isRepeated(from, to) && (from - 1 in shown || to + 1 in shown)) {
    from -= from - 1 in shown
    to += to + 1 in shown
  }
  let at = first
  const changed = lines.flatMap((line) => {
    if (line[0] === '-') at++
    return line[0] === ' ' ? shown[at++] : line[0] === '+' ? line.slice(1) : []
  })
  return block(shown.slice(from, to + 1), [
    ...shown.slice(from, first),
    ...changed,
    ...shown.slice(last + 1, to + 1),
  ])
}

const entryOf =
  (name) =>
  ({ first, last }) =>
    `${name}:${first}-${Math.max(last, first + 1)}`

/** The reply to `message` that makes these files' changes, or asks for the lines that it lacks. */
export function replyTo(message, files) {
  const named = (pattern) => pattern.exec(message)?.[1].split(', ') ?? []
  const isAsked = (names, name) => names.includes(name) || names.includes('each file')
  const whole = named(/^Give the whole new text of (.+): its/m)
  const asDiff = named(/^Edit (.+) with a unified diff/m)
  const [parts, needs] = [[], []]
  for (const { name, before, after, hunks } of files) {
    const shown = shownLines(message, name)
    const isShown = ({ first, last }) => Object.keys(shown.slice(first, last + 1)).length === last - first + 1
    const unseen = hunks.filter((hunk) => !isShown(hunk))
    const changesLastLine = (before?.endsWith('\n') ?? true) !== after.endsWith('\n') && after !== ''
    if (unseen.length > 0) {
      needs.push(...unseen.map(entryOf(name)))
    } else if (changesLastLine || isAsked(asDiff, name)) {
      const added = ['@@', ...linesOf(after).map((line) => `+${line}`), '\\ No newline at end of file']
      const lines = before ? hunks.flatMap(({ header, lines }) => [header, ...lines]) : added
      parts.push(fenced([`--- a/${name}`, `+++ b/${name}`, ...lines].join('\n'), 'diff'))
    } else if (!before || (isAsked(whole, name) && shown.length > linesOf(before).length)) {
      parts.push(`### ${name}\n${fenced(after)}`)
    } else {
      parts.push(...hunks.map((hunk) => `${name}\n${blockOf(hunk, shown)}`))
    }
  }
  // What it has seen may be displaced, so it asks for that too.
  const entries = new Set([...needs, ...files.flatMap(({ name, hunks }) => hunks.map(entryOf(name)))])
  if (needs.length > 0)
    return message.includes('You cannot ask')
      ? 'I cannot see enough.'
      : fenced([...entries].join('\n'), 'need')
  // The commit did mean to delete what it deletes.
  const confirmations = new Set(message.match(/DELETE \d+ LINES OF .+/g))
  return [...parts, ...confirmations].join('\n\n')
}
