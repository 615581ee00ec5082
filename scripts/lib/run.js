import { spawn } from 'node:child_process'

/** @typedef {import('node:child_process').SpawnOptions} Options */
/** @typedef {{ code: number | null, stdout: string, stderr: string }} Exit */

/**
 * Starts a program without a shell. `output` grows while it runs, and `exited` resolves to it.
 * @param {string} program
 * @param {string[]} args
 * @param {Options} [options]
 */
export function start(program, args, options) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options })
  /** @type {Exit} */
  const output = { code: null, stdout: '', stderr: '' }
  child.stdout?.setEncoding('utf8').on('data', (text) => (output.stdout += text))
  child.stderr?.setEncoding('utf8').on('data', (text) => (output.stderr += text))
  /** @type {Promise<Exit>} */
  const exited = new Promise((resolve, reject) => {
    child.on('error', (error) =>
      reject(new Error(`Cannot run ${program}. Is it installed? (${error.message})`)),
    )
    child.on('close', (code) => resolve(Object.assign(output, { code })))
  })
  return { child, output, exited }
}

/**
 * Runs a program that must succeed, and gives its standard output.
 * @param {string} program
 * @param {string[]} args
 * @param {Options} [options]
 */
export async function run(program, args, options) {
  const { code, stdout, stderr } = await start(program, args, options).exited
  if (code !== 0) throw new Error(`${[program, ...args].join(' ')} failed.\n${stdout}${stderr}`.trim())
  return stdout
}

/**
 * On Windows `npm` is a batch file, which only a shell starts, so use the script that npm says it runs from.
 * @param {string[]} args
 * @param {Options} [options]
 */
export function npm(args, options) {
  const script = process.env.npm_execpath
  return script?.endsWith('npm-cli.js')
    ? run(process.execPath, [script, ...args], options)
    : run('npm', args, options)
}

/**
 * Runs a script's body, and reports a failure without a stack trace.
 * @param {() => Promise<unknown>} body
 */
export async function main(body) {
  try {
    await body()
  } catch (error) {
    console.error(/** @type {Error} */ (error).message)
    process.exitCode = 1
  }
}
