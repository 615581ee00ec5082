// The ways in which chat models bend the format. Each turns a file's true hunks into a reply.
import { sidesOf } from './commits.js'
import { block, fenced } from './editor.js'

const same = (lines) => lines

/** `bend` changes the lines of one side, given the hunk and both its sides. */
const blocks = (hunks, bend = same) =>
  hunks.map((hunk) => block(...sidesOf(hunk).map((lines, side, both) => bend(lines, { hunk, side, both }))))

const usual = (name, texts) => texts.map((text) => `${name}\n${fenced(text)}`).join('\n\n')
const bent = (bend) => (name, hunks) => usual(name, blocks(hunks, bend))
const dressed = (dress) => (name, hunks) =>
  blocks(hunks)
    .map((text) => dress(name, text))
    .join('\n\n')

function shiftLeft(lines, { both }) {
  const filled = both.flat().filter((line) => line.trim())
  const margin = Math.min(...filled.map((line) => line.search(/\S/)))
  return lines.map((line) => (line.trim() ? line.slice(margin) : line))
}

function misnumberedDiff(name, hunks) {
  const lines = hunks.flatMap(({ first, lines }) => [`@@ -${first + 7},4 +${first + 7},5 @@`, ...lines])
  return fenced([`--- a/${name}`, `+++ b/${name}`, ...lines].join('\n'), 'diff')
}

export const HABITS = {
  'shifted left': bent(shiftLeft),
  'trailing space lost': bent((lines, { side }) => (side ? lines : lines.map((line) => line.trimEnd()))),
  'trailing space added': bent((lines, { side }) => (side ? lines : lines.map((line) => `${line} `))),
  'line numbers': bent((lines, { hunk, side }) =>
    side ? lines : lines.map((line, n) => `${hunk.first + n}|${line}`),
  ),
  'path in the fence': dressed((name, text) => fenced(`${name}\n${text}`)),
  'path in bold': dressed((name, text) => `**${name}**\n${fenced(text)}`),
  'path as a comment': dressed((name, text) => fenced(`// ${name}\n${text}`)),
  'no fence': dressed((name, text) => `${name}\n${text}`),
  'short marks': dressed((name, text) => `${name}\n${text.replace(/^([<>])\1{6} (?=[SR])/gm, '$1$1$1$1 ')}`),
  'long marks': dressed((name, text) => `${name}\n${text.replace(/^([<>])\1{6} (?=[SR])/gm, '$1$1$&')}`),
  'diff with wrong numbers': misnumberedDiff,
  'out of order': (name, hunks) => usual(name, blocks(hunks).reverse()),
  'a command after it': (name, hunks) =>
    `${usual(name, blocks(hunks))}\n\nThen run:\n${fenced('npm test', 'sh')}`,
}
