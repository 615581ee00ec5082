import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { zstdCompressSync } from 'node:zlib'
import { writeFiles } from './basics.js'

/** Shows a session on the page, under a title that no other has. */
export async function openConversation(page, web, session, title) {
  await web.api('session.rename', { sessionId: session.id, title })
  await page.goto(web.url)
  await page.getByRole('treeitem', { name: title }).first().click()
}

/** Gives the home a parent and its child as release 0.1.0 stored them, and returns their ids. */
export function storeOldSessions(home) {
  const project = `--${home.workspace.replace(/[/\\:]+/g, '-').replace(/^-/, '')}--`
  return ['parent', 'child'].map((name) => {
    const log = readFileSync(new URL(`../fixtures/sessions-0.1.0/${name}.jsonl`, import.meta.url), 'utf8')
    const lines = log.replace('"WORKSPACE"', JSON.stringify(home.workspace)).split(/(?<=\n)/)
    const { id } = JSON.parse(lines[0])
    const frames = Buffer.concat(lines.map((line) => zstdCompressSync(line)))
    writeFiles(join(home.path, 'sessions', project, id), { 'session.jsonl.zstd': frames })
    return id
  })
}
