// Runs a command for as long as a loopback connection stays open. The plugin starts a gateway so that it outlives
// DSH; this ties it to `npm start` instead, however that ends.
import { spawn } from 'node:child_process'
import { connect } from 'node:net'

const { port, command } = JSON.parse(process.env.TABBIT_TETHER ?? '')

const line = connect({ port, host: '127.0.0.1', allowHalfOpen: true }, () => {
  const child = spawn(command[0], command.slice(1), { stdio: 'inherit', windowsHide: true })
  child.on('exit', (code) => process.exit(code ?? 1))
  for (const event of ['end', 'error']) line.on(event, () => child.kill())
  line.resume()
})
