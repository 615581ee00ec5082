import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { toolEnvironment } from '../../scripts/lib/dsh.js'
import { root } from '../../scripts/lib/project.js'
import { start } from '../../scripts/lib/run.js'
import { defer, PATIENCE_MS, temporaryFolder, writeFiles } from './basics.js'

/**
 * A user of the `dsh-tabbit-brain` program who has no DSH. `files` start at their home folder, which holds
 * `.dsh` and `work`, where they stand.
 */
export function createUser(t, files = {}, program = join(root, 'bin/dsh-tabbit-brain.js')) {
  const folder = temporaryFolder(t)
  const cwd = join(folder, 'work')
  mkdirSync(cwd)
  writeFiles(folder, files)
  const env = {
    ...toolEnvironment(),
    DSH_HOME: join(folder, '.dsh'),
    DSH_TABBIT_BRAIN_STATE: join(folder, 'state'),
    CLICOLOR_FORCE: undefined,
  }
  const started = []
  defer(t, () => {
    for (const { child } of started) child.kill()
    return Promise.all(started.map(({ exited }) => exited))
  })
  const user = {
    folder,
    cwd,
    env,
    program,
    write: (more) => writeFiles(folder, more),
    read: (name) => readFileSync(join(folder, name), 'utf8'),

    /** Gives `{ child, output, exited }`. Standard input holds `input`, or stays open if that is `null`. */
    start(args, { input = '', env: more } = {}) {
      const options = { cwd, env: { ...env, ...more }, stdio: 'pipe', timeout: PATIENCE_MS }
      const running = start(process.execPath, [program, ...args], options)
      if (input !== null) running.child.stdin.end(input)
      started.push(running)
      return running
    },

    run: (args, options) => user.start(args, options).exited,

    /** Runs with `--json`, and gives the object with the exit `code`. */
    async json(args, options) {
      const { code, stdout } = await user.run([...args, '--json'], options)
      return { code, ...JSON.parse(stdout) }
    },
  }
  return user
}
