// One `dsh web` for many tests of a tool, each with a session and a workspace of its own.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { temporaryFolder, writeFiles } from './basics.js'
import { inForeground } from './delegation.js'
import { createHome } from './home.js'

/** A call of `subagent_tabbit` that waits for its answer, unless `args` say otherwise. */
export const tabbit = (args) => inForeground('Do it.', { description: 'The task', ...args })

/** What the agent was told since it last spoke. */
export function news({ messages }) {
  const since = messages.findLastIndex(({ role }) => role === 'assistant') + 1
  return messages
    .slice(since)
    .map(({ content }) => content)
    .join('\n')
}

export function git(cwd, ...args) {
  const settings = [
    'user.name=test',
    'user.email=test@example.invalid',
    'commit.gpgsign=false',
    'core.autocrlf=false',
  ]
  return execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
    cwd,
    encoding: 'utf8',
  })
}

export function commitAll(folder) {
  git(folder, 'init', '-q', '-b', 'main')
  git(folder, 'add', '.')
  git(folder, 'commit', '-q', '-m', 'First')
}

/**
 * Takes the options of `createHome`. `desk({ files, answer, preset })` starts a session in a new workspace, with
 * both scripted models as new.
 */
export async function startDesks(t, options) {
  const home = await createHome(t, options)
  const web = await home.startWeb()
  const { parent, gateway } = home

  async function desk({ files = {}, answer = 'The child’s answer.', preset } = {}) {
    const workspace = temporaryFolder(t)
    writeFiles(workspace, files)
    Object.assign(parent, { script: [], requests: [] })
    Object.assign(gateway, { answer, requests: [], models: ['DeepSeek-V4.1-Flash'] })
    const session = await web.createSession(preset, workspace)
    return {
      workspace,
      session,
      read: (name) => readFileSync(join(workspace, name), 'utf8'),
      /** Has the agent make these calls at once, in a turn of its own. Gives their results, joined. */
      async use(...calls) {
        parent.script.push(calls)
        await session.ask()
        return parent.requests.at(-1).toolResults.slice(-calls.length).join('\n')
      },
    }
  }
  return { home, web, parent, gateway, desk }
}
