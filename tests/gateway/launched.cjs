// A gateway to launch: `node launched.cjs PORT [MODE]`. It leaves its traces in the working folder.
const { spawn } = require('node:child_process')
const fs = require('node:fs')
const http = require('node:http')

const [port, mode] = process.argv.slice(2)
const print = (text) => {
  for (;;) {
    try {
      return fs.writeSync(2, `${text}\n`)
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error
    }
  }
}
const once = (file, act) => {
  const watch = setInterval(() => {
    if (!fs.existsSync(file)) return
    clearInterval(watch)
    act()
  }, 10)
}

// Nothing outlives its test, even one that fails.
fs.watchFile('launched.cjs', { interval: 100 }, (file) => file.nlink || process.exit())
setTimeout(() => process.exit(), 300_000)

if (mode === 'worker') fs.writeFileSync('worker', String(process.pid))
else fs.appendFileSync('launches', `${process.pid}\n`)
fs.writeFileSync('environment', JSON.stringify(process.env))

let chats = 0
let lists = 0
const server = http.createServer((request, response) => {
  if (request.method === 'POST') chats++
  if (request.url === '/v1/models') lists++
  if (mode === 'doomed') return lists > 1 ? fail() : response.writeHead(503).end('Loading model')
  if (mode === 'cold' && chats <= 1) response.statusCode = 503
  response.end(JSON.stringify({ choices: [{ message: { content: String(process.pid) } }] }))
})
const listen = () => server.listen(Number(port), '127.0.0.1')
const fail = () => {
  print(`\x1b[31mbad cookie ${process.env.TABBIT_COOKIE} and key ${process.env.TABBIT_API_KEY}\x1b[0m`)
  process.exit(7)
}

if (mode === 'parent')
  spawn(process.execPath, [__filename, port, 'worker'], { detached: true, stdio: 'ignore' })
if (mode === 'stubborn') process.on('SIGTERM', () => {})
once('crash', () => {
  fs.rmSync('crash')
  fail()
})
once('chatter', () => {
  for (let line = 0; line < 5000; line++) print('.'.repeat(1000))
  print('the last line')
})

if (mode === 'failing') fail()
else if (mode === 'slow') once('go', listen)
else if (mode !== 'worker') listen()
