#!/usr/bin/env node
// The program is in the addon. This starts it, or says why it cannot.
import { createRequire } from 'node:module'
import { loadAddon } from '../addon.js'

const argv = process.argv.slice(1)

/**
 * DSH reads `.env` files with Node's parser, and other parsers disagree with it about `$` and quotes.
 * @param {string} text
 */
const parseEnv = (text) => createRequire(import.meta.url)('node:util').parseEnv(text)

/** @param {unknown} error */
function cannotLoad(error) {
  const { message } = /** @type {Error} */ (error)
  const outcome = argv.includes('doctor')
    ? { ok: false, url: null, checks: [{ name: 'addon', verdict: 'fail', detail: message }] }
    : { ok: false, error: { code: 'TABBIT_HOST', message } }
  if (argv.includes('--json')) console.log(JSON.stringify(outcome, null, 2))
  else console.error(message)
  process.exitCode = 1
}

/** @param {typeof import('../native.js')} addon */
async function run({ Cancel, runProgram }) {
  const cancel = new Cancel()
  // Once, so that a second Ctrl-C ends the process whatever it is doing.
  process.once('SIGINT', () => cancel.cancel())
  // Node would otherwise wait for a read of standard input that was cancelled.
  process.exit(await runProgram(argv, parseEnv, cancel))
}

Promise.resolve().then(loadAddon).then(run, cannotLoad)
