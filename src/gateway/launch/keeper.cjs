// Copies a launched gateway's output to its log, dropping the older half whenever the log is full.
// It ends when the last process that could write to it has ended.
const fs = require('node:fs')

const log = process.argv[1]
const limit = Number(process.argv[2])
const buffer = Buffer.alloc(1 << 16)

let size = 0
do {
  try {
    fs.appendFileSync(log, buffer.subarray(0, size))
    if (fs.statSync(log).size > limit - buffer.length)
      fs.writeFileSync(log, fs.readFileSync(log).subarray(-limit / 2))
  } catch {
    // A full disk must not break the gateway's pipe.
  }
  size = fs.readSync(0, buffer)
} while (size > 0)
