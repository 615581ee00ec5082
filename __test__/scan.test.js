import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { test } from 'node:test'
import { findLeaks } from '../scripts/lib/leaks.js'

const inBinary = (text) => findLeaks('addon.node', Buffer.from(`\x7fELF\0\0${text}\0\0`))

test('the scan finds personal paths inside a binary', async () => {
  for (const path of [join(homedir(), 'lib.rs'), '/Users/builder/lib.rs', 'C:\\Users\\builder\\lib.rs']) {
    assert.match((await inBinary(`panicked${path}`)).join(), /personal path/, path)
  }
})

test('the scan finds a token and does not print it', async () => {
  const token = `ghp_${randomBytes(18).toString('hex')}`
  const [leak] = await inBinary(token)
  assert.match(leak, /GitHub Token/)
  assert.ok(!leak.includes(token))
})

test('the scan passes remapped and example paths', async () => {
  assert.deepEqual(await inBinary('cargo/registry/src/lib.rs ~/.dsh /home/you/gateway'), [])
})
