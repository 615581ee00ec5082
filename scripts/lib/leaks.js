import { homedir } from 'node:os'
import { sep } from 'node:path'
import { lintSource } from '@secretlint/core'
import { creator as pattern } from '@secretlint/secretlint-rule-pattern'
import { creator as recommended } from '@secretlint/secretlint-rule-preset-recommend'
import { root } from './project.js'

const literal = (/** @type {string} */ text) => `/${text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&')}/`

// Documentation may show paths of a user named "you".
const anyUsersHome = String.raw`/(\/home\/|\/Users\/|:\\+Users\\+)(?!you\b)[\w.-]+[\/\\]/`
const patterns = [
  { name: 'personal path', patterns: [anyUsersHome, literal(homedir() + sep), literal(root)] },
]
const rules = [
  { id: recommended.meta.id, rule: recommended },
  { id: pattern.meta.id, rule: pattern, options: { patterns } },
]

/**
 * One line for each secret or personal path in a file. A binary is read as text, or secretlint would skip it.
 * @param {string} filePath
 * @param {Buffer} bytes
 */
export async function findLeaks(filePath, bytes) {
  const content = bytes.toString()
  const { messages } = await lintSource({
    source: { filePath, content, contentType: 'text' },
    options: { config: { rules }, maskSecrets: true, noPhysicFilePath: true },
  })
  return messages.map(({ loc, message, range, ruleId }) => {
    const found = ruleId === pattern.meta.id ? `found a personal path: ${content.slice(...range)}` : message
    return `${filePath}:${loc.start.line}: ${found}`
  })
}
