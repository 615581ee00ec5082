// Aider, as a peer. It is installed from PyPI the first time.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { cache } from '../../scripts/lib/project.js'
import { run } from '../../scripts/lib/run.js'

export const AIDER_VERSION = '0.86.2'

/** The path of a Python that can import Aider. */
export async function aiderPython() {
  const folder = join(cache, 'aider')
  const [programs, suffix] = process.platform === 'win32' ? ['Scripts', '.exe'] : ['bin', '']
  const [python, aider] = ['python', 'aider'].map((name) => join(folder, programs, name + suffix))
  if (!existsSync(aider)) {
    console.error('Installing Aider')
    await run('python3', ['-m', 'venv', folder])
    await run(python, ['-m', 'pip', 'install', '--quiet', `aider-chat==${AIDER_VERSION}`])
  }
  return python
}
