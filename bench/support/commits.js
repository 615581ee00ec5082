// A clone's history, as the changes that a draft would have to make.
import { execFileSync } from 'node:child_process'

const CONTEXT = 3

export const linesOf = (text) =>
  text === ''
    ? []
    : text
        .replace(/^\uFEFF/, '')
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)

/**
 * The newest commits that add or change a text file, oldest last. Removing a file, or writing a binary one, is not
 * a draft's work and is left out.
 */
export function* commits(clone, count) {
  const git = (...args) => execFileSync('git', ['-C', clone, ...args], { maxBuffer: 1 << 30 })
  const text = (blob) => {
    const bytes = git('cat-file', 'blob', blob)
    return bytes.includes(0) || !Buffer.from(bytes.toString()).equals(bytes) ? undefined : bytes.toString()
  }
  const log = git('log', '--no-merges', '--min-parents=1', `-${count * 2}`, '--format=%H %s').toString()
  let left = count
  for (const line of linesOf(log)) {
    const [id, subject] = [line.slice(0, 40), line.slice(41)]
    const files = []
    // A file that was renamed is changed under its new name, once the parent has moved it.
    const entries = git('diff-tree', '-r', '-M', '-z', '--no-commit-id', id).toString()
    for (const [, old, blob, kind, name] of entries.matchAll(
      /:\d+ 100\d+ (\w+) (\w+) (?:([AM])|R\d+\0[^\0]+)\0([^\0]+)/g,
    )) {
      const [before, after] = [kind === 'A' ? null : text(old), text(blob)]
      if (before === undefined || after === undefined || before === after) continue
      const hunks = before ? hunksOf(git('diff', `-U${CONTEXT}`, '--no-color', old, blob).toString()) : []
      files.push({ name, before, after, hunks })
    }
    if (files.length === 0) continue
    yield { id, subject, files }
    if (--left === 0) return
  }
}

/** Each hunk as its first and last old line, counted from 1, and its lines with their signs. */
function hunksOf(diff) {
  return diff
    .split(/^(?=@@ -)/m)
    .slice(1)
    .map((hunk) => {
      const [header, ...lines] = linesOf(hunk)
      const [, first, length = 1] = /^@@ -(\d+)(?:,(\d+))?/.exec(header)
      return { first: Number(first), last: Number(first) + Number(length) - 1, header, lines }
    })
}

/** A hunk's lines before and after. */
export const sidesOf = ({ lines }) =>
  ['-', '+'].map((sign) => lines.filter((line) => [' ', sign].includes(line[0])).map((line) => line.slice(1)))
