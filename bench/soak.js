// 2,000 delegations, with cancelled turns and gateway kills among them.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { inBackground, inForeground, launchableGateway, until } from '../__test__/support/index.js'
import { figure, row } from './support/report.js'
import { openStage } from './support/stage.js'

const SESSIONS = 100
const WIDTH = 20
/** How often to look for an answer before it counts as lost. */
const PATIENCE = 15

export default async function (t) {
  const gateway = await launchableGateway(t)
  const vitalsRow = { id: 'vitals', name: import.meta.resolve('./support/vitals.js') }
  const settings = { ...gateway.settings, maxConcurrency: 4, diagnostics: true }
  const { home, web } = await openStage(t, { settings, patch: [{ insert: [vitalsRow] }] })
  const observer = await web.createSession()

  /** What the process holds. A lone delegation makes Rust write its own counts to the trace. */
  async function vitals() {
    await sleep(3000)
    home.parent.script = [inForeground('Alone.')]
    await observer.ask()
    await sleep(2000)
    const trace = readFileSync(join(home.path, 'tabbit-brain/trace.log'), 'utf8')
    const traced = (name) => Number(trace.match(new RegExp(`(?<=${name}=)\\d+`, 'g')).at(-1))
    const { channels, objects } = JSON.parse((await observer.command('/vitals')).result.text)
    return {
      'sockets and pipes': channels,
      'addon objects': objects,
      tasks: traced('tasks'),
      records: traced('children') - 1 + traced('owed'),
    }
  }

  const tally = { answered: 0, failed: 0, cancelled: 0, lost: 0, mixed: 0, kills: 0 }

  async function batch(number, disturb) {
    const tasks = Array.from({ length: WIDTH }, (_, n) => `Task ${number}.${n};`)
    const calling = Promise.withResolvers()
    // Earlier sessions may still be reading their notices, so only this one's first request gets the calls.
    home.parent.script = ({ text }) => {
      if (!text.includes(`Batch ${number};`)) return
      home.parent.script = []
      calling.resolve()
      return tasks.map((task, n) => (n % 2 ? inBackground : inForeground)(task))
    }
    const session = await web.createSession()
    await session.prompt(`Batch ${number};`)
    await calling.promise
    await sleep(20 + ((number * 37) % 600))
    await disturb?.(session)
    // Listing sessions gets slow with thousands of them, so the parent is asked what it has heard.
    let verdicts
    for (let look = 0; look < PATIENCE && (!verdicts || verdicts.includes('lost')); look++) {
      await sleep(look * 200)
      await session.prompt(`Look ${number}.${look};`)
      const { messages, toolResults } = await home.parent.heard(`Look ${number}.${look};`)
      verdicts = tasks.map((task, n) =>
        verdict(task, toolResults[n] ?? (disturb === cancel ? 'cancelled before the call' : ''), messages),
      )
    }
    home.parent.requests.length = 0
    for (const outcome of verdicts) tally[outcome]++
  }

  function verdict(task, result, messages) {
    const id = /^started subagent (\S+)/.exec(result)?.[1]
    const notices = messages.filter(({ content }) => content.startsWith(`Background subagent ${id}`))
    if (id && notices.length !== 1) return 'lost'
    const said = id ? notices[0].content : result
    if (said.includes('Re: ')) return said.includes(`Re: ${task}`) ? 'answered' : 'mixed'
    if (/abort|cancel/.test(said)) return 'cancelled'
    return said.includes('Error: ') ? 'failed' : 'lost'
  }

  const cancel = (session) => session.cancel()

  let killed
  async function kill() {
    const { pid } = await until(() => gateway.launches().at(-1))
    if (pid === killed) return
    process.kill((killed = pid), 'SIGKILL')
    tally.kills++
  }

  await batch(SESSIONS)
  const before = await vitals()
  tally.answered = 0
  const disturbances = [undefined, cancel, undefined, kill, undefined]
  for (let number = 0; number < SESSIONS; number++)
    await batch(number, disturbances[number % disturbances.length])

  const after = await vitals()

  const { answered, failed, cancelled, lost, mixed, kills } = tally
  row(`Soak: ${figure(SESSIONS * WIDTH)} delegations, ${kills} gateway kills`, {
    ours: `${figure(answered)} answered, ${cancelled} cancelled, ${failed} failed with a cause`,
    result: `${lost} lost, ${mixed} mixed up`,
    // Three sessions in five are left in peace.
    target: 'none, and 60% answered',
    met: lost + mixed === 0 && answered >= 0.6 * SESSIONS * WIDTH,
  })
  const listed = (counts) =>
    Object.entries(counts)
      .map(([name, count]) => `${count} ${name}`)
      .join(', ')
  row('Held after the soak', {
    ours: listed(after),
    peer: `${listed(before)}, before it`,
    target: 'no growth',
    met: Object.keys(after).every((name) => after[name] <= before[name]),
  })
}
